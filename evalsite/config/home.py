"""The folder that holds an installation's own files."""

import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock


def prepare_home(folder: str) -> tuple[Path, str]:
    """Return the folder and the signing key in it, making both on first use."""
    home = Path(folder).expanduser().resolve()
    key = home / "secret-key"
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(home / "secret-key.lock"):
            key.touch(mode=0o600)
            if not key.read_text():
                key.write_text(secrets.token_urlsafe(48))
            return home, key.read_text()
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot write to {home} ({error.strerror}). Set EVALSITE_HOME to a folder that you can write to."
        ) from error
