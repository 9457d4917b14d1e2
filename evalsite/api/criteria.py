"""Adding, renaming, archiving and deleting a batch's criteria."""

from typing import Annotated

from django.db import transaction
from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status

from evalsite.api.auth import ADMINS
from evalsite.api.conventions import Body, get_batch, get_criterion
from judging.batches import criteria
from judging.kinds.scales import Scale, read_scale
from judging.models import Criterion

router = Router(tags=["Batches"])

_Name = Annotated[str, Query(min_length=1, description="The criterion's name.")]


class ScaleIn(Body):
    low: int
    high: int

    def __str__(self) -> str:
        return f"{self.low}-{self.high}"


class CriterionIn(Body):
    name: str
    question: str = ""
    guidelines: str = ""
    scale: str | ScaleIn | None = Field(None, description='"1-5", or {"low": 1, "high": 5}. Single answers only.')
    levels: dict[str, str] = Field({}, description='Words for levels of the scale, such as {"1": "Wrong"}.')

    def read_scale(self) -> Scale | None:
        return read_scale(str(self.scale or ""), self.levels)


class CriterionChange(Body):
    """A field that is left out keeps its value."""

    name: str | None = None
    archived: bool | None = None


class ScaleOut(Schema):
    low: int
    high: int


class DefinitionOut(Schema):
    name: str
    question: str
    guidelines: str
    scale: ScaleOut | None
    levels: dict[str, str] = Field(description="The words of those levels of the scale that have any.")


class CriterionOut(DefinitionOut):
    archived: bool


@router.post("/batches/{batch_id}/criteria", auth=ADMINS, response=CriterionOut)
def add_criterion(request: HttpRequest, batch_id: int, body: CriterionIn) -> Criterion:
    """Add a question to evaluate the batch on, with its own runs and queue."""
    return criteria.add_criterion(get_batch(batch_id), body.name, body.question, body.guidelines, body.read_scale())


@router.patch("/batches/{batch_id}/criteria", auth=ADMINS, response=CriterionOut)
def change_criterion(request: HttpRequest, batch_id: int, criterion: _Name, body: CriterionChange) -> Criterion:
    """Rename, archive or restore a criterion."""
    found = get_criterion(batch_id, criterion)
    with transaction.atomic():
        if body.archived is not None:
            criteria.archive_criterion(found, body.archived)
        return found if body.name is None else criteria.rename_criterion(found, body.name)


@router.delete("/batches/{batch_id}/criteria", auth=ADMINS, response={204: None})
def delete_criterion(request: HttpRequest, batch_id: int, criterion: _Name) -> Status[None]:
    """A criterion with runs or labels can only be archived."""
    criteria.delete_criterion(get_criterion(batch_id, criterion))
    return Status(204, None)
