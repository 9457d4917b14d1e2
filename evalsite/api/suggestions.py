"""Having a writer model propose a better prompt for a judge."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Status

from calibration.suggestions import steering
from calibration.suggestions.budgets import DEFAULT_CALLS
from calibration.suggestions.standing import Standing, visible_suggestions
from calibration.suggestions.summaries import SuggestionSummary, summarise_suggestion
from evalsite.api.auth import ADMINS, VIEWERS
from evalsite.api.conventions import Body, JudgedName, get_judged_criterion
from judging.batches.lookups import find_judge, find_run

router = Router(tags=["Suggestions"])


class SuggestionIn(Body):
    judge: str = Field(description="The name of a judge that has judged the batch.")
    writer: str = Field(description="The name of the judge whose server and model write the prompts.")
    name: str = Field(description="For the new judge.")
    calls: int | None = Field(None, description=f"At most, for writing and trying. Default: {DEFAULT_CALLS}.")
    spending_cap: float | None = None


@router.post("/batches/{batch_id}/suggestions", auth=ADMINS, response={200: SuggestionSummary, 201: SuggestionSummary})
def start_suggestion(
    request: HttpRequest, batch_id: int, body: SuggestionIn, criterion: JudgedName = ""
) -> Status[SuggestionSummary]:
    """Start and return at once. Asking again gives the same suggestion with 200, and resumes it if it has stopped."""
    base = find_run(get_judged_criterion(batch_id, criterion), find_judge(body.judge).name)
    assert base
    writer = find_judge(body.writer)
    suggestion, started = steering.start_suggestion(base, writer, body.name, body.calls, body.spending_cap)
    return Status(201 if started else 200, summarise_suggestion(Standing(suggestion)))


@router.get("/suggestions/{suggestion_id}", auth=VIEWERS, response=SuggestionSummary)
def read_suggestion(request: HttpRequest, suggestion_id: int) -> SuggestionSummary:
    """Poll this until `state` is not `running`. Its figures are on the labels that the prompts were written from."""
    return summarise_suggestion(Standing(get_object_or_404(visible_suggestions(), pk=suggestion_id)))


@router.post("/suggestions/{suggestion_id}/stop", auth=ADMINS, response=SuggestionSummary)
def stop_suggestion(request: HttpRequest, suggestion_id: int) -> SuggestionSummary:
    """The best proposal so far becomes the new judge's newest version."""
    steering.stop_suggestion(suggestion := get_object_or_404(visible_suggestions(), pk=suggestion_id))
    return summarise_suggestion(Standing(suggestion))
