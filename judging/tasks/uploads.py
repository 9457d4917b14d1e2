"""Tasks that import uploads and clear away deleted batches. Any of them can arrive twice, late or never."""

import threading
from collections.abc import Callable
from uuid import UUID

from celery import shared_task
from django.db import connection

from judging.deletion import purge_abandoned
from judging.uploads import sweep_uploads, work_upload


@shared_task(name="judging.tasks.import_upload")
def import_upload(upload_id: str) -> None:
    _detach(f"upload {upload_id}", lambda: work_upload(UUID(upload_id)))


@shared_task(name="judging.tasks.resume_uploads")
def resume_uploads() -> None:
    sweep_uploads()
    _detach("purge", purge_abandoned)


def _detach(name: str, work: Callable[[], None]) -> None:
    """A worker waits for its tasks before it stops. These can take minutes, and are safe to cut off anywhere."""

    def run() -> None:
        try:
            work()
        finally:
            connection.close()

    threading.Thread(target=run, name=name, daemon=True).start()
