"""Makes a run's calls. The database holds the work, and a message only wakes a worker: see docs/engine.md."""

from judging.engine.waking import wake

__all__ = ["wake"]
