"""What a worker can be woken to do. Any of these tasks can arrive twice, late or never."""

import threading
from collections.abc import Callable
from uuid import UUID

from celery import shared_task
from celery.signals import worker_shutdown, worker_shutting_down
from django.db import connection

from judging.batches.deletion import purge_abandoned
from judging.models import Batch
from judging.runs.engine import threads
from judging.runs.engine.sweep import offer_idle_lanes
from judging.streams.period_runs import advance_streams
from judging.uploads.staging import sweep_uploads, work_upload


@shared_task
def work_lane(name: str) -> None:
    threads.start_lane(name)


@shared_task
def sweep() -> None:
    offer_idle_lanes()


# Once when the signal comes, and again after the last task, which may have taken up another lane.
@worker_shutting_down.connect
@worker_shutdown.connect
def _give_back_lanes(**_details: object) -> None:
    threads.stop_lanes(threads.list_lanes())


@shared_task
def tend_streams() -> None:
    advance_streams()


@shared_task
def import_upload(upload_id: str) -> None:
    detach(f"upload {upload_id}", lambda: work_upload(UUID(upload_id)))


@shared_task
def resume_uploads() -> None:
    sweep_uploads()
    if Batch.objects.filter(ready=False).exists():
        detach("purge", purge_abandoned)


def detach(name: str, work: Callable[[], None]) -> None:
    """A worker waits for its tasks before it stops. These can take minutes, and are safe to cut off anywhere."""

    def run() -> None:
        try:
            work()
        finally:
            connection.close()

    threading.Thread(target=run, name=name, daemon=True).start()
