"""What all routes share: how bodies are read, lists are paged and a criterion is named."""

from typing import Annotated, Any

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Schema
from ninja.pagination import LimitOffsetPagination
from pydantic import BaseModel, ConfigDict

from judging.batches.lookups import find_criterion, find_judged_criterion, ready_batches
from judging.formats.writers import MEDIA_TYPES
from judging.models import Batch, Criterion

_LONGEST_PAGE = 1_000

CriterionName = Annotated[str, Query(description="The criterion's name. Default: the batch's first.")]
JudgedName = Annotated[str, Query(description="The criterion's name. Default: the batch's first that has been judged.")]
JudgeName = Annotated[str, Query(description="Choose among this judge's runs only.")]


class Body(BaseModel):
    # A misspelt spending cap must not be passed over.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Paging(LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(100, ge=1, le=_LONGEST_PAGE)
        offset: int = Field(0, ge=0, lt=2**31)

    def __init__(self) -> None:
        super().__init__(max_limit=_LONGEST_PAGE)


def get_batch(batch_id: int) -> Batch:
    return get_object_or_404(ready_batches(), pk=batch_id)


def get_criterion(batch_id: int, name: str) -> Criterion:
    return find_criterion(get_batch(batch_id), name)


def get_judged_criterion(batch_id: int, name: str) -> Criterion:
    return find_judged_criterion(get_batch(batch_id), name)


def describe_file(*formats: str) -> dict[str, Any]:
    """OpenAPI for a route that answers with a file."""
    content: dict[str, object] = {MEDIA_TYPES[format].partition(";")[0]: {} for format in formats}
    return {"responses": {200: {"description": "A file", "content": content}}}
