"""Comparing a batch with a baseline: the difference, the gate, and labels for the changed prompts."""

from typing import Annotated

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Field, Query, Router, Schema, Status

from calibration.gate.drops import DropDecision, run_drop_gate
from calibration.versions import comparison_goals
from calibration.versions.json_summary import DropGoal, VersionSummary, summarise_drop_goal, summarise_versions
from calibration.versions.measuring import measure_difference
from evalsite.api.auth import ADMINS, VIEWERS
from evalsite.api.conventions import Body, JudgeName, describe_file, get_batch, get_judged_criterion
from judging.formats.writers import send_file
from reviews.offline.draws import MAX_DRAW
from reviews.versions import prompt_draws
from reviews.versions.sides import Sides, choose_sides

router = Router(tags=["Versions"])

_MAX_DROP = "The most that people's figure may have dropped, such as 0.05; on a scale, in its units."


class SidesIn(Schema):
    baseline_id: int | None = Field(
        None, description="The batch to compare with. Default: the one before in the series."
    )
    criterion: str = Field("", description="The criterion's name. Default: the batch's first that has been judged.")
    model: str = Field("", description="Compare this model's answers alone.")
    baseline_model: str = Field("", description="The model to compare with: in the baseline, or else in this batch.")

    def choose(self, batch_id: int) -> Sides:
        baseline = None if self.baseline_id is None else get_batch(self.baseline_id)
        return choose_sides(get_judged_criterion(batch_id, self.criterion), baseline, self.model, self.baseline_model)


class DropGoalIn(Body):
    max_drop: float = Field(description=_MAX_DROP)


class PromptDrawIn(Body):
    count: int = Field(ge=1, le=MAX_DRAW, description="Of prompts. Each has a row for each answer without a label.")
    sheet: bool = Field(False, description="A CSV sheet with tickets, which hides the versions too.")
    key: str = Field("", max_length=200, description="Any text. A request with the same key and count draws no more.")


@router.get("/batches/{batch_id}/compare", auth=VIEWERS, response=VersionSummary)
def compare(request: HttpRequest, batch_id: int, sides: Query[SidesIn], judge: JudgeName = "") -> VersionSummary:
    """What `evalsite compare --json` prints."""
    return summarise_versions(measure_difference(sides.choose(batch_id), judge))


@router.get("/batches/{batch_id}/compare/gate", auth=VIEWERS, response=DropDecision)
def gate_drop(
    request: HttpRequest,
    batch_id: int,
    max_drop: Annotated[float, Query(description=_MAX_DROP)],
    sides: Query[SidesIn],
    judge: JudgeName = "",
) -> DropDecision:
    """Is any drop from the baseline within the limit? Ask as often as you like. The status is 200 for any result."""
    return run_drop_gate(sides.choose(batch_id), max_drop, judge)


@router.post("/batches/{batch_id}/compare/goal", auth=ADMINS, response=DropGoal | None)
def set_drop_goal(request: HttpRequest, batch_id: int, body: DropGoalIn, sides: Query[SidesIn]) -> DropGoal | None:
    """A blind queue serves the changed prompts until the gate decides, and then stops."""
    comparison_goals.set_drop_goal(chosen := sides.choose(batch_id), body.max_drop)
    return summarise_drop_goal(measure_difference(chosen))


@router.delete("/batches/{batch_id}/compare/goal", auth=ADMINS, response={204: None})
def remove_drop_goal(request: HttpRequest, batch_id: int, sides: Query[SidesIn]) -> Status[None]:
    """Close that queue. Its labels stay."""
    comparison_goals.remove_comparison_goal(sides.choose(batch_id))
    return Status(204, None)


@router.post("/batches/{batch_id}/compare/draw", auth=ADMINS, openapi_extra=describe_file("jsonl", "csv"))
def draw_prompts(
    request: HttpRequest, batch_id: int, body: PromptDrawIn, sides: Query[SidesIn]
) -> StreamingHttpResponse:
    """Reserve the next changed prompts. Import their labels to either batch: each row goes to its own."""
    return send_draw(sides.choose(batch_id), sides.criterion, body)


def send_draw(chosen: prompt_draws.Compared, criterion: str, body: PromptDrawIn) -> StreamingHttpResponse:
    prompt_draws.check_way_back(chosen, criterion)
    comparison, number = prompt_draws.draw_offline(chosen, body.count, body.key)
    pieces = prompt_draws.write_prompts(comparison, number, sheet=body.sheet)
    return send_file(pieces, "drawn", "csv" if body.sheet else "jsonl")


@router.get("/batches/{batch_id}/compare/draws", auth=ADMINS, response=list[prompt_draws.PromptDraw])
def list_prompt_draws(request: HttpRequest, batch_id: int, sides: Query[SidesIn]) -> list[prompt_draws.PromptDraw]:
    """The draws that still have prompts reserved, newest first."""
    return prompt_draws.list_prompt_draws(sides.choose(batch_id).find_comparison())


@router.post("/batches/{batch_id}/compare/release", auth=ADMINS, response=list[prompt_draws.PromptDraw])
def release_prompts(
    request: HttpRequest, batch_id: int, sides: Query[SidesIn], number: int | None = None, count: int | None = None
) -> list[prompt_draws.PromptDraw]:
    """Give reserved prompts back: all, one draw's, or the last so many. It returns the draws that are still open."""
    prompt_draws.release_prompts(chosen := sides.choose(batch_id), number, count)
    return prompt_draws.list_prompt_draws(chosen.find_comparison())
