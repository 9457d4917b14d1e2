"""Any of the file formats as a stream of rows with named columns."""

from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from django.utils.translation import gettext as _

from judging.formats import limits
from judging.formats.readers.cells import is_blank, read_string
from judging.formats.readers.columns import bind
from judging.formats.readers.csv_files import read_delimited
from judging.formats.readers.headers import Rows, Scan
from judging.formats.readers.json_files import read_json_file
from judging.formats.readers.paths import follow_paths
from judging.formats.readers.sources import Source
from judging.formats.readers.tools.marks import Tool, ToolRow
from judging.formats.readers.tools.recognition import ToolFile, find_archive, find_document, find_in_rows

_HEAD_ROWS = 20
_BINDINGS_KEPT = 256

_Rows = Generator[tuple[int, dict[str, object], ToolRow | None], None, None]


@dataclass(slots=True)
class Record:
    """One row, with the values of the fields asked for apart from its other columns."""

    table: "Table"
    number: int
    fields: dict[str, object]
    others: dict[str, object]
    tool_row: ToolRow | None = None  # in another tool's file

    @property
    def where(self) -> str:
        return self.table.name_place(self.number)


class Table:
    """A file whose format and columns are known. `named` are columns that the user says it has."""

    def __init__(self, source: Source, named: Collection[str] = (), limit: int | None = None) -> None:
        self.source, self._limit = source, limit
        self._mapped = list(named)
        self._paths = [name for name in named if "." in name]
        self._named = [*named, *(path.partition(".")[0] for path in self._paths)]
        self.cut_short = False
        self.format, self._read = _choose_reader(source)
        self.scan = Scan()  # the latest
        self._read_head()
        if not isinstance(read := self._read, ToolFile) and (
            found := find_in_rows(source, self.first, lambda: read(source, self.scan), self.flat)
        ):
            self._read = found
            self._read_head()

    def _read_head(self) -> None:
        columns: dict[str, None] = {}
        self.first: Mapping[str, object] = {}
        with closing(self._rows()) as rows:
            for _number, row, _tool_row in islice(rows, _HEAD_ROWS):
                self.first = self.first or row
                columns.update(dict.fromkeys(row))
        if not columns:
            raise self.source.refuse(_("The file has no rows of data."))
        self.columns = list(map(read_string, columns))

    @property
    def tool(self) -> Tool | None:
        return self._read.tool if isinstance(self._read, ToolFile) else None

    @property
    def flat(self) -> bool:
        """Whether a cell may spell a list or a conversation in JSON."""
        return self.format != "json"

    def is_empty(self, column: str) -> bool:
        """Whether no row has anything in the column. If so, finding out takes a reading of the file."""
        with closing(self._rows()) as rows:
            return all(is_blank(row.get(column)) for _number, row, _tool_row in islice(rows, self._limit))

    def list_all_columns(self) -> list[str]:
        """`columns` are those of the first rows. In JSON a later row may bring more, so this reads the file."""
        columns = dict.fromkeys(self.columns)
        with closing(self._rows()) as rows:
            for _number, row, _tool_row in () if self.flat else rows:
                columns.update(dict.fromkeys(row))
                if len(columns) > limits.COLUMNS:
                    cause = _("A row may have up to %(limit)s columns.")
                    raise self.source.refuse(cause % {"limit": f"{limits.COLUMNS:,}"})
        return list(columns)

    def name_place(self, number: int) -> str:
        if self.tool and not self.flat:  # Such a file is often all on one line.
            return _("%(file)s, entry %(number)s") % {"file": self.source.name, "number": number}
        return self.source.name_line(number) if self.format == "json" else self.source.name_row(number)

    def records(self, fields: Sequence[str], chosen: Mapping[str, str]) -> Iterator[Record]:
        """Read the file from its start. In JSON each row has columns of its own, so each set of them is bound."""
        bindings: dict[tuple[str, ...], tuple[dict[str, str], list[str]]] = {}
        with closing(self._rows()) as rows:
            for count, (number, row, tool_row) in enumerate(rows):
                if count == self._limit:
                    self.cut_short = True
                    return
                columns = tuple(row)
                if columns not in bindings:
                    if len(bindings) == _BINDINGS_KEPT:
                        bindings.clear()
                    bound = bind(fields, columns, chosen)
                    bindings[columns] = bound, [column for column in columns if column not in bound.values()]
                bound, others = bindings[columns]
                values = {field: row[column] for field, column in bound.items()}
                yield Record(self, number, values, {column: row[column] for column in others}, tool_row)

    def _rows(self) -> _Rows:
        self.scan = Scan(self._named)
        with closing(self._read_rows()) as rows:
            for count, (number, row, tool_row) in enumerate(rows):
                if count == limits.ROWS:
                    cause = _("A file may have up to %(limit)s rows. Split it.")
                    raise self.source.refuse(cause % {"limit": f"{limits.ROWS:,}"})
                if len(row) > limits.COLUMNS:
                    cause = _("A row may have up to %(limit)s columns.")
                    raise self.source.refuse_line(number, cause % {"limit": f"{limits.COLUMNS:,}"})
                yield number, follow_paths(row, self._paths) if self._paths else row, tool_row

    def _read_rows(self) -> _Rows:
        if not isinstance(self._read, ToolFile):
            with closing(self._read(self.source, self.scan)) as rows:
                yield from ((number, row, None) for number, row in rows)
            return
        for found in self._read.rows():
            # A mapping may also name what the tool itself wrote.
            written = follow_paths(found.entry.value, self._paths)
            named = {name: written[name] for name in self._mapped if name in written and name not in found.cells}
            yield found.entry.number, found.cells | named, found


def _choose_reader(source: Source) -> tuple[str, Callable[[Source, Scan], Rows] | ToolFile]:
    """Go by the content where it is plain, because names such as data.txt and download say nothing."""
    with source.open_bytes() as stream:
        head = stream.read(64)
    if archive := find_archive(source, head):
        return "json", archive
    if (start := head[:4]) == b"PAR1":
        from judging.formats.readers.parquet_files import read_parquet

        return "parquet", read_parquet
    if start == b"PK\x03\x04":
        from judging.formats.readers.excel_files import read_workbook

        return "xlsx", read_workbook
    if start == b"\xd0\xcf\x11\xe0":
        raise source.refuse(_("This is an old or password-protected Excel file. Save it as a plain .xlsx or as CSV."))
    with source.open_text() as text:
        opening = text.read(4096).lstrip("\ufeff \t\r\n")
    if "\0" in opening[:2]:
        raise source.refuse(_("The text begins with a NUL character. Name the file's encoding, such as utf-16-le."))
    if source.is_json(opening):
        return "json", find_document(source) or read_json_file
    return "csv", read_delimited
