from typing import Any

from django.apps import AppConfig

from judging.signals import batch_inherited, batch_joined, context_changed, period_closed, prompt_edited, run_stopped


class ReviewsConfig(AppConfig):
    name = "reviews"

    def ready(self) -> None:
        run_stopped.connect(_join_outcomes)
        batch_inherited.connect(_inherit_labelling)
        batch_joined.connect(_carry_labels)
        context_changed.connect(_carry_again)
        period_closed.connect(_fix_samples)
        prompt_edited.connect(_record_examples)


def _record_examples(judge: Any, **details: object) -> None:
    from reviews.sampling.examples import record_edit

    record_edit(judge)


def _fix_samples(batch: Any, **details: object) -> None:
    from reviews.sampling.samples import fix_period_samples

    fix_period_samples(batch)


def _join_outcomes(criterion_id: int, **details: object) -> None:
    """Do the joining now, so that the first page after a large run does not have to."""
    from judging.models import Criterion
    from reviews.sampling.samples import catch_up
    from reviews.versions.carrying import carry_labels
    from reviews.versions.rivals import extend_proofs

    for criterion in Criterion.objects.filter(pk=criterion_id, batch__ready=True):
        catch_up(criterion)
        carry_labels(criterion)
        extend_proofs(criterion)


def _inherit_labelling(batch: Any, last: Any, **details: object) -> None:
    from reviews.versions.carrying import inherit_labelling

    inherit_labelling(batch, last)


def _carry_labels(batch: Any, **details: object) -> None:
    from reviews.versions.carrying import carry_labels

    for criterion in batch.criteria.all():
        carry_labels(criterion)


def _carry_again(batch: Any, **details: object) -> None:
    from reviews.versions.carrying import carry_again
    from reviews.versions.changed_prompts import match_again

    carry_again(batch)
    match_again(batch)
