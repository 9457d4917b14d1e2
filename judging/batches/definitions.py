"""Criteria that belong to no batch yet, and giving a batch several at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.criteria import (
    add_criterion,
    archive_criterion,
    check_scale,
    clean_wording,
    is_settled,
    lock_batch,
    lock_criterion,
)
from judging.errors import InputError
from judging.formats.faults import quote
from judging.kinds.scales import Scale
from judging.models import Batch, Criterion
from judging.models.batches import DEFAULT_CRITERION
from judging.signals import log_change


class Definition(NamedTuple):
    """All that a criterion asks."""

    name: str = DEFAULT_CRITERION
    question: str = ""
    guidelines: str = ""
    scale: Scale | None = None

    @classmethod
    def of(cls, criterion: Criterion) -> "Definition":
        question, guidelines = map(clean_wording, (criterion.question, criterion.guidelines))
        return cls(criterion.name, question, guidelines, criterion.scale)

    @property
    def levels(self) -> dict[str, str]:
        return Criterion.scaled(self.scale)["levels"]

    @property
    def columns(self) -> dict[str, Any]:
        """The fields of a criterion that asks this."""
        texts = {"name": self.name, "question": self.question, "guidelines": self.guidelines}
        return texts | Criterion.scaled(self.scale)


def match_criteria(batch: Batch, definitions: Sequence[Definition]) -> list[Criterion]:
    """The criteria that `adopt_criteria` would return, with nothing stored. Those that the batch lacks have the id 0.

    One of the same name is the batch's own, with the guidelines that it has there.
    """
    spare = _find_spare(batch, definitions)
    own = {criterion.name: criterion for criterion in batch.criteria.all() if criterion != spare}
    for wanted in definitions:
        check_scale(batch.spec, wanted.scale)
        if wanted.name in own:
            _check_same(Definition.of(own[wanted.name]), wanted)
    return [own.get(wanted.name) or Criterion(pk=0, batch=batch, **wanted.columns) for wanted in definitions]


@transaction.atomic
def adopt_criteria(batch: Batch, definitions: Sequence[Definition]) -> list[Criterion]:
    """Give the batch all of these or none, in place of a default criterion that nobody has touched."""
    lock_batch(batch)
    lock_criterion(_defaults(batch))
    matched = match_criteria(batch, definitions)
    if spare := _find_spare(batch, definitions):
        log_change(gettext_noop("Deleted a criterion"), spare)
        spare.delete()
    for criterion in matched:
        if criterion.archived:
            archive_criterion(criterion, False)
    return [own if own.pk else add_criterion(batch, *wanted) for own, wanted in zip(matched, definitions, strict=True)]


def _defaults(batch: Batch) -> QuerySet[Criterion]:
    return Criterion.objects.filter(batch=batch, name=DEFAULT_CRITERION, question="", guidelines="", scale_low=None)


def _find_spare(batch: Batch, definitions: Sequence[Definition]) -> Criterion | None:
    """The default criterion, if it is not among those wanted and nothing would be lost with it, not even a goal."""
    default = _defaults(batch).exclude(sample__goal__gt="").first()
    return default if default and Definition() not in definitions and not is_settled(default) else None


def _check_same(own: Definition, wanted: Definition) -> None:
    if own.question != wanted.question:
        cause = _("The batch already has a criterion “%(name)s”, with another question. Rename one of the two.")
    elif own.scale != wanted.scale:
        cause = _(
            "The batch already has a criterion “%(name)s”, and its scale or levels differ. Rename one of the two."
        )
    else:
        return
    raise InputError(cause % {"name": quote(own.name, 100)})


def describe_criteria(batch: Batch) -> str:
    """Nothing, for a batch that has only the default one."""
    current = list(batch.criteria.filter(archived=False))
    if list(map(Definition.of, current)) == [Definition()]:
        return ""
    names = [f"{criterion} ({criterion.scale})" if criterion.scale_high else str(criterion) for criterion in current]
    return _("The batch's criteria: %(names)s.") % {"names": ", ".join(names)}
