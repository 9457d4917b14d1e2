"""A draft: a judge under a name of its own that differs from its base in its prompt. The base is never touched."""

from itertools import count

from django.db import transaction
from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.judges.versions import read_fields, save_judge
from judging.models import Judge, Run
from judging.runs.starting import check_judge
from reviews.sampling.examples import record_examples
from reviews.sampling.samples import catch_up, check_reviewable


def list_drafts(base: Judge) -> list[Judge]:
    """Every version of the judges that were drafted from any version of this one, newest first."""
    return list(Judge.objects.filter(based_on__name=base.name, archived=False).order_by("-pk"))


def suggest_name(base: Judge) -> str:
    names = (f"{base.name[:190]}-{number}" for number in count(2))
    return next(name for name in names if not Judge.objects.filter(name=name).exists())


def check_base(run: Run) -> None:
    check_reviewable(run.criterion)
    check_judge(run.judge, run.criterion.spec)
    if run.judge.simulated:
        raise InputError(_("A simulated judge reads no prompt, so it has none to edit. Add a judge that has a server."))


def check_draft_name(run: Run, name: str) -> None:
    """A name that is in use would change a judge that others rely on."""
    check_base(run)
    if not name.strip():
        raise InputError(_("Give the new judge a name."))
    taken = Judge.objects.filter(name=name.strip()).first()
    if taken and not (taken.based_on and taken.based_on.name == run.judge.name):
        cause = _("There is a judge called “%(name)s” that is no draft of “%(base)s”. Choose another name.")
        raise InputError(cause % {"name": taken.name, "base": run.judge.name})
    if taken and taken.archived:
        raise InputError(
            _("The draft “%(name)s” is archived. Restore it, or choose another name.") % {"name": taken.name}
        )


def save_draft(run: Run, name: str, prompt: str) -> Judge:
    """Add a draft of the run's judge, or its next version, and record the labels that were at hand."""
    check_draft_name(run, name)
    if not prompt.strip():
        raise InputError(_("Write the judge's prompt first."))
    sample = catch_up(run.criterion)
    with transaction.atomic():
        earlier = Judge.objects.filter(name=name.strip()).first()
        fields = read_fields(earlier or run.judge)
        # The key goes where the base sends it already.
        draft = save_judge(name, by_operator=True, **fields | {"parameters": fields["parameters"] | {"prompt": prompt}})
        check_judge(draft, run.criterion.spec)
        if not earlier:
            draft.based_on = run.judge
            draft.save(update_fields=["based_on"])
        if not (draft == earlier and draft.parameters == earlier.parameters):
            record_examples(draft, sample)
    return draft
