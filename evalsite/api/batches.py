"""Uploading, listing and deleting batches."""

from dataclasses import replace
from datetime import date, datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate
from pydantic import BaseModel

from evalsite.api.auth import ADMINS, VIEWERS
from evalsite.api.conventions import Body, Paging, get_batch
from evalsite.api.criteria import CriterionOut
from evalsite.api.streams import DeliveredOut
from judging.batches import deletion
from judging.batches.lookups import ready_batches
from judging.batches.saving import archive_batch
from judging.errors import InputError
from judging.formats.layouts.mappings import parse_columns
from judging.formats.readers.json_items import receive_items
from judging.kinds.values import Kind
from judging.models import Batch, Upload
from judging.uploads.importing import ImportOptions, import_batch
from judging.uploads.staging import discard_upload, receive_upload, start_upload

router = Router(tags=["Batches"])


class BatchOut(Schema):
    id: int
    name: str
    kind: Kind
    items: int = Field(validation_alias="item_count")
    skipped: int
    models: list[str] = Field(validation_alias="model_names")
    subject: str | None
    categories: list[str]
    criteria: list[CriterionOut]
    shown_columns: list[str] = Field(description="The columns that the judge and reviewers see.")
    metadata_columns: list[str] = Field(description="The extra columns that neither sees.")
    keep_thinking: bool = Field(validation_alias="keeps_thinking")
    series: str | None
    live: bool = Field(description="It still grows: a stream's open period, or the batch of live picks.")
    starts_on: date | None = Field(description="A period's first day.")
    late: int = Field(description="Rows that joined this period because their own had closed.")
    archived: bool
    seed: str
    notes: list[str]
    created_at: datetime

    @staticmethod
    def resolve_subject(batch: Batch) -> str | None:
        return batch.subject or None

    @staticmethod
    def resolve_series(batch: Batch) -> str | None:
        return batch.series.name if batch.series else None


class _Options(BaseModel):
    """Those of every new batch, whether its items come as files or as JSON."""

    kind: Literal["", *Kind.values] = Field("", description="Default: as the columns suggest.")  # type: ignore[valid-type]
    map: list[str] = Field([], description="FIELD=COLUMN, or FILE:FIELD=COLUMN for one file. COLUMN may be a path.")
    subject: str = Field("", description="The model whose rate is reported.")
    seed: str = ""
    context: list[str] = Field([], description="Extra columns to show the judge and reviewers.")
    hide: list[str] = Field([], description="Columns of context to keep as metadata only.")
    keep_thinking: bool = Field(False, description="Count a <think> block as part of its answer.")
    criterion: str = Field("", description="The name of the batch's first criterion.")
    question: str = Field("", description="That criterion's.")
    guidelines: str = Field("", description="That criterion's.")
    scale: str = Field("", description="That criterion's, such as 1-5. Single answers only.")
    level: list[str] = Field([], description="LEVEL=WORDS, for levels of the scale.")
    rubric: str = Field("", description="The name of a rubric whose criteria the batch gets.")
    series: str = Field("", description="The batch is the next version in this series, which is made on first use.")

    def read(self) -> ImportOptions:
        return ImportOptions(
            self.kind,
            parse_columns(self.map),
            self.subject,
            self.seed,
            self.context,
            self.hide,
            self.keep_thinking,
            criterion=self.criterion,
            question=self.question,
            guidelines=self.guidelines,
            scale=self.scale,
            levels=self.level,
            rubric=self.rubric,
            series=self.series,
        )


class UploadIn(_Options):
    name: str = Field("", description="Default: the first file's.")
    encoding: str = Field("", description="Of text files. Default: UTF-8.")
    every: Literal["", "day", "week"] = Field("", description="The series is a stream, with a batch for each period.")


class BatchIn(_Options, Body):
    name: str
    items: list[Any] = Field(description="An object for each row, with the columns that a file would have.")


class UploadOut(Schema):
    id: UUID
    state: str = Field(description="waiting, importing, done or failed")
    progress: float
    error: str
    batch: BatchOut | None = Field(description="For a stream, the newest period that got rows.")
    delivered: DeliveredOut | None = Field(description="For a stream, what became of the rows.")


@router.post("/uploads", auth=ADMINS, response={201: UploadOut, 202: UploadOut})
def upload(request: HttpRequest, options: Form[UploadIn], files: File[list[UploadedFile]]) -> Status[Upload]:
    """Make a batch from one or more files. Large ones are imported in the background: on 202, poll the upload."""
    chosen = replace(options.read(), every=options.every)
    chosen.read_criteria()  # A large upload's mistakes would otherwise wait for a worker.
    started = start_upload(receive_upload(files, options.name, chosen, options.encoding))
    if started.state == Upload.State.FAILED:
        discard_upload(started)
        raise InputError(started.error)
    return Status(202 if started.under_way else 201, started)


@router.get("/uploads/{upload_id}", auth=ADMINS, response=UploadOut)
def read_upload(request: HttpRequest, upload_id: UUID) -> Upload:
    return get_object_or_404(Upload.objects.exclude(batch__ready=False), pk=upload_id)


@router.post("/batches", auth=ADMINS, response={201: BatchOut})
def create_batch(request: HttpRequest, body: BatchIn) -> Status[Batch]:
    """Make a batch from items as JSON. The same items under the same name give the batch that has them."""
    with receive_items(body.items) as source:
        return Status(201, import_batch(body.name, [source], body.read()))


@router.get("/batches", auth=VIEWERS, response=list[BatchOut])
@paginate(Paging)
def list_batches(
    request: HttpRequest, name: Annotated[str | None, Query(description="Only the batch of this name.")] = None
) -> QuerySet[Batch]:
    """Newest first."""
    batches = ready_batches().select_related("series").prefetch_related("criteria")
    return batches if name is None else batches.filter(name=name)


@router.get("/batches/{batch_id}", auth=VIEWERS, response=BatchOut)
def read_batch(request: HttpRequest, batch_id: int) -> Batch:
    return get_batch(batch_id)


@router.delete("/batches/{batch_id}", auth=ADMINS, response={204: None})
def delete_batch(request: HttpRequest, batch_id: int, with_labels: bool = False) -> Status[None]:
    """Delete the batch with its runs. One that has labels is deleted only with `with_labels`."""
    batch = get_batch(batch_id)
    if not with_labels and (labels := deletion.count_labels(batch)):
        raise InputError(
            _("Labels that would go with the batch: %(count)s. To delete them too, add with_labels=true.")
            % {"count": labels}
        )
    deletion.delete_batch(batch)
    return Status(204, None)


@router.post("/batches/{batch_id}/archive", auth=ADMINS, response=BatchOut)
def archive(request: HttpRequest, batch_id: int, restore: bool = False) -> Batch:
    """Take the batch off the lists of current work, or with `restore` put it back."""
    batch = get_batch(batch_id)
    archive_batch(batch, not restore)
    return batch
