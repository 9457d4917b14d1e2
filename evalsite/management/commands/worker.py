from typing import Any

from django.conf import settings

from evalsite.celery import app
from judging.errors import InputError
from judging.management.base import EvalsiteCommand


class Command(EvalsiteCommand):
    help = "Start a worker for the team set-up. Run as many as you like, and one `evalsite beat`."

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise InputError("A separate worker needs REDIS_URL. Without it, `evalsite serve` does the work itself.")
        self.tell("The worker is starting (Ctrl-C stops it).")
        worker = app.Worker(
            quiet=True, redirect_stdouts=False, without_gossip=True, without_heartbeat=True, without_mingle=True
        )
        worker.start()
        raise SystemExit(worker.exitcode)
