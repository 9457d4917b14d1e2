"""Starting, forecasting and controlling runs."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile
from ninja.pagination import paginate

from calibration.reports.figures.probes import ProbeResult, measure_probe
from evalsite.api.auth import ADMINS, VIEWERS
from evalsite.api.conventions import Body, CriterionName, Paging, get_batch, get_criterion
from judging.batches.tool_marks import read_verdict_file
from judging.formats.readers.sources import receive
from judging.models import Run
from judging.runs import control, recorded, starting
from judging.runs.cost_forecast import Forecast, forecast_run
from judging.runs.descriptions import list_common_errors
from judging.runs.progress import Progress, read_progress
from judging.runs.strategies import STRATEGIES
from judging.runs.strategies.probes import PROBE_SIZE
from judging.series.inheritance import draft_named_or_inherited, start_inherited_runs

router = Router(tags=["Runs"])


class RunIn(Body):
    judge: str | None = Field(None, description="A judge's name. Its newest version is used. Default: the series'.")
    strategy: Literal[*STRATEGIES] | None = None  # type: ignore[valid-type]
    rounds: int | None = None
    panel: list[str] = Field([], max_length=starting.MAX_PANEL, description="The other members' names.")
    recuse: bool = Field(False, alias="sit_out", description="A panel's members skip their own family's answers.")
    second_judge: str | None = None
    conflicts_as_ties: bool = False
    context_columns: list[str] = Field(
        [], alias="context", max_length=100, description="Extra columns that only the judge sees."
    )
    category: str | None = None
    where: list[str] = Field([], max_length=100, description="COLUMN=VALUE conditions on the items.")
    sample: int | None = Field(None, description=f"Default: all items, but {PROBE_SIZE} for pad and format.")
    seed: int | None = None
    pilot: int | None = Field(None, description="Pause after this many items.")
    spending_cap: float | None = None


class FailureOut(Schema):
    message: str
    items: int


class RunOut(Schema):
    id: int
    batch_id: int = Field(validation_alias="criterion.batch_id")
    criterion: str = Field(validation_alias="criterion.name")
    judge: str = Field(validation_alias="judge.name")
    judge_version: int = Field(validation_alias="judge.version")
    simulated: bool = Field(validation_alias="judge.simulated")
    strategy: str
    state: Run.State
    spending_cap: float | None
    progress: Progress
    errors: list[FailureOut] = Field(description="The commonest causes among the newest failed items.")
    probe: ProbeResult | None = Field(description="What the run shows, if it is a probe.")
    median_length: int | None = Field(description="The ideal length of a length penalty that names none.")
    created_at: datetime
    finished_at: datetime | None

    @staticmethod
    def resolve_progress(run: Run) -> Progress:
        return read_progress(run)

    @staticmethod
    def resolve_probe(run: Run) -> ProbeResult | None:
        return measure_probe(run) if run.is_probe else None

    @staticmethod
    def resolve_errors(run: Run) -> list[dict[str, object]]:
        return [{"message": message, "items": items} for message, items in list_common_errors(run)]


class RecordedRunOut(RunOut):
    skipped: int = Field(description="How many of the file's rows were left out.")
    notes: list[str] = Field(description="Which rows and why, and anything else to know about the file.")


@dataclass(frozen=True)
class ForecastOut(Forecast):
    warnings: list[str]


@router.get("/batches/{batch_id}/runs", auth=VIEWERS, response=list[RunOut])
@paginate(Paging)
def list_runs(request: HttpRequest, batch_id: int) -> QuerySet[Run]:
    """On every criterion, newest first."""
    return starting.visible_runs().filter(criterion__batch=get_batch(batch_id))


@router.post("/batches/{batch_id}/runs", auth=ADMINS, response={200: RunOut, 201: RunOut})
def start_run(request: HttpRequest, batch_id: int, body: RunIn, criterion: CriterionName = "") -> Status[Run]:
    """Start judging and return at once. Asking again gives the same run with 200, and resumes it if it is paused."""
    draft = draft_named_or_inherited(get_criterion(batch_id, criterion), **body.model_dump())
    run, started = starting.start_or_resume(draft)
    return Status(201 if started else 200, run)


@router.post("/batches/{batch_id}/series-runs", auth=ADMINS, response=list[RunOut])
def start_series_runs(request: HttpRequest, batch_id: int, spending_cap: float | None = None) -> list[Run]:
    """Judge each criterion as the series' last version was judged. The cap is each run's. Asking again starts none."""
    return start_inherited_runs(get_batch(batch_id), spending_cap)


@router.post("/batches/{batch_id}/forecast", auth=ADMINS, response=ForecastOut)
def forecast(request: HttpRequest, batch_id: int, body: RunIn, criterion: CriterionName = "") -> dict[str, object]:
    """The calls, tokens and cost that starting this run would take. Nothing is called."""
    draft = draft_named_or_inherited(get_criterion(batch_id, criterion), **body.model_dump())
    same = starting.find_same_run(draft)
    return asdict(forecast_run(starting.Draft.of(same) if same else draft)) | {
        "warnings": starting.list_warnings(draft)
    }


@router.post("/batches/{batch_id}/verdicts", auth=ADMINS, response=RecordedRunOut)
def record_verdicts(
    request: HttpRequest,
    batch_id: int,
    file: File[UploadedFile],
    judge: Form[str],
    encoding: Form[str] = "",
    column: Form[str] = "",
    criterion: CriterionName = "",
) -> Run:
    """Store verdicts that were given elsewhere as a finished run. The judge is created.

    In another tool's file, `column` names the scorer, metric or assertion to read.
    """
    found = get_criterion(batch_id, criterion)
    with receive(file, encoding) as source:
        rows = read_verdict_file(found, source, column)
        run = recorded.record_verdicts(found, judge, rows, rows.skips)
    vars(run).update(skipped=rows.skips.count, notes=rows.notes)  # They describe this file, and are not stored.
    return run


@router.get("/runs/{run_id}", auth=VIEWERS, response=RunOut)
def read_run(request: HttpRequest, run_id: int) -> Run:
    return _get_run(run_id)


@router.post("/runs/{run_id}/pause", auth=ADMINS, response=RunOut)
def pause_run(request: HttpRequest, run_id: int) -> Run:
    control.pause_run(run := _get_run(run_id))
    return run


@router.post("/runs/{run_id}/resume", auth=ADMINS, response=RunOut)
def resume_run(request: HttpRequest, run_id: int, spending_cap: float | None = None) -> Run:
    """Carry on, past the pilot if that is done, and under a new cap if one is given."""
    control.resume_run(run := _get_run(run_id), spending_cap)
    return run


@router.post("/runs/{run_id}/cap", auth=ADMINS, response=RunOut)
def set_cap(request: HttpRequest, run_id: int, spending_cap: float) -> Run:
    """Change the spending cap. A paused run stays paused."""
    control.set_cap(run := _get_run(run_id), spending_cap)
    return run


@router.delete("/runs/{run_id}/cap", auth=ADMINS, response=RunOut)
def remove_cap(request: HttpRequest, run_id: int) -> Run:
    control.set_cap(run := _get_run(run_id), None)
    return run


@router.post("/runs/{run_id}/cancel", auth=ADMINS, response=RunOut)
def cancel_run(request: HttpRequest, run_id: int) -> Run:
    """End the run for good. It keeps the outcomes that it has."""
    control.cancel_run(run := _get_run(run_id))
    return run


@router.post("/runs/{run_id}/retry", auth=ADMINS, response=RunOut)
def retry_run(request: HttpRequest, run_id: int) -> Run:
    """Make the failed calls again."""
    control.retry_failed(run := _get_run(run_id))
    return run


def _get_run(run_id: int) -> Run:
    return get_object_or_404(starting.visible_runs(), pk=run_id)
