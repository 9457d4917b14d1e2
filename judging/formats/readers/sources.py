"""A file to be read, wherever it came from."""

import csv
import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

from django.conf import settings
from django.core.files import File
from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import quote

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

SEPARATORS = ",\t;|"
_GZIP = b"\x1f\x8b"
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_DELIMITED_SUFFIXES = (".csv", ".tsv")


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # as the user knows it
    encoding: str | None = None
    # Told the share of the file that has been read.
    on_read: Callable[[float], None] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def at(cls, path: str | Path, encoding: str | None = None) -> "Source":
        return cls(Path(path), quote(Path(path).name, 200), encoding)

    @property
    def stem(self) -> str:
        return Path(self.name.removesuffix(".gz")).stem

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    def refuse(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}")

    @contextmanager
    def refusing(self, cause: str) -> Iterator[None]:
        """Refuse the file on any error of a library that reads it. `cause` has a place for that error's words."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise self.refuse(cause % {"cause": quote(error, 100)}) from None

    def name_line(self, number: int) -> str:
        return _("%(file)s, line %(number)s") % {"file": self.name, "number": number}

    def name_row(self, number: int) -> str:
        return _("%(file)s, row %(number)s") % {"file": self.name, "number": number}

    def refuse_line(self, number: int, cause: object) -> InputError:
        return InputError(f"{self.name_line(number)}: {cause}")

    def refuse_row(self, number: int, cause: object) -> InputError:
        return InputError(f"{self.name_row(number)}: {cause}")

    def is_json(self, opening: str) -> bool:
        """Whether a text that starts with `opening` is JSON. Any other text is CSV or TSV."""
        return self.suffix in _JSON_SUFFIXES or (self.suffix not in _DELIMITED_SUFFIXES and opening[:1] in "[{")

    def size(self) -> int:
        try:
            if not self.path.is_file():
                raise self.refuse(_("There is no file at %(path)s.") % {"path": quote(self.path, 300)})
            size = self.path.stat().st_size
        except OSError as error:
            raise self._unreadable(error) from None
        if size > limits.FILE_BYTES:
            raise self.refuse(_("A file may have up to %(limit)s MB. Split it.") % {"limit": _megabytes()})
        return size

    @contextmanager
    def open_bytes(self, stop: int | None = None) -> Iterator[io.BufferedReader]:
        """Read from the start, through gzip if the file has it, and no more than `stop` bytes."""
        size = self.size()
        try:
            with self.path.open("rb") as file:
                yield io.BufferedReader(_Metered(self, file, size, stop), 1 << 16)
        except (OSError, EOFError, zlib.error) as error:
            raise self._unreadable(error) from None

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """For xlsx and Parquet, which are read from the end."""
        with self.open_bytes() as stream, self.path.open("rb") as file, tempfile.TemporaryFile() as unpacked:
            if file.peek(2).startswith(_GZIP):
                shutil.copyfileobj(stream, unpacked)
                yield unpacked
            else:
                yield file

    @contextmanager
    def open_text(self, newline: str | None = "") -> Iterator[io.TextIOWrapper]:
        with self.open_bytes() as stream:
            try:
                text = io.TextIOWrapper(stream, self.encoding or "utf-8-sig", newline=newline)
            except (LookupError, ValueError):
                raise InputError(
                    _("“%(name)s” is not a text encoding. Try utf-8, utf-16, cp1252 or gb18030.")
                    % {"name": quote(self.encoding)}
                ) from None
            try:
                yield text
            except UnicodeError as error:
                raise self._undecodable(error, stream.tell()) from None

    def _unreadable(self, error: Exception) -> InputError:
        cause = getattr(error, "strerror", None) or error
        return self.refuse(_("The file cannot be read (%(cause)s).") % {"cause": quote(cause, 200)})

    def _undecodable(self, error: UnicodeError, read: int) -> InputError:
        offset = read - len(error.object) + error.start if isinstance(error, UnicodeDecodeError) else 0
        cause = _(
            "Byte %(byte)s of the file is not %(encoding)s text. Save the file as UTF-8, or name its "
            "encoding, such as cp1252, gb18030 or utf-16, on the page or with --encoding."
        ) % {"byte": offset + 1, "encoding": quote(self.encoding or "UTF-8")}
        with self.open_bytes() as stream:
            is_json = self.is_json(stream.peek().decode("ascii", "ignore").lstrip("\0 \t\r\n"))
        with self.open_bytes(stop=offset + 1) as stream:
            text = io.TextIOWrapper(stream, self.encoding or "utf-8-sig", "replace", newline="")
            lines = iter(partial(text.readline, limits.ROW_CHARACTERS), "")
            if is_json:
                return self.refuse_line(_count(lines), cause)
            # The separator is not known while the text cannot be read, so a quoted cell may follow any of them.
            commas = str.maketrans(dict.fromkeys(SEPARATORS, ","))
            return self.refuse_row(_count(csv.reader(line.translate(commas) for line in lines)), cause)


def _count(rows: Iterable[object]) -> int:
    """The number of the last row, or of the first that cannot be read."""
    count = 0
    try:
        for _row in rows:
            count += 1
    except (csv.Error, UnicodeError):
        return count + 1
    return max(count, 1)


class _Metered(io.RawIOBase):
    """Unpacks gzip, stops a file that unpacks beyond reason, and reports progress."""

    def __init__(self, source: Source, file: io.BufferedReader, size: int, stop: int | None) -> None:
        self._source, self._file, self._size, self._stop, self._given = source, file, size, stop, 0
        self._content = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._given

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._stop is not None:
            buffer = memoryview(buffer)[: self._stop - self._given]
        count = self._content.readinto(buffer)
        self._given += count
        consumed = self._file.tell()
        if self._given > limits.expanded_bytes(consumed):
            raise refuse_expansion(self._source)
        if self._source.on_read:
            self._source.on_read(consumed / max(self._size, 1))
        return count


def _megabytes() -> str:
    return f"{limits.FILE_BYTES // limits.MB:,}"


def refuse_expansion(source: Source) -> InputError:
    return source.refuse(
        _("The file unpacks to more than the limits allow. Split it, or save it as plain JSON Lines or CSV.")
    )


def watch(sources: Sequence[Source], report: Callable[[float], None]) -> list[Source]:
    """The same files, telling `report` what share of them all has been read."""
    sizes = [source.size() for source in sources]
    read = [0.0] * len(sources)

    def on_read(at: int, share: float) -> None:
        read[at] = share * sizes[at]
        report(sum(read) / max(sum(sizes), 1))

    return [replace(source, on_read=partial(on_read, at)) for at, source in enumerate(sources)]


def save_file(file: File, path: Path, encoding: str | None = None) -> Source:
    """Write a file that came with a request to `path`. Its own name is only ever shown."""
    source = Source(path, quote(Path(file.name or "").name, 200) or "upload", encoding or None)
    if file.size > limits.FILE_BYTES:
        raise source.refuse(_("A file may have up to %(limit)s MB. Split it.") % {"limit": _megabytes()})
    with path.open("wb") as saved:
        saved.writelines(file.chunks())
    return source


@contextmanager
def receive(file: File, encoding: str | None = None) -> Iterator[Source]:
    """Keep a request's file on disk for as long as it is being read."""
    with tempfile.TemporaryDirectory(dir=settings.EVALSITE_HOME) as folder:
        yield save_file(file, Path(folder) / "file", encoding)
