"""The one way to a file, for the page, the command and the API."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from django.http import StreamingHttpResponse
from django.utils.text import slugify
from django.utils.translation import gettext as _

from calibration.exports.calls import call_columns, list_calls
from calibration.exports.evidence import read_evidence
from calibration.exports.fetching import while_kept
from calibration.exports.html_report import write_document
from calibration.exports.labels import LABEL_COLUMNS, list_labels
from calibration.exports.preferences import PREFERENCE_COLUMNS, Preferences, choose_preferences, list_preferences
from calibration.exports.results import list_results, result_columns
from calibration.exports.standings import (
    MATCHUP_COLUMNS,
    STANDING_COLUMNS,
    list_matchup_rows,
    list_standing_rows,
    read_boards,
)
from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.writers import send_file, write_blocks, write_rows
from judging.models import Criterion, Run
from reviews.sampling.samples import check_reviewable

Content = Literal["results", "labels", "calls", "leaderboard", "matchups", "preferences", "chat-preferences", "report"]
Format = Literal["jsonl", "csv", "parquet", "html"]

_TABLES = ["jsonl", "csv", "parquet"]
# The first is the default. In CSV and Parquet a list is spelled as text, which a trainer would learn from as it stands.
FORMATS = dict.fromkeys(get_args(Content), _TABLES) | {
    "preferences": ["jsonl"],
    "chat-preferences": ["jsonl"],
    "report": ["html"],
}


@dataclass(frozen=True)
class Export:
    stem: str
    format: str
    pieces: Iterator[bytes]
    preferences: Preferences | None = None  # what a preference set was written from

    def send(self) -> StreamingHttpResponse:
        return send_file(self.pieces, self.stem, self.format)


def open_export(criterion: Criterion, run: Run | None, content: str = "results", format: str | None = None) -> Export:
    """Refuse what cannot be exported at once; the rows are read as the pieces are taken."""
    batch = criterion.batch
    format = _choose_format(content, format)
    stem = f"{slugify(batch.name, allow_unicode=True)[:50] or 'batch'}-{content}"
    if content == "report":
        return Export(stem, format, iter([write_document(criterion, run).encode()]))
    if content in ("preferences", "chat-preferences"):
        preferences = choose_preferences(criterion, run)
        rows = list_preferences(preferences, as_messages=content == "chat-preferences")
        return Export(stem, format, write_rows(while_kept(batch, rows), PREFERENCE_COLUMNS, format), preferences)
    if content == "results":
        blocks = list_results(criterion, read_evidence(criterion, run, predictors=True))
        return Export(stem, format, write_blocks(while_kept(batch, blocks), result_columns(criterion), format))
    if content == "calls":
        if run is None:
            raise InputError(_("Nothing has been judged yet, so there are no calls. Start a run first."))
        rows, columns = list_calls(run), call_columns(criterion.spec)
    elif content == "labels":
        check_reviewable(criterion)
        rows, columns = list_labels(read_evidence(criterion, run)), LABEL_COLUMNS
    elif content == "leaderboard":
        rows, columns = list_standing_rows(read_boards(criterion, run)), STANDING_COLUMNS
    else:
        rows, columns = list_matchup_rows(read_boards(criterion, run)), MATCHUP_COLUMNS
    return Export(stem, format, write_rows(while_kept(batch, rows), columns, format))


def _choose_format(content: str, format: str | None) -> str:
    if content not in FORMATS:
        raise InputError(
            _("There is no export “%(name)s”. Choose from: %(known)s.")
            % {"name": quote(content), "known": ", ".join(FORMATS)}
        )
    if format and format not in FORMATS[content]:
        raise InputError(
            _("The export “%(name)s” comes in these formats only: %(known)s.")
            % {"name": content, "known": ", ".join(FORMATS[content])}
        )
    return format or FORMATS[content][0]
