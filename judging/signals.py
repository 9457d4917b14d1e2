"""How this app tells the ones above it that something happened.

A killed process can lose a signal, so whatever a receiver does must also be caught up on demand.
"""

from django.db import transaction
from django.dispatch import Signal

# Carries `criterion_id`. A run has finished, paused or been cancelled.
run_stopped = Signal()
# Carries `run`, a probe. It is sent at once, and the receiver returns what the probe shows, as text.
probe_read = Signal()
# Carries `batch` and `last`, the one before it in its series. The new batch has just got that one's criteria.
batch_inherited = Signal()
# Carries `batch`, which is now a version in a series.
batch_joined = Signal()
# Carries `batch`. Other columns of it are shown, so other answers may count as unchanged.
context_changed = Signal()
# Carries `batch`, a stream's period. It is sent at once, in the transaction that closes it.
period_closed = Signal()
# Carries `judge`, a version whose prompt differs from the one before. It is sent at once, in the same transaction.
prompt_edited = Signal()
# Carries `action` and `things`. It is sent at once, so that it rolls back with the change.
changed = Signal()


def log_change(action: str, *things: object) -> None:
    """Add a line to the change log, if a person is acting. Name stored things: posted values could hold a secret."""
    changed.send(None, action=action, things=things)


def send_on_commit(signal: Signal, **details: object) -> None:
    transaction.on_commit(lambda: signal.send_robust(None, **details))
