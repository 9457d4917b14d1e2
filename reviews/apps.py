from django.apps import AppConfig

from judging.signals import run_finished


class ReviewsConfig(AppConfig):
    name = "reviews"

    def ready(self) -> None:
        run_finished.connect(_join_finished_run)


def _join_finished_run(run_id: int, **details: object) -> None:
    """Do the joining now, so that the first page after a large run does not have to."""
    from judging.models import Criterion
    from reviews.sampling.samples import catch_up

    for criterion in Criterion.objects.filter(runs=run_id, batch__ready=True):
        catch_up(criterion)
