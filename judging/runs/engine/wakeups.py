"""Telling the workers that there is work. A lost message costs a few seconds: the sweep sends another."""

import logging
from collections.abc import Iterable

from celery import current_app
from kombu.exceptions import OperationalError

from judging.models import Run

logger = logging.getLogger(__name__)

_STALE_AFTER_SECONDS = 30


def wake(run: Run) -> None:
    offer_lanes(name_lanes(run))


def name_lanes(run: Run) -> set[str]:
    return {judge.name for judge in (run.judge, run.second_judge, *run.panel.all()) if judge}


def offer_lanes(names: Iterable[str]) -> None:
    wake_workers("judging.tasks.work_lane", names, expires=_STALE_AFTER_SECONDS)


def wake_workers(task: str, arguments: Iterable[str], expires: float | None = None) -> None:
    """Send the task once for each argument, without waiting long for a broker that is down."""
    impatient = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 2}
    try:
        with current_app.connection_for_write(transport_options=impatient) as broker:
            for argument in arguments:
                current_app.send_task(task, [argument], connection=broker, retry=False, expires=expires)
    except OperationalError as error:
        logger.warning("The workers could not be woken, so the next sweep will do it: %s", error)
