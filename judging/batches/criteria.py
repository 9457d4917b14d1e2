"""Adding and editing the questions that a batch is evaluated on."""

import re
from types import EllipsisType

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.lookups import ready_batches
from judging.batches.saving import clean_name
from judging.errors import InputError, NotFoundError
from judging.kinds import KindSpec
from judging.kinds.scales import Scale
from judging.models import Batch, Criterion
from judging.signals import log_change

TEXT_CHARACTERS = 20_000


def add_criterion(
    batch: Batch, name: str, question: str = "", guidelines: str = "", scale: Scale | None = None
) -> Criterion:
    """Adding the very same criterion again returns the one that is there."""
    name, question, guidelines = clean_name(name, 100), clean_wording(question), clean_wording(guidelines)
    check_scale(batch.spec, scale)
    with transaction.atomic():
        lock_batch(batch)
        criterion, made = batch.criteria.get_or_create(
            name=name, defaults={"question": question, "guidelines": guidelines, **Criterion.scaled(scale)}
        )
        if made:
            log_change(gettext_noop("Added a criterion"), criterion)
    if (criterion.question, criterion.guidelines, criterion.scale) != (question, guidelines, scale):
        raise _refuse_name(name)
    return criterion


def lock_batch(batch: Batch) -> None:
    """Until the transaction ends, nobody else adds a criterion to it or takes one away."""
    if not ready_batches().select_for_update(no_key=True).filter(pk=batch.pk).first():
        raise NotFoundError(_("The batch has been deleted."))


def lock_criterion(rows: QuerySet[Criterion]) -> Criterion | None:
    """Until the transaction ends, hold back a run that is being started on it and a label that is being saved."""
    found = rows.select_for_update().first()
    rows.filter(sample__isnull=False).select_related("sample").select_for_update(of=["sample"]).first()
    return found


def check_scale(spec: KindSpec, scale: Scale | None) -> None:
    if scale and not spec.takes_scale:
        raise InputError(_("A scale scores one answer at a time, and this batch's items have several."))


def is_settled(criterion: Criterion) -> bool:
    """Whether it has been answered, or is being compared, so that another question would make answers wrong."""
    signs = [
        {"sample__entries__labelled": True},
        {"comparisons__isnull": False},
        {"comparisons_as_baseline__isnull": False},
    ]
    return criterion.runs.exists() or any(Criterion.objects.filter(pk=criterion.pk, **sign).exists() for sign in signs)


def edit_criterion(
    criterion: Criterion, name: str, question: str, guidelines: str, scale: Scale | EllipsisType | None = ...
) -> Criterion:
    """A scale that is left out stays as it is, and None removes it."""
    name, question, guidelines = clean_name(name, 100), clean_wording(question), clean_wording(guidelines)
    try:
        with transaction.atomic():
            # The full lock also holds back a run that is being started for this criterion.
            stored = Criterion.objects.select_for_update().filter(pk=criterion.pk).first()
            if stored is None:
                raise NotFoundError(_("The batch has been deleted."))
            settled = is_settled(stored)
            if settled and question != clean_wording(stored.question):
                raise InputError(
                    _("This criterion has runs or labels, so its question is fixed. Add a criterion instead.")
                )
            if scale is not ... and scale != stored.scale:
                _change_scale(stored, scale, settled)
            stored.asked_as = stored.asked_name if settled and name != stored.asked_name else ""
            if guidelines != clean_wording(stored.guidelines):
                stored.revised_at = timezone.now()
            stored.name, stored.question, stored.guidelines = name, question, guidelines
            stored.save()
            log_change(gettext_noop("Changed a criterion"), stored)
    except IntegrityError:
        raise _refuse_name(name) from None
    return stored


def _change_scale(criterion: Criterion, scale: Scale | None, settled: bool) -> None:
    if settled:
        raise InputError(
            _("This criterion has runs or labels, so its scale and levels are fixed. Add a criterion instead.")
        )
    check_scale(criterion.batch.spec, scale)
    for field, value in Criterion.scaled(scale).items():
        setattr(criterion, field, value)


def rename_criterion(criterion: Criterion, name: str) -> Criterion:
    return edit_criterion(criterion, name, criterion.question, criterion.guidelines)


@transaction.atomic
def archive_criterion(criterion: Criterion, archived: bool = True) -> None:
    if archived:
        _keep_another(criterion)
    if Criterion.objects.filter(pk=criterion.pk, archived=not archived).update(archived=archived):
        log_change(
            gettext_noop("Archived a criterion") if archived else gettext_noop("Restored a criterion"), criterion
        )
    criterion.archived = archived


@transaction.atomic
def delete_criterion(criterion: Criterion) -> None:
    _keep_another(criterion)
    if stored := lock_criterion(Criterion.objects.filter(pk=criterion.pk)):
        if is_settled(stored):
            raise InputError(_("This criterion has runs or labels, which would be lost. Archive it instead."))
        log_change(gettext_noop("Deleted a criterion"), stored)
        stored.delete()


def _keep_another(criterion: Criterion) -> None:
    Batch.objects.select_for_update(no_key=True).filter(pk=criterion.batch_id).first()
    if not criterion.batch.criteria.filter(archived=False).exclude(pk=criterion.pk).exists():
        raise InputError(_("A batch needs one current criterion. Add another first, or archive or delete the batch."))


def clean_wording(text: str) -> str:
    if len(text) > TEXT_CHARACTERS:
        cause = _("A question or its guidelines may have up to %(limit)s characters.")
        raise InputError(cause % {"limit": f"{TEXT_CHARACTERS:,}"})
    return re.sub(r"\r\n?", "\n", text).strip()


def _refuse_name(name: str) -> InputError:
    return InputError(_("The batch already has a criterion called “%(name)s”. Choose another name.") % {"name": name})
