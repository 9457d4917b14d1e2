"""The folder that holds an installation's own files, which no other account may read."""

import secrets
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

UPLOADS = "uploads"


def prepare_home(folder: str) -> tuple[Path, str]:
    """Return the folder and the signing key in it, making both on first use.

    A folder that exists may serve other purposes too, so it keeps its permissions and what is in it is closed instead.
    """
    home = Path(folder).expanduser().resolve()
    key = home / "secret-key"
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / UPLOADS).mkdir(mode=0o700, exist_ok=True)
        with FileLock(home / "secret-key.lock"):
            key.touch(mode=0o600)
            close_to_others(key, home / UPLOADS)
            if not key.read_text():
                key.write_text(secrets.token_urlsafe(48))
            return home, key.read_text()
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot write to {home} ({error.strerror}). Set EVALSITE_HOME to a folder that you can write to."
        ) from error


def close_to_others(*paths: Path) -> None:
    for path in paths:
        # It may be missing, or belong to another account and so be shared on purpose.
        with suppress(OSError):
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)
