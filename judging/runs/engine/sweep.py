"""Making up for lost messages and dead workers."""

from django.db.models.functions import Now
from django.utils import timezone

from judging.models import Heartbeat
from judging.runs.engine.lane_leases import held_lanes
from judging.runs.engine.states import working_runs
from judging.runs.engine.wakeups import name_lanes, offer_lanes


def offer_idle_lanes() -> None:
    """Offer every lane that has work and no holder."""
    if not Heartbeat.objects.update(at=timezone.now()):
        Heartbeat.objects.get_or_create(pk=1, defaults={"at": timezone.now()})
    runs = list(working_runs().select_related("judge", "second_judge").prefetch_related("panel"))
    for run in runs:
        # A command that holds one of its lanes now knows to serve it too.
        working_runs().filter(pk=run.pk).update(awaited_at=Now())
    names = {name for run in runs for name in name_lanes(run)}
    if names and (names := names - set(held_lanes().values_list("name", flat=True))):
        offer_lanes(names)


def seconds_since_heartbeat() -> float | None:
    """Say how long ago a worker last swept, or None if none ever has."""
    heartbeat = Heartbeat.objects.first()
    return (timezone.now() - heartbeat.at).total_seconds() if heartbeat else None
