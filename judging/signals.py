"""How this app tells the ones above it that something happened.

A killed process can lose a signal, so whatever a receiver does must also be caught up on demand.
"""

from django.db import transaction
from django.dispatch import Signal

# Both carry `run_id`.
failures_retried = Signal()  # the run's failed outcomes were deleted, to be judged again
run_finished = Signal()


def send_on_commit(signal: Signal, **details: object) -> None:
    transaction.on_commit(lambda: signal.send_robust(None, **details))
