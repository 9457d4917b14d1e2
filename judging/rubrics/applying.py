"""Copying a rubric's criteria to a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.criteria import lock_batch
from judging.batches.definitions import Definition, adopt_criteria, match_criteria
from judging.kinds import KindSpec
from judging.kinds.scales import check_takes_rubric, fit_scale
from judging.models import Batch, Criterion
from judging.rubrics.contents import Contents
from judging.signals import log_change


@dataclass(frozen=True)
class Application:
    criteria: list[Criterion]  # in the rubric's order
    notes: list[str]  # where they differ from the rubric's


def fit_rubric(rubric: Contents, spec: KindSpec) -> tuple[list[Definition], list[str]]:
    """The criteria as a batch with this spec can have them, and a note if that is not as the rubric has them."""
    check_takes_rubric(spec)
    fitted = [criterion._replace(scale=fit_scale(spec, criterion.scale)) for criterion in rubric.criteria]
    note = _("On pairs and rankings each criterion asks which answer is better, so the rubric's scales are left out.")
    return fitted, [note] * (fitted != list(rubric.criteria))


def plan_rubric(rubric: Contents, batch: Batch) -> Application:
    """What `apply_rubric` would return or refuse, with nothing stored."""
    fitted, notes = fit_rubric(rubric, batch.spec)
    criteria = match_criteria(batch, fitted)
    return Application(criteria, notes + _note_guidelines(criteria, fitted))


@transaction.atomic
def apply_rubric(rubric: Contents, batch: Batch) -> Application:
    """Give the batch all of the criteria or none. Doing it again changes nothing."""
    lock_batch(batch)
    plan = plan_rubric(rubric, batch)
    if any(criterion.archived or not criterion.pk for criterion in plan.criteria):
        log_change(gettext_noop("Applied a rubric"), batch, rubric)
    return Application(adopt_criteria(batch, fit_rubric(rubric, batch.spec)[0]), plan.notes)


def _note_guidelines(criteria: Sequence[Criterion], wanted: Sequence[Definition]) -> list[str]:
    """Guidelines are refined while people label, and applying the rubric again must not undo that."""
    kept = [own.name for own, fitted in zip(criteria, wanted, strict=True) if Definition.of(own) != fitted]
    note = _("These criteria keep the guidelines that they have in the batch, which are not the rubric's: %(names)s.")
    return [note % {"names": ", ".join(kept)}] * bool(kept)
