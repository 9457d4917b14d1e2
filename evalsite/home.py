"""The folder that holds an installation's own files."""

import secrets
from pathlib import Path

from filelock import FileLock


def prepare_home(home: Path) -> Path:
    home = home.expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def keep_secret_key(home: Path) -> str:
    """Return the installation's signing key, making it on first use."""
    path = home / "secret-key"
    with FileLock(home / "secret-key.lock"):
        if not path.exists():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(48))
        return path.read_text()
