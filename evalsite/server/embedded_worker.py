"""A Celery worker and beat as threads of this process, for a site that has no Redis."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from celery.beat import EmbeddedService
from celery.worker import state

from evalsite.celery import app
from judging.runs.engine.threads import list_lanes, stop_lanes

_STOP_SECONDS = 1.5


@contextmanager
def embedded_worker() -> Iterator[None]:
    # The in-memory broker sees acknowledgements late, so a limit on unacknowledged messages would stall it.
    controller = app.WorkController(
        prefetch_multiplier=0, without_gossip=True, without_heartbeat=True, without_mingle=True
    )
    state.should_stop = None
    worker = threading.Thread(target=controller.start, name="worker", daemon=True)
    beat = EmbeddedService(app, thread=True, max_interval=0.25, scheduler_cls=app.conf.beat_scheduler)
    worker.start()
    beat.start()
    app.send_task("judging.tasks.sweep")  # Runs that were cut short need not wait for the first beat.
    try:
        yield
    finally:
        beat.stop()
        state.should_stop = 0
        app.send_task("judging.tasks.sweep", expires=-1)  # The worker looks at that flag only between messages.
        stop_lanes(list_lanes())
        worker.join(_STOP_SECONDS)
