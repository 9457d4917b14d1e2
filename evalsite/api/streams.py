"""Sending rows to a stream."""

from typing import Any, Literal

from django.http import HttpRequest
from ninja import Field, Router, Schema

from evalsite.api.auth import ADMINS
from evalsite.api.conventions import Body
from judging.formats.layouts.mappings import parse_columns
from judging.formats.readers.json_items import receive_items
from judging.kinds.values import Kind
from judging.uploads.deliveries import Delivered, deliver_rows
from judging.uploads.importing import ImportOptions

router = Router(tags=["Streams"])


class RowsIn(Body):
    series: str = Field(description="The stream's name. It is made on first use.")
    items: list[dict[str, Any]] = Field(description="Objects with a file's columns, and perhaps a `time`.")
    every: Literal["", "day", "week"] | None = Field(None, description="Default: the stream's own, or else day.")
    kind: Literal["", *Kind.values] = Field("", description="Default: as the columns suggest.")  # type: ignore[valid-type]
    map: list[str] = Field([], description="FIELD=COLUMN. COLUMN may be a path, and FIELD may be time.")
    subject: str = Field("", description="The model whose rate is reported.")
    context: list[str] = Field([], description="Extra columns to show the judge and reviewers.")
    hide: list[str] = Field([], description="Columns of context to keep as metadata only.")
    keep_thinking: bool = Field(False, description="For a new stream: count a <think> block as part of its answer.")
    criterion: str = Field("", description="The name of the stream's first criterion.")
    question: str = Field("", description="That criterion's.")
    guidelines: str = Field("", description="That criterion's.")
    scale: str = Field("", description="That criterion's, such as 1-5. Single answers only.")
    level: list[str] = Field([], description="LEVEL=WORDS, for levels of the scale.")
    rubric: str = Field("", description="The name of a rubric whose criteria the stream gets.")


class DeliveredOut(Schema):
    added: int
    repeated: int = Field(description="Rows that the stream had already.")
    late: int = Field(description="Added rows whose period had closed. They joined the open one.")
    changed: int = Field(description="Added rows with the id of another row of their period. Both are kept.")
    batches: list[str] = Field(description="The names of the periods that got rows.")
    notes: list[str]


@router.post("/streams/rows", auth=ADMINS, response=DeliveredOut)
def send_rows(request: HttpRequest, body: RowsIn) -> Delivered:
    """Add each row to the period of its time. Sending a row again stores it once, and one bad row stores none."""
    options = ImportOptions(
        columns=parse_columns(body.map),
        hidden=body.hide,
        keeps_thinking=body.keep_thinking,
        levels=body.level,
        every=body.every or "",
        **body.model_dump(include={"series", "kind", "subject", "context", "rubric"}),
        **body.model_dump(include={"criterion", "question", "guidelines", "scale"}),
    )
    with receive_items(body.items) as source:
        return deliver_rows([source], options)
