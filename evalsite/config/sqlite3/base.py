"""Django's backend, with files that only their owner can read."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base

from evalsite.config.home import close_to_others


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # SQLite would make the file readable by everyone. It gives the file's permissions to those that it adds.
        path = Path(conn_params["database"]).resolve()
        with suppress(OSError):  # Mostly it exists. Of anything else, SQLite will complain.
            path.touch(mode=0o600, exist_ok=False)
        close_to_others(*(Path(f"{path}{ending}") for ending in ("", "-wal", "-shm")))
        return super().get_new_connection(conn_params)
