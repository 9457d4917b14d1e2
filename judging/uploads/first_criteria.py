"""The criteria that an upload asks for: one of its own, a rubric's, or both."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from judging.batches.criteria import check_scale, clean_wording
from judging.batches.definitions import Definition, adopt_criteria
from judging.batches.saving import clean_name
from judging.errors import InputError
from judging.formats.faults import quote
from judging.kinds import KindSpec
from judging.kinds.scales import read_levels, read_scale
from judging.models import Batch
from judging.models.batches import DEFAULT_CRITERION
from judging.rubrics.applying import apply_rubric, fit_rubric
from judging.rubrics.contents import Contents
from judging.rubrics.library import find_rubric


@dataclass(frozen=True)
class FirstCriteria:
    own: Definition | None
    rubric: Contents | None

    def check(self, spec: KindSpec) -> list[str]:
        """Refuse what a batch with this spec cannot have, and return notes on what it would leave out."""
        if self.own:
            check_scale(spec, self.own.scale)
        return fit_rubric(self.rubric, spec)[1] if self.rubric else []

    def name_first(self, batch: Batch) -> None:
        """For a batch that is still hidden, before anything has answered its first criterion."""
        if self.own and (first := batch.criteria.first()):
            batch.criteria.filter(pk=first.pk).update(**_complete(self.own, batch).columns)

    def add_to(self, batch: Batch) -> None:
        """Call it in a transaction. The batch keeps what it has, so an upload can be repeated."""
        if self.own:
            wanted = _complete(self.own, batch)
            [criterion] = adopt_criteria(batch, [wanted])
            if Definition.of(criterion) != wanted:
                cause = _("The batch already has a criterion “%(name)s”, with other guidelines. Edit them in Settings.")
                raise InputError(cause % {"name": quote(wanted.name, 100)})
        if self.rubric:
            batch.notes = list(dict.fromkeys([*batch.notes, *apply_rubric(self.rubric, batch).notes]))
            batch.save(update_fields=["notes"])


def _complete(given: Definition, batch: Batch) -> Definition:
    """What an upload leaves out is as the batch's criterion of that name has it."""
    if not (criterion := batch.criteria.filter(name=given.name).first()):
        return given
    own = Definition.of(criterion)
    scale = given.scale if given.levels or str(given.scale) != str(own.scale) else None
    return Definition(own.name, given.question or own.question, given.guidelines or own.guidelines, scale or own.scale)


def read_first_criteria(
    name: str, question: str, guidelines: str, scale: str, levels: Sequence[str], rubric: str
) -> FirstCriteria:
    own = Definition(
        clean_name(name or DEFAULT_CRITERION, 100),
        clean_wording(question),
        clean_wording(guidelines),
        read_scale(scale, read_levels(levels)),
    )
    return FirstCriteria(own if name or own != Definition() else None, find_rubric(rubric) if rubric else None)
