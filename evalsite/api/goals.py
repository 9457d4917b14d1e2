"""A criterion's goal."""

from django.http import HttpRequest
from ninja import Field, Router, Status

from calibration.goals import settling
from calibration.goals.sentences import GoalSummary, summarise_goal
from evalsite.api.auth import ADMINS, VIEWERS
from evalsite.api.conventions import Body, JudgedName, get_judged_criterion
from judging.models import Criterion

router = Router(tags=["Goals"])


class GoalIn(Body):
    min_rate: float | None = Field(None, description="Label until the gate passes or fails at this bar.")
    min_score: float | None = Field(None, description="The same, for a criterion with a scale.")
    half_width: float | None = Field(
        None, description="Or until the rate is known to this, such as 0.05; on a scale, in its units."
    )
    model: str = Field("", description="Whose rate it is about. Default: the batch's subject.")


@router.get("/batches/{batch_id}/goal", auth=VIEWERS, response=GoalSummary | None)
def read_goal(request: HttpRequest, batch_id: int, criterion: JudgedName = "") -> GoalSummary | None:
    """How the goal stood when it was last checked, or null if there is none."""
    return _summarise(get_judged_criterion(batch_id, criterion))


@router.post("/batches/{batch_id}/goal", auth=ADMINS, response=GoalSummary | None)
def set_goal(request: HttpRequest, batch_id: int, body: GoalIn, criterion: JudgedName = "") -> GoalSummary | None:
    """The queue serves items until the goal is settled, and then stops."""
    found = get_judged_criterion(batch_id, criterion)
    settling.set_goal(found, **body.model_dump())
    return _summarise(found)


@router.delete("/batches/{batch_id}/goal", auth=ADMINS, response={204: None})
def remove_goal(request: HttpRequest, batch_id: int, criterion: JudgedName = "") -> Status[None]:
    """The queue goes back to its audit."""
    settling.remove_goal(get_judged_criterion(batch_id, criterion))
    return Status(204, None)


def _summarise(criterion: Criterion) -> GoalSummary | None:
    return summarise_goal(goal) if (goal := settling.find_goal(criterion)) else None
