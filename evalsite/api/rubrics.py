"""Keeping rubrics, and applying one to a batch."""

from dataclasses import asdict
from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate

from evalsite.api.auth import ADMINS, VIEWERS
from evalsite.api.conventions import Body, Paging, get_batch
from evalsite.api.criteria import CriterionIn, CriterionOut, DefinitionOut
from evalsite.api.runs import ForecastOut, RunIn, RunOut
from judging.errors import InputError
from judging.rubrics import applying, library
from judging.rubrics.contents import Contents, copy_criteria, read_contents
from judging.rubrics.joint_runs import JointDraft, draft_rubric, start_rubric
from judging.rubrics.rubric_files import MEDIA_TYPE, read_rubric, send_rubric

router = Router(tags=["Rubrics"])

_Replace = Annotated[bool, Query(description="Overwrite a rubric of the same name.")]


class RubricName(Body):
    name: str
    description: str = ""


class RubricIn(RubricName):
    criteria: list[CriterionIn]

    def read(self) -> Contents:
        criteria = [each.model_dump() | {"scale": str(each.scale or "")} for each in self.criteria]
        return read_contents(self.model_dump() | {"criteria": criteria})


class RubricOut(Schema):
    id: str
    name: str
    description: str
    starter: bool = Field(description="It comes with Evalsite, and cannot be changed or deleted.")
    criteria: list[DefinitionOut]


class RubricRunsIn(RunIn):
    judge: str = Field(description="A judge's name. Its newest version is used.")
    """The fields of a run hold for every criterion's run."""

    rubric: str = Field(description="A rubric's name.")
    spending_cap: float | None = Field(None, description="On what all of the runs spend together.")


class ApplicationIn(RubricRunsIn):
    judge: str | None = Field(None, description="A judge's name. Without it, no run starts.")  # type: ignore[assignment]


class ApplicationOut(Schema):
    criteria: list[CriterionOut]
    notes: list[str]
    runs: list[RunOut]
    forecast: ForecastOut | None = Field(description="Of all that the runs had left to do.")


@router.get("/rubrics", auth=VIEWERS, response=list[RubricOut])
@paginate(Paging)
def list_rubrics(
    request: HttpRequest, name: Annotated[str | None, Query(description="Only the rubric of this name.")] = None
) -> list[Contents]:
    """The saved ones by name, and then the starters."""
    return [rubric for rubric in library.list_rubrics() if name in (None, rubric.name)]


@router.post("/rubrics", auth=ADMINS, response=RubricOut)
def save_rubric(request: HttpRequest, body: RubricIn, replace: _Replace = False) -> Contents:
    return library.save_rubric(body.read(), replace)


@router.post("/rubric-files", auth=ADMINS, response=RubricOut)
def import_rubric(
    request: HttpRequest, file: File[UploadedFile], name: Form[str] = "", replace: _Replace = False
) -> Contents:
    """Save the rubric that a TOML file holds, under `name` if that is given."""
    return library.save_rubric(read_rubric(file, name), replace)


@router.get("/rubrics/{rubric_id}", auth=VIEWERS, response=RubricOut)
def show_rubric(request: HttpRequest, rubric_id: str) -> Contents:
    return library.get_rubric(rubric_id)


@router.put("/rubrics/{rubric_id}", auth=ADMINS, response=RubricOut)
def change_rubric(request: HttpRequest, rubric_id: str, body: RubricIn) -> Contents:
    """Replace its name, description and criteria. No batch changes."""
    return library.change_rubric(library.get_rubric(rubric_id), body.read())


@router.delete("/rubrics/{rubric_id}", auth=ADMINS, response={204: None})
def delete_rubric(request: HttpRequest, rubric_id: str) -> Status[None]:
    """Batches keep the criteria that they got from it."""
    library.delete_rubric(library.get_rubric(rubric_id))
    return Status(204, None)


@router.get(
    "/rubrics/{rubric_id}/file",
    auth=VIEWERS,
    openapi_extra={"responses": {200: {"description": "A file", "content": {MEDIA_TYPE: {}}}}},
)
def export_rubric(request: HttpRequest, rubric_id: str) -> HttpResponse:
    """The rubric as a TOML file."""
    return send_rubric(library.get_rubric(rubric_id))


@router.post("/batches/{batch_id}/rubric", auth=ADMINS, response={200: ApplicationOut, 201: ApplicationOut})
def apply_rubric(request: HttpRequest, batch_id: int, body: ApplicationIn) -> Status[dict[str, Any]]:
    """Give the batch the rubric's criteria, and with `judge` start a run for each: 201 if any run is new.

    Asking again gives the same criteria and runs, and resumes those that are paused.
    """
    if body.judge is None:
        if body.model_dump(exclude_defaults=True).keys() != {"rubric"}:
            raise InputError(_("Only the rubric can be given without a judge. Name a judge, or leave out the rest."))
        application = applying.apply_rubric(library.find_rubric(body.rubric), get_batch(batch_id))
        return Status(200, vars(application) | {"runs": [], "forecast": None})
    start = start_rubric(joint := _draft(batch_id, body))
    answer = vars(start.application) | {"runs": start.runs, "forecast": _write_forecast(joint)}
    return Status(201 if start.started else 200, answer)


@router.post("/batches/{batch_id}/rubric/forecast", auth=ADMINS, response=ForecastOut)
def forecast_rubric(request: HttpRequest, batch_id: int, body: RubricRunsIn) -> dict[str, Any]:
    """The calls, tokens and cost of judging all of the rubric's criteria. Nothing is stored or called."""
    return _write_forecast(_draft(batch_id, body))


@router.post("/batches/{batch_id}/rubric/save", auth=ADMINS, response=RubricOut)
def save_criteria(request: HttpRequest, batch_id: int, body: RubricName, replace: _Replace = False) -> Contents:
    """Save the batch's criteria, but for archived ones, as a rubric."""
    return library.save_rubric(copy_criteria(get_batch(batch_id), body.name, body.description), replace)


def _draft(batch_id: int, body: RubricRunsIn) -> JointDraft:
    return draft_rubric(library.find_rubric(body.rubric), get_batch(batch_id), **body.model_dump(exclude={"rubric"}))


def _write_forecast(joint: JointDraft) -> dict[str, Any]:
    return asdict(joint.forecast) | {"warnings": joint.warnings}
