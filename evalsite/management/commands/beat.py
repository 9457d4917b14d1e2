from typing import Any

from django.conf import settings

from evalsite.celery import app
from judging.errors import InputError
from judging.management.base import EvalsiteCommand


class Command(EvalsiteCommand):
    help = "Start the clock for the team set-up. It has the workers look for stalled runs, uploads and reports."

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise InputError("A separate beat needs REDIS_URL. Without it, `evalsite serve` keeps the time itself.")
        self.tell("Beat is starting (Ctrl-C stops it).")
        app.Beat(quiet=True, redirect_stdouts=False).run()
