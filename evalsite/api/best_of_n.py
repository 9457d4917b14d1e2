"""Picking the best of a few candidates while an application waits."""

from typing import Any

from django.http import HttpRequest
from ninja import Field, Router, Schema
from ninja.errors import HttpError

from evalsite.api.auth import ADMINS
from evalsite.api.conventions import Body
from judging.answers.texts import Text
from judging.batches.lookups import find_judge
from judging.formats.readers.messages import read_text
from judging.kinds.values import RANKED_LETTERS
from judging.runs import best_of_n

router = Router(tags=["Live"])


class Turn(Body):
    role: str
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[dict[str, Any]] = []
    tool_call_id: str = ""
    name: str = ""


class PickIn(Body):
    judge: str
    prompt: str | list[Turn]
    candidates: list[str | list[Turn]] = Field(min_length=2, max_length=len(RANKED_LETTERS))
    models: list[str] = Field([], description="One for each candidate. The judge never sees them.")
    reference: str = ""
    context: list[str] = Field([], description="Passages that the judge and reviewers see with the prompt.")
    category: str = ""
    id: str = Field("", description="For the item that is stored. Default: a random one.")
    batch: str = Field("", description="The live batch that keeps the item. Default: live-JUDGE.")
    criterion: str = ""


class PickOut(Schema):
    best: int
    ranking: list[int] = Field(description="Indexes into the candidates, from 0, best first.")
    scores: list[float] | None = Field(description="Each candidate's mean score, in the order given.")
    stable: bool = Field(description="The same candidate won in every order.")
    id: str = Field(validation_alias="item.external_id")
    batch_id: int = Field(validation_alias="item.batch_id")
    simulated: bool = Field(validation_alias="run.judge.simulated")


@router.post("/pick", auth=ADMINS, response=PickOut)
def pick_best(request: HttpRequest, body: PickIn) -> best_of_n.Pick:
    """Show the judge every rotation of 2 to 8 candidates at once, and wait. 424 means that it gave no verdict."""
    pick = best_of_n.pick_best(
        find_judge(body.judge),
        _read_text(body.prompt),
        [_read_text(candidate) for candidate in body.candidates],
        models=body.models,
        batch_name=body.batch,
        criterion_name=body.criterion,
        item_id=body.id,
        category=body.category,
        reference=body.reference,
        context=body.context,
    )
    if pick.error:
        raise HttpError(424, pick.error)
    return pick


def _read_text(given: str | list[Turn]) -> Text:
    return given if isinstance(given, str) else read_text([turn.model_dump() for turn in given] or "")
