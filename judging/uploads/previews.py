"""What an upload would become, judged from the start of its files."""

from dataclasses import dataclass, field

from judging.batches.context import choose_context, describe_columns
from judging.errors import InputError
from judging.formats.layouts.detection import Input
from judging.formats.layouts.reading import MappedTable, Reading, open_tables
from judging.formats.layouts.rows import ItemRow
from judging.formats.readers.paths import list_paths
from judging.formats.readers.tables import Table
from judging.kinds import SPECS
from judging.models import Batch, Upload
from judging.series.inheritance import inherit_context
from judging.series.membership import find_last_version
from judging.streams.arrivals import split_time
from judging.uploads.deliveries import is_for_stream, read_for_stream
from judging.uploads.importing import ImportOptions
from judging.uploads.staging import list_sources
from judging.uploads.tool_judgments import ToolJudgments

_ROWS_CHECKED = 2_000
_CHARACTERS_CHECKED = 20_000_000
_ROWS_SHOWN = 3


@dataclass
class Preview:
    """Filled as far as the files could be understood; `error` says what stood in the way."""

    columns: list[str] = field(default_factory=list)
    files: list[MappedTable] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    kind: str = ""
    rows: list[ItemRow] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    text_columns: list[str] = field(default_factory=list)
    extra_columns: dict[str, None] = field(default_factory=dict)  # an ordered set
    context: list[str] = field(default_factory=list)
    count: int = 0
    whole: bool = False  # whether `count` and `notes` cover all of the files
    notes: list[str] = field(default_factory=list)
    error: str = ""
    is_streamed: bool = False
    last: Batch | None = None  # the version that it follows

    @property
    def usual_context(self) -> list[str]:
        return inherit_context(self.last, self.extra_columns)

    @property
    def summary(self) -> str:
        metadata = [column for column in self.extra_columns if column not in self.context]
        return describe_columns([*self.text_columns, *self.context], metadata)


def preview_upload(upload: Upload) -> Preview:
    options, sources = ImportOptions(**upload.options), list_sources(upload)
    preview = Preview(is_streamed=is_for_stream(options), last=find_last_version(options.series))
    try:
        # Many files share the allowance, so that the page takes about as long for any upload.
        limit, is_streamed = max(200, _ROWS_CHECKED // max(1, len(sources) // 4)), preview.is_streamed
        files = open_tables(sources, split_time(options.mapping)[0] if is_streamed else options.mapping, limit)
        preview.files, preview.columns = files, offer_columns([file.table for file in files])
        reading = read_for_stream(sources, options, limit) if is_streamed else Reading(files, options.kind)
        preview.notes = reading.assumptions
        preview.inputs, preview.kind = reading.inputs, reading.kind
        if _read(preview, reading) and not reading.cut_short:
            preview.whole, preview.notes = True, reading.notes
        preview.models, preview.text_columns = list(reading.models), reading.text_columns
        preview.context = choose_context(
            preview.usual_context, list(preview.extra_columns), options.context, options.hidden
        )
        scored = ToolJudgments([] if is_streamed else reading.inputs, SPECS[reading.kind])
        preview.notes = [*preview.notes, *scored.describe_judges(), *scored.describe_rest()]
        preview.notes = [*preview.notes, *options.read_criteria().check(SPECS[reading.kind])]
    except InputError as error:
        preview.error = str(error)
    return preview


def offer_columns(tables: list[Table]) -> list[str]:
    """The paths come last, and the same whichever are mapped: the page names a column by its place in this list."""
    paths = [path for table in tables for path in list_paths(table.first)]
    own = [column for table in tables for column in table.columns if column not in paths]
    return list(dict.fromkeys([*own, *paths]))


def _read(preview: Preview, reading: Reading) -> bool:
    """Return whether the rows ran out."""
    size = 0
    for row in reading.rows():
        preview.count += 1
        preview.extra_columns.update(dict.fromkeys(row.extra))
        if len(preview.rows) < _ROWS_SHOWN:
            preview.rows.append(row)
        size += len(str((row.prompt, row.answers)))
        if size > _CHARACTERS_CHECKED:
            return False
    return True
