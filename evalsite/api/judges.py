"""Adding and testing judges."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status
from ninja.pagination import paginate

from evalsite.api.auth import ADMINS, VIEWERS
from evalsite.api.conventions import Body, Paging
from judging.judges import housekeeping, versions
from judging.judges.connection_check import try_judge
from judging.judges.providers.api_formats import CALLABLE_PROVIDERS
from judging.judges.version_diffs import Diff, diff_judges
from judging.models import Judge

router = Router(tags=["Judges"])


class JudgeIn(Body):
    """A field that is left out keeps its value, or takes its default in a new judge."""

    name: str
    provider: Literal[*CALLABLE_PROVIDERS] = "openai"  # type: ignore[valid-type]
    base_url: str = ""
    model: str = ""
    parameters: dict[str, Any] = Field({}, description="Replaced as a whole.")
    key_variable: str = Field("", description="The name of the server's environment variable, never a key.")
    concurrency: int = 8
    requests_per_minute: int | None = None
    timeout: float = 600
    input_price: float = Field(0, description="Per million tokens.")
    output_price: float = Field(0, description="Per million tokens.")
    cache_write_price: float | None = Field(
        None, description="Per million tokens. Default: 1.25 times the input price."
    )


class JudgeChange(Body):
    """For all of a judge's versions. A field that is left out keeps its value."""

    name: str | None = None
    archived: bool | None = None


class JudgeOut(Schema):
    id: int
    name: str
    version: int
    provider: str
    base_url: str
    model: str
    parameters: dict[str, Any]
    key_variable: str
    concurrency: int
    requests_per_minute: int | None
    timeout: float
    input_price: float
    output_price: float
    cache_write_price: float | None
    archived: bool
    based_on_id: int | None = Field(description="A draft's base.")
    created_at: datetime


class DiffOut(Schema):
    old: JudgeOut
    new: JudgeOut
    settings: dict[str, tuple[Any, Any]] = Field(description="Old and new, of those that differ.")
    patch: str = Field(description="The prompts as a unified diff.")


class TrialOut(Schema):
    works: bool
    problem: str
    replies: list[str]
    notes: list[str]


@router.get("/judges", auth=VIEWERS, response=list[JudgeOut])
@paginate(Paging)
def list_judges(
    request: HttpRequest, name: Annotated[str | None, Query(description="Only this judge's versions.")] = None
) -> QuerySet[Judge]:
    """Every version, by name and then newest first."""
    return Judge.objects.all() if name is None else Judge.objects.filter(name=name)


@router.post("/judges", auth=ADMINS, response=JudgeOut)
def save_judge(request: HttpRequest, body: JudgeIn) -> Judge:
    """Add a judge, or edit the one of that name. An edit that could change a used judge's verdicts is a new version."""
    return versions.save_judge(by_operator=False, **{name: getattr(body, name) for name in body.model_fields_set})


@router.patch("/judges/{judge_id}", auth=ADMINS, response=JudgeOut)
def change_judge(request: HttpRequest, judge_id: int, body: JudgeChange) -> Judge:
    """Rename, archive or restore the judge."""
    judge = get_object_or_404(Judge, pk=judge_id)
    if body.name is not None:
        housekeeping.rename_judge(judge, body.name)
    if body.archived is not None:
        housekeeping.archive_judge(judge, body.archived)
    return judge


@router.delete("/judges/{judge_id}", auth=ADMINS, response={204: None})
def delete_judge(request: HttpRequest, judge_id: int) -> Status[None]:
    """Delete all of its versions. A judge with runs can only be archived."""
    housekeeping.delete_judge(get_object_or_404(Judge, pk=judge_id))
    return Status(204, None)


@router.get("/judges/{judge_id}/diff", auth=VIEWERS, response=DiffOut)
def diff_judge(request: HttpRequest, judge_id: int, against_id: int | None = None) -> Diff:
    """This version against another judge or version. Default: the one before it, or a draft's base."""
    old = None if against_id is None else get_object_or_404(Judge, pk=against_id)
    return diff_judges(get_object_or_404(Judge, pk=judge_id), old)


@router.post("/judges/{judge_id}/revert", auth=ADMINS, response=JudgeOut)
def revert_judge(request: HttpRequest, judge_id: int) -> Judge:
    """Make the newest version ask as this one did, and return it."""
    return versions.restore_version(get_object_or_404(Judge, pk=judge_id))


@router.post("/judges/{judge_id}/test", auth=ADMINS, response=TrialOut)
def test_judge(request: HttpRequest, judge_id: int) -> dict[str, object]:
    """Try one easy pair in both orders, and say what goes wrong."""
    trial = try_judge(get_object_or_404(Judge, pk=judge_id))
    replies = [each.response.text for each in trial.tries]
    return {"works": not trial.problem, "problem": trial.problem, "replies": replies, "notes": trial.notes}
