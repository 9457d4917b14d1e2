"""A prompt that a command is given as a file."""

from pathlib import Path

from judging.errors import InputError


def read_prompt(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"The prompt file cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError("The prompt file is not UTF-8 text. Save it as UTF-8.") from error
