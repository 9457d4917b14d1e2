"""How far a run has come, and how fast it is going."""

import math
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from judging.kinds.values import FAILED
from judging.models import Run
from judging.stored_messages import name_culprit, translate_stored

_MEMORY_SECONDS = 60
_HELD_UP_SECONDS = 2


@dataclass(frozen=True)
class Progress:
    state: str
    pause_reason: str
    concluded: int
    total: int
    failed: int
    calls_made: int
    calls_reused: int  # not paid for again
    calls_lost: int  # counted in `spent` at an estimate, but left no reply
    spent: float
    waiting_for: list[str]  # the last error of each judge's server that has stopped answering
    # These three are None unless the run has work to do, and the first two until it has concluded an item.
    rate: float | None  # items a second, over about the last minute
    seconds_left: float | None  # to the end of the pilot, if there is one
    seconds_idle: float | None

    @property
    def is_held_up(self) -> bool:
        """Errors come and go in a healthy run too."""
        return bool(self.waiting_for) and (self.seconds_idle or 0) > _HELD_UP_SECONDS


def read_progress(run: Run) -> Progress:
    """Describe the run as it was loaded."""
    rate = seconds_left = seconds_idle = None
    if run.has_work:
        now = timezone.now()
        seconds_idle = _measure_idleness(run, now)
        items, seconds = _fade(run, now)
        if items > 0.01 and seconds:
            rate = items / seconds
            seconds_left = max(0, min(run.total, run.pilot or run.total) - run.concluded) / rate
    return Progress(
        state=run.state,
        pause_reason=translate_stored(run.pause_reason),
        concluded=run.concluded,
        total=run.total,
        failed=run.outcomes.filter(value=FAILED).count(),
        calls_made=run.calls_made,
        calls_reused=run.calls_reused,
        calls_lost=run.calls_lost,
        spent=run.spent,
        waiting_for=_list_faults(run) if run.has_work and run.faults else [],
        rate=rate,
        seconds_left=seconds_left,
        seconds_idle=seconds_idle,
    )


def _list_faults(run: Run) -> list[str]:
    faults = ((judge, run.faults.get(str(judge.pk))) for judge in run.judges)
    return [name_culprit(judge, translate_stored(fault)) for judge, fault in faults if fault]


def note_progress(run: Run, items: int) -> None:
    """Count newly concluded items on a run that the caller has locked and will save."""
    now = timezone.now()
    earlier, run.recent_seconds = _fade(run, now)
    run.recent_items = earlier + items
    run.concluded += items
    run.revision += bool(items)
    run.progressed_at = now


def _measure_idleness(run: Run, now: datetime) -> float:
    return max(0.0, (now - (run.progressed_at or run.created_at)).total_seconds())


def _fade(run: Run, now: datetime) -> tuple[float, float]:
    """Return the recent items and the seconds that they took, both weighted down exponentially with age."""
    kept = math.exp(-_measure_idleness(run, now) / _MEMORY_SECONDS)
    return run.recent_items * kept, run.recent_seconds * kept + _MEMORY_SECONDS * (1 - kept)
