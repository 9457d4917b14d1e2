"""Reports, the gate, borrowing and exports."""

from typing import Annotated

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Field, Query, Router
from ninja.pagination import paginate

from calibration.exports.files import Content, Format, open_export
from calibration.exports.preferences import choose_preferences
from calibration.exports.quality import Quality, measure_quality
from calibration.gate.decision import Decision, run_gate
from calibration.reports.borrowing import borrow_calibration
from calibration.results.assessment import assess, assess_criteria, assess_judge
from calibration.results.overview import StandingSummary, list_standings, summarise_standings
from calibration.results.summary import Summary, summarise
from evalsite.api.auth import ADMINS, VIEWERS
from evalsite.api.conventions import Body, JudgedName, JudgeName, Paging, describe_file, get_batch, get_judged_criterion
from judging.batches.lookups import find_run
from judging.formats.writers import MEDIA_TYPES

router = Router(tags=["Results"])


class BorrowIn(Body):
    lender_id: int = Field(description="The labelled batch.")
    category: str = Field("", description="Borrow from only this category of it.")


@router.get("/status", auth=VIEWERS, response=list[StandingSummary])
@paginate(Paging)
def read_overview(request: HttpRequest, search: str = "", archived: bool = False) -> list[StandingSummary]:
    """The dashboard: a row for each criterion, with those that need attention first."""
    return summarise_standings(list_standings(search, archived))


@router.get("/batches/{batch_id}/report", auth=VIEWERS, response=Summary)
def report(request: HttpRequest, batch_id: int, criterion: JudgedName = "", judge: JudgeName = "") -> Summary:
    """What `evalsite report --json` prints."""
    return summarise(assess_judge(get_judged_criterion(batch_id, criterion), judge, wait=True))


@router.get("/batches/{batch_id}/reports", auth=VIEWERS, response=list[Summary])
def reports(request: HttpRequest, batch_id: int, judge: JudgeName = "") -> list[Summary]:
    """The report on each current criterion."""
    return list(map(summarise, assess_criteria(get_batch(batch_id), judge, wait=True)))


@router.get("/batches/{batch_id}/gate", auth=VIEWERS, response=Decision)
def gate(
    request: HttpRequest,
    batch_id: int,
    min_rate: Annotated[float | None, Query(ge=0, le=1)] = None,
    min_score: Annotated[float | None, Query(description="In place of min_rate, on a scale.")] = None,
    criterion: JudgedName = "",
    judge: JudgeName = "",
    model: Annotated[str, Query(description="The model whose rate is tested. Default: the batch's subject.")] = "",
) -> Decision:
    """Is people's rate above the bar? Ask as often as you like. The status is 200 whatever the result."""
    return run_gate(get_judged_criterion(batch_id, criterion), min_rate, min_score=min_score, judge=judge, model=model)


@router.post("/batches/{batch_id}/borrow", auth=ADMINS, response=Summary)
def borrow(
    request: HttpRequest, batch_id: int, body: BorrowIn, criterion: JudgedName = "", judge: JudgeName = ""
) -> Summary:
    """Correct this batch with another's q1 and q0 until a spot check tests them, and return its report."""
    found = get_judged_criterion(batch_id, criterion)
    run = find_run(found, judge)
    borrow_calibration(run, get_batch(body.lender_id), body.category)
    return summarise(assess(found, run, wait=True))


@router.get("/batches/{batch_id}/export", auth=VIEWERS, openapi_extra=describe_file(*MEDIA_TYPES))
def export(
    request: HttpRequest,
    batch_id: int,
    content: Content = "results",
    format: Format | None = None,
    criterion: JudgedName = "",
    judge: JudgeName = "",
) -> StreamingHttpResponse:
    """Stream a file. The format defaults to jsonl, and for the report to html."""
    found = get_judged_criterion(batch_id, criterion)
    return open_export(found, find_run(found, judge), content, format).send()


@router.get("/batches/{batch_id}/preference-quality", auth=VIEWERS, response=Quality)
def preference_quality(
    request: HttpRequest, batch_id: int, criterion: JudgedName = "", judge: JudgeName = ""
) -> Quality:
    """The size and estimated error rate of the preference set that `export` would write."""
    found = get_judged_criterion(batch_id, criterion)
    return measure_quality(choose_preferences(found, find_run(found, judge)))
