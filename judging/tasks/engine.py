"""Tasks that judge. Any of them can arrive twice, late or never."""

from celery import shared_task

from judging.engine import sweeping, threads


@shared_task(name="judging.tasks.work_lane")
def work_lane(name: str) -> None:
    threads.start_lane(name)


@shared_task(name="judging.tasks.sweep")
def sweep() -> None:
    sweeping.sweep()
