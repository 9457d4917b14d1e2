"""Writing a file that takes its name only once it is whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def open_whole(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that is there stays as it is until then, and passes on its permissions. `mode` is for a new one."""
    if path.exists() and not path.resolve().is_file():  # a pipe or a device, such as /dev/stdout
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    if path.exists():
        path.open("ab").close()  # A file that is read-only is not to be replaced.
        mode = path.stat().st_mode & 0o777
    part = path.with_name(f"{path.name[:50]}.{secrets.token_hex(4)}.part")
    try:
        with open(part, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if path.exists():
                part.chmod(mode)  # whatever the umask
            yield file
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
