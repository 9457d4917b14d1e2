"""What differs between two versions of a judge, or between a draft and its base."""

from dataclasses import dataclass
from difflib import unified_diff

from django.utils.translation import gettext as _

from judging.errors import InputError, NotFoundError
from judging.judges.forms import list_settings
from judging.judges.versions import read_instructions
from judging.kinds import SPECS
from judging.kinds.values import Kind
from judging.models import Judge, Provider, Run


@dataclass(frozen=True)
class Diff:
    old: Judge
    new: Judge
    settings: dict[str, tuple[object, object]]  # old and new, of those that differ
    prompts: tuple[str, str]

    @property
    def patch(self) -> str:
        """The prompts as a unified diff."""
        old, new = (prompt.splitlines() for prompt in self.prompts)
        return "\n".join(unified_diff(old, new, str(self.old), str(self.new), lineterm=""))


def find_version(name: str, number: int) -> Judge:
    if judge := Judge.objects.filter(name=name, version=number).first():
        return judge
    raise NotFoundError(_("“%(name)s” has no version %(number)s.") % {"name": name, "number": number})


def find_forerunner(judge: Judge) -> Judge | None:
    return Judge.objects.filter(name=judge.name, version__lt=judge.version).first() or judge.based_on


def diff_judges(new: Judge, old: Judge | None = None) -> Diff:
    """A judge without a prompt of its own shows the built-in one, for the kind of batch that the two last judged."""
    if not (old := old or find_forerunner(new)):
        raise InputError(_("“%(name)s” has no earlier version to compare with.") % {"name": new.name})
    if Provider.RECORDED in (old.provider, new.provider):
        raise InputError(_("A judge that only holds imported verdicts has no settings."))
    run = Run.objects.filter(judge__name__in=[old.name, new.name]).first()
    spec = run.criterion.spec if run else SPECS[Kind.PAIR]
    before, after = list_settings(old), list_settings(new)
    pairs = {name: (before.get(name), after.get(name)) for name in before | after if name not in ("name", "prompt")}
    was, now = (read_instructions(each, spec) for each in (old, new))
    return Diff(old, new, {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}, (was, now))
