"""Adding and editing the questions that a batch is evaluated on."""

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.lookups import ready_batches
from judging.batches.saving import clean_name
from judging.errors import InputError, NotFoundError
from judging.models import Batch, Criterion
from judging.signals import log_change

TEXT_CHARACTERS = 20_000


def add_criterion(batch: Batch, name: str, question: str = "", guidelines: str = "") -> Criterion:
    """Adding the very same criterion again returns the one that is there."""
    name, question, guidelines = clean_name(name, 100), _check_text(question), _check_text(guidelines)
    with transaction.atomic():
        if not ready_batches().select_for_update(no_key=True).filter(pk=batch.pk).first():
            raise NotFoundError(_("The batch has been deleted."))
        criterion, made = batch.criteria.get_or_create(
            name=name, defaults={"question": question, "guidelines": guidelines}
        )
        if made:
            log_change(gettext_noop("Added a criterion"), criterion)
    if (criterion.question, criterion.guidelines) != (question, guidelines):
        raise _refuse_name(name)
    return criterion


def is_settled(criterion: Criterion) -> bool:
    """Whether a judge or a person has answered it, so that another question would make those answers wrong."""
    return criterion.runs.exists() or Criterion.objects.filter(pk=criterion.pk, sample__entries__labelled=True).exists()


def edit_criterion(criterion: Criterion, name: str, question: str, guidelines: str) -> Criterion:
    name, question, guidelines = clean_name(name, 100), _check_text(question), _check_text(guidelines)
    try:
        with transaction.atomic():
            # The full lock also holds back a run that is being started for this criterion.
            stored = Criterion.objects.select_for_update().filter(pk=criterion.pk).first()
            if stored is None:
                raise NotFoundError(_("The batch has been deleted."))
            if (name, question) != (stored.name, _check_text(stored.question)) and is_settled(stored):
                raise InputError(
                    _("This criterion has runs or labels, so its name and question are fixed. Add a criterion instead.")
                )
            if guidelines != _check_text(stored.guidelines):
                stored.revised_at = timezone.now()
            stored.name, stored.question, stored.guidelines = name, question, guidelines
            stored.save()
            log_change(gettext_noop("Changed a criterion"), stored)
    except IntegrityError:
        raise _refuse_name(name) from None
    return stored


def _check_text(text: str) -> str:
    if len(text) > TEXT_CHARACTERS:
        cause = _("A question or its guidelines may have up to %(limit)s characters.")
        raise InputError(cause % {"limit": f"{TEXT_CHARACTERS:,}"})
    return text.replace("\r\n", "\n").strip()


def _refuse_name(name: str) -> InputError:
    return InputError(_("The batch already has a criterion called “%(name)s”. Choose another name.") % {"name": name})
