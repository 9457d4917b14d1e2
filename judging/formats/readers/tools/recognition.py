"""Telling which tool wrote a file, and reading it as that tool's."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.readers.headers import Rows
from judging.formats.readers.json_files import list_opening_paths, read_json_parts
from judging.formats.readers.sources import Source
from judging.formats.readers.tools import alpaca_annotations, label_studio_exports
from judging.formats.readers.tools.deepeval_runs import DEEPEVAL
from judging.formats.readers.tools.inspect_archives import is_archive, read_archive
from judging.formats.readers.tools.inspect_logs import INSPECT
from judging.formats.readers.tools.marks import Entries, Entry, Tool, ToolRow
from judging.formats.readers.tools.promptfoo_results import PROMPTFOO

_DEEPEVAL_CASES = ("testCases.item", "conversationalTestCases.item")
# For tools that write one JSON object: the paths by which it is known, that of its heading, and those of its rows.
_DOCUMENTS = [
    (INSPECT, {"eval.task", "eval.run_id"}, "eval", ["samples.item"]),
    (INSPECT, {"eval.task", "eval.model", "samples.item.target", "samples.item.scores"}, "eval", ["samples.item"]),
    (PROMPTFOO, {"results.results"}, "results.prompts.item", ["results.results.item"]),
    (DEEPEVAL, {"testRunData"}, "", [f"testRunData.{path}" for path in _DEEPEVAL_CASES]),
    (DEEPEVAL, {"testCases.item.input", "testCases.item.metricsData"}, "", _DEEPEVAL_CASES),
    (DEEPEVAL, {"testCases.item.input", "testCases.item.metricsMetadata"}, "", _DEEPEVAL_CASES),
    (DEEPEVAL, {"conversationalTestCases"}, "", _DEEPEVAL_CASES),
]


@dataclass(frozen=True)
class ToolFile:
    source: Source
    tool: Tool
    entries: Entries

    def rows(self) -> Iterator[ToolRow]:
        number = 0

        def watched() -> Iterator[Entry]:
            nonlocal number
            for entry in self.entries():
                number = entry.number
                yield entry

        try:
            yield from self.tool.read(watched)
        except InputError:
            raise
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
            cause = _("Entry %(number)s is not as %(tool)s writes it (%(cause)s). Export the file again.")
            details = {"number": number, "tool": self.tool.name, "cause": quote(repr(error), 100)}
            raise self.source.refuse(cause % details) from None


def find_archive(source: Source, opening: bytes) -> ToolFile | None:
    return ToolFile(source, INSPECT, partial(read_archive, source)) if is_archive(opening) else None


def find_document(source: Source) -> ToolFile | None:
    paths = list_opening_paths(source)
    for tool, signs, heading, rows in _DOCUMENTS:
        if signs <= paths:
            return ToolFile(source, tool, partial(_read_document, source, heading, rows))
    return None


def find_in_rows(source: Source, first: Mapping[str, object], read: Callable[[], Rows], flat: bool) -> ToolFile | None:
    """For the tools whose files are tables already."""
    if label_studio_exports.is_task(first):
        tool = label_studio_exports.TASKS
    elif label_studio_exports.are_annotations(first):
        tool = label_studio_exports.ANNOTATIONS
    elif first.keys() >= {"testIdx", "promptIdx", "prompt", "provider"}:
        tool = PROMPTFOO
    elif alpaca_annotations.are_annotations(first):
        tool = alpaca_annotations.ALPACA_EVAL
    else:
        return None
    return ToolFile(source, tool, partial(_read_rows, read, flat))


def _read_rows(read: Callable[[], Rows], flat: bool) -> Iterator[Entry]:
    with closing(read()) as rows:
        yield from (Entry(number if flat else count, row) for count, (number, row) in enumerate(rows, 1))


def _read_document(source: Source, heading: str, rows: Collection[str]) -> Iterator[Entry]:
    number = 0
    for path, value in read_json_parts(source, [*rows, *filter(None, [heading])]):
        number += path != heading
        yield Entry(number, value, path == heading)
