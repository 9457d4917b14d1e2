"""Labelling offline. A drawn row names its item and keeps its sides, so drawing is for admins."""

from typing import Literal

from django.http import HttpRequest, StreamingHttpResponse
from django.utils.translation import gettext as _
from ninja import Field, File, Form, Router, Schema, UploadedFile

from evalsite.api.auth import ADMINS, VIEWERS
from evalsite.api.conventions import Body, CriterionName, describe_file, get_criterion
from judging.formats.readers.sources import receive
from judging.formats.writers import send_file
from reviews.offline import draws, importing, reservations
from reviews.offline.sheets import write_draw
from reviews.queue.status import Status, read_status

router = Router(tags=["Labels"])


class QueueOut(Schema):
    audit_size: int
    waiting: int
    audit_left: int
    conflicts_left: int
    labelled: int
    reserved: int
    disputed: int
    done: bool
    goal: str = Field(description="Empty without a goal, or else open or settled.")


class DrawIn(Body):
    count: int = Field(ge=1, le=draws.MAX_DRAW)
    sheet: bool = Field(False, description="A CSV sheet with tickets and shuffled sides, in place of JSON Lines.")
    all_criteria: bool = Field(False, description="The same items for every judged criterion.")
    key: str = Field("", max_length=200, description="Any text. A request with the same key and count draws no more.")


class LabelsIn(Schema):
    sampling: Literal["", "drawn", "random", "picked"] = Field("", description="How the items were chosen.")
    reviewer: str = Field("", description="Who labelled the rows that name nobody.")
    column: list[str] = Field([], description="Columns that each hold one reviewer's labels.")
    encoding: str = ""
    simulated: bool = Field(False, description="The labels were not given by people.")
    replace: bool = Field(False, description="Let rows that name nobody replace earlier such votes.")
    overrule: bool = Field(False, description="Store the labels as rulings, which become the gold labels.")


@router.get("/batches/{batch_id}/queue", auth=VIEWERS, response=QueueOut)
def read_queue(request: HttpRequest, batch_id: int, criterion: CriterionName = "") -> Status:
    """How far people have got."""
    return read_status(get_criterion(batch_id, criterion))


@router.post("/batches/{batch_id}/draw", auth=ADMINS, openapi_extra=describe_file("jsonl", "csv"))
def draw(request: HttpRequest, batch_id: int, body: DrawIn, criterion: CriterionName = "") -> StreamingHttpResponse:
    """Reserve the queue's next items, and return them without model names or verdicts."""
    found = get_criterion(batch_id, criterion)
    made = draws.make_draw(found, body.count, body.key, all_criteria=body.all_criteria)
    pieces = write_draw(found, made, sheet=body.sheet)
    return send_file(pieces, "drawn", "csv" if body.sheet else "jsonl")


@router.get("/batches/{batch_id}/draws", auth=ADMINS, response=list[reservations.OpenDraw])
def list_draws(request: HttpRequest, batch_id: int, criterion: CriterionName = "") -> list[reservations.OpenDraw]:
    """The draws that still have items reserved, newest first."""
    return reservations.list_open_draws(get_criterion(batch_id, criterion))


@router.post("/batches/{batch_id}/release", auth=ADMINS, response=QueueOut)
def release(
    request: HttpRequest,
    batch_id: int,
    criterion: CriterionName = "",
    number: int | None = None,
    count: int | None = None,
) -> Status:
    """Give the reserved items back to the queue: all, those of the draw with this number, or the last so many."""
    found = get_criterion(batch_id, criterion)
    reservations.release_items(found, number, count)
    return read_status(found)


@router.post("/batches/{batch_id}/labels", auth=ADMINS, response=importing.Imported)
def import_labels(
    request: HttpRequest,
    batch_id: int,
    file: File[UploadedFile],
    options: Form[LabelsIn],
    criterion: CriterionName = "",
) -> importing.Imported:
    """Import a file of labels, or a filled-in sheet. A file with a bad row stores nothing."""
    found = get_criterion(batch_id, criterion)
    advice = _("If these are another person's labels, send reviewer. To replace the votes, send replace=true.")
    chosen = options.model_dump(exclude={"column", "encoding"})
    with receive(file, options.encoding) as source:
        return importing.import_labels_file(found, source, options.column, **chosen, advice=advice)
