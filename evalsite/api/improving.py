"""Improving a judge: the workbench, and the proof that a new judge is better."""

from typing import Annotated

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Field, Query, Router, Schema, Status

from calibration.proofs.adoption import adopt_winner
from calibration.proofs.explanations import ProofSummary, summarise_proof
from calibration.proofs.gains import measure_gain
from calibration.versions.comparison_goals import remove_comparison_goal, set_proof_goal
from calibration.workbench.bench import BenchSummary, find_base, find_draft, open_bench, summarise_bench
from calibration.workbench.cases import doubt_case
from calibration.workbench.trials import try_prompt
from evalsite.accounts.visitors import current_user
from evalsite.api.auth import ADMINS, VIEWERS
from evalsite.api.conventions import Body, JudgedName, describe_file, get_judged_criterion
from evalsite.api.runs import RunOut
from evalsite.api.versions import PromptDrawIn, send_draw
from judging.models import Run
from reviews.versions import prompt_draws
from reviews.versions.rivals import Rivals, choose_rivals

router = Router(tags=["Improving a judge"])

BaseName = Annotated[str, Query(description="The judge to improve on. Default: the draft's base, or the one shown.")]


class PromptIn(Body):
    name: str = Field(max_length=200, description="The draft to save it as: a new judge, or its next version.")
    prompt: str
    spending_cap: float | None = None


class DoubtIn(Body):
    id: str = Field(description="The item's id in the upload.")


class RivalsIn(Schema):
    baseline_judge: str = Field(description='The old judge\'s name. "NAME v2" names a version.')
    judge: str = Field("", description="The new judge's. Default: the one that the batch's page shows.")
    criterion: str = Field("", description="The criterion's name. Default: the batch's first that has been judged.")

    def choose(self, batch_id: int) -> Rivals:
        return choose_rivals(get_judged_criterion(batch_id, self.criterion), self.judge, self.baseline_judge)


class AdoptionOut(Schema):
    series: str
    judge: str
    judge_version: int


@router.get("/batches/{batch_id}/workbench", auth=VIEWERS, response=BenchSummary)
def read_workbench(
    request: HttpRequest,
    batch_id: int,
    criterion: JudgedName = "",
    judge: BaseName = "",
    name: Annotated[str, Query(description="A draft, whose last trial is added.")] = "",
) -> BenchSummary:
    """What `evalsite workbench --json` prints. It has no label that is held out."""
    base = find_base(get_judged_criterion(batch_id, criterion), judge, name)
    return summarise_bench(open_bench(base, find_draft(base, name) if name else None))


@router.post("/batches/{batch_id}/workbench/trials", auth=ADMINS, response=RunOut)
def start_trial(
    request: HttpRequest, batch_id: int, body: PromptIn, criterion: JudgedName = "", judge: BaseName = ""
) -> Run:
    """Save the prompt as a draft, start its run on the open labels, and return at once. A repeat starts nothing."""
    return try_prompt(find_base(get_judged_criterion(batch_id, criterion), judge, body.name), **body.model_dump())


@router.post("/batches/{batch_id}/workbench/second-opinions", auth=ADMINS, response={204: None})
def ask_second_opinion(
    request: HttpRequest, batch_id: int, body: DoubtIn, criterion: JudgedName = "", judge: BaseName = ""
) -> Status[None]:
    """Another reviewer labels the item blind. What they say shows in the workbench, and enters no figure."""
    base = find_base(get_judged_criterion(batch_id, criterion), judge)
    doubt_case(base, body.id, current_user(request).get_username())
    return Status(204, None)


@router.get("/batches/{batch_id}/proof", auth=VIEWERS, response=ProofSummary)
def read_proof(request: HttpRequest, batch_id: int, rivals: Query[RivalsIn]) -> ProofSummary:
    """What `evalsite compare --baseline-judge OLD --json` prints. Ask as often as you like."""
    return summarise_proof(measure_gain(rivals.choose(batch_id)))


@router.post("/batches/{batch_id}/proof/goal", auth=ADMINS, response=ProofSummary)
def open_proof_queue(request: HttpRequest, batch_id: int, rivals: Query[RivalsIn]) -> ProofSummary:
    """A blind queue serves the items on which the two differ until it is known which is better."""
    set_proof_goal(chosen := rivals.choose(batch_id))
    return summarise_proof(measure_gain(chosen))


@router.delete("/batches/{batch_id}/proof/goal", auth=ADMINS, response={204: None})
def close_proof_queue(request: HttpRequest, batch_id: int, rivals: Query[RivalsIn]) -> Status[None]:
    """Its labels stay."""
    remove_comparison_goal(rivals.choose(batch_id))
    return Status(204, None)


@router.post("/batches/{batch_id}/proof/draw", auth=ADMINS, openapi_extra=describe_file("jsonl", "csv"))
def draw_for_proof(
    request: HttpRequest, batch_id: int, body: PromptDrawIn, rivals: Query[RivalsIn]
) -> StreamingHttpResponse:
    """Reserve the next items on which the two differ. Import their labels to the batch as usual."""
    return send_draw(rivals.choose(batch_id), rivals.criterion, body)


@router.get("/batches/{batch_id}/proof/draws", auth=ADMINS, response=list[prompt_draws.PromptDraw])
def list_proof_draws(request: HttpRequest, batch_id: int, rivals: Query[RivalsIn]) -> list[prompt_draws.PromptDraw]:
    """The draws that still have items reserved, newest first."""
    return prompt_draws.list_prompt_draws(rivals.choose(batch_id).find_comparison())


@router.post("/batches/{batch_id}/proof/release", auth=ADMINS, response=list[prompt_draws.PromptDraw])
def release_proof_items(
    request: HttpRequest, batch_id: int, rivals: Query[RivalsIn], number: int | None = None, count: int | None = None
) -> list[prompt_draws.PromptDraw]:
    """Give reserved items back: all, one draw's, or the last so many. It returns the draws that are still open."""
    prompt_draws.release_prompts(chosen := rivals.choose(batch_id), number, count)
    return prompt_draws.list_prompt_draws(chosen.find_comparison())


@router.post("/batches/{batch_id}/proof/adopt", auth=ADMINS, response=AdoptionOut)
def adopt_better_judge(request: HttpRequest, batch_id: int, rivals: Query[RivalsIn]) -> dict[str, object]:
    """Make the better of the two the judge of the batch's series. It is refused while that is not known."""
    series = adopt_winner(measure_gain(rivals.choose(batch_id)))
    assert series.judge
    return {"series": series.name, "judge": series.judge.name, "judge_version": series.judge.version}
