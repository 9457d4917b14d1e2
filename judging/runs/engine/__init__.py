"""Makes a run's calls. The database holds the work, and a message only wakes a worker: see docs/engine.md."""

from judging.runs.engine.sweep import seconds_since_heartbeat
from judging.runs.engine.waiting import submit_item, work_until_done
from judging.runs.engine.wakeups import wake

__all__ = ["seconds_since_heartbeat", "submit_item", "wake", "work_until_done"]
