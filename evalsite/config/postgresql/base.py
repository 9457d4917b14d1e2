"""Django's backend, leaving nothing on the server between transactions: a pooler may send the next one elsewhere."""

from typing import Any

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def chunked_cursor(self) -> Any:
        """Outside a transaction, `iterator()` gets all its rows at once. `judging.sql.streaming` is for many."""
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()
