"""Tasks that judge. Any of them can arrive twice, late or never."""

from celery import shared_task
from celery.signals import worker_shutdown, worker_shutting_down

from judging.engine import sweeping, threads


@shared_task(name="judging.tasks.work_lane")
def work_lane(name: str) -> None:
    threads.start_lane(name)


@shared_task(name="judging.tasks.sweep")
def sweep() -> None:
    sweeping.sweep()


# Once when the signal comes, and again after the last task, which may have taken up another lane.
@worker_shutting_down.connect
@worker_shutdown.connect
def _give_back_lanes(**_details: object) -> None:
    threads.stop_lanes(threads.list_lanes())
