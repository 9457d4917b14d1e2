from typing import Any

from django.apps import AppConfig

from judging.signals import period_closed, run_stopped


class ReviewsConfig(AppConfig):
    name = "reviews"

    def ready(self) -> None:
        run_stopped.connect(_join_outcomes)
        period_closed.connect(_fix_samples)


def _fix_samples(batch: Any, **details: object) -> None:
    from reviews.sampling.samples import fix_period_samples

    fix_period_samples(batch)


def _join_outcomes(criterion_id: int, **details: object) -> None:
    """Do the joining now, so that the first page after a large run does not have to."""
    from judging.models import Criterion
    from reviews.sampling.samples import catch_up

    for criterion in Criterion.objects.filter(pk=criterion_id, batch__ready=True):
        catch_up(criterion)
