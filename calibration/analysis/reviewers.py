"""How far people agree with each other and with the judge, and how each of them works."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from calibration.reports.frames import HEAD
from calibration.stats.agreement import krippendorff_alpha, ordinal_alpha, rater_agreement
from calibration.stats.estimates import Estimate, mean_rate, wilson
from judging.batches.lookups import in_pieces
from judging.kinds.values import UNSURE, is_letter
from judging.models import Criterion, Run
from reviews.models import Label

_LEAST_FOR_A_LEAN = 30
_ALPHAS: dict[str, Callable[[list[int], list[str]], float | None]] = {"rate": krippendorff_alpha, "mean": ordinal_alpha}


@dataclass(frozen=True)
class Reviewer:
    name: str
    count: int
    unsure: int
    simulated: bool
    seconds: float | None  # the median per label from the queue
    agreement: Estimate | None  # with the others who voted on the same items
    left_share: Estimate | None  # of their choices between two sides whose order is known
    leans: bool  # toward one side, beyond chance


@dataclass(frozen=True)
class Team:
    """The three agreement figures are over the `shared` items, each of which has two or more definite votes."""

    reviewers: list[Reviewer]
    shared: int
    alpha: float | None
    people: Estimate | None
    judge: Estimate | None
    partial: bool  # all but the counts come from a random part of the labelled items

    @property
    def knows_sides(self) -> bool:
        return any(reviewer.left_share for reviewer in self.reviewers)


class _Vote(NamedTuple):
    item: int
    prompt: int
    reviewer: str
    value: str
    order: str
    seconds: float | None


def assess_team(criterion: Criterion, run: Run | None) -> Team:
    standing = Label.objects.filter(entry__sample__criterion=criterion, entry__labelled=True, standing=True)
    standing = standing.exclude(source=Label.Source.RULING)
    keys = standing.values_list("entry__key", flat=True).order_by("entry__key").distinct()
    beyond = list(keys[HEAD : HEAD + 1])
    votes = _read_votes(standing.filter(entry__key__lt=beyond[0]) if beyond else standing)

    by_item: dict[int, list[_Vote]] = defaultdict(list)
    by_reviewer: dict[str, list[_Vote]] = defaultdict(list)
    for vote in votes:
        by_reviewer[vote.reviewer].append(vote)
        if vote.value != UNSURE:
            by_item[vote.item].append(vote)
    shared = {item: ballot for item, ballot in by_item.items() if len(ballot) > 1}
    ratings = [vote for ballot in shared.values() for vote in ballot]
    items, values = [vote.item for vote in ratings], [vote.value for vote in ratings]

    counts = standing.values_list("reviewer").annotate(
        count=Count("pk"), unsure=Count("pk", filter=Q(value=UNSURE)), made_up=Count("pk", filter=Q(simulated=True))
    )
    return Team(
        reviewers=[
            _assess_reviewer(name, count, unsure, bool(simulated), by_reviewer[name], shared)
            for name, count, unsure, simulated in counts.order_by("-count", "reviewer")
        ],
        shared=len(shared),
        alpha=_ALPHAS[criterion.spec.figure](items, values) if shared else None,
        people=rater_agreement(items, values, [vote.prompt for vote in ratings]) if shared else None,
        judge=_agree_with_judge(run, shared) if run else None,
        partial=bool(beyond),
    )


def _read_votes(labels: QuerySet[Label]) -> list[_Vote]:
    columns = ("entry__item", "entry__item__prompt_key", "reviewer", "value", "order", "seconds")
    return [_Vote(*row) for row in labels.values_list(*columns)]


def _average(scores: Iterable[tuple[float, int]]) -> Estimate | None:
    """The mean of scores, each given with its prompt."""
    rows = list(scores)
    return mean_rate([score for score, _prompt in rows], [prompt for _score, prompt in rows]) if rows else None


def _agree_with_judge(run: Run, shared: dict[int, list[_Vote]]) -> Estimate | None:
    """The chance that a person's vote is the judge's outcome. A conflict or a failure agrees with nobody."""
    return _average(
        (fmean(run.criterion.spec.backs(vote.value, outcome) for vote in shared[item]), shared[item][0].prompt)
        for piece in in_pieces(list(shared))
        for item, outcome in run.outcomes.filter(item__in=piece).values_list("item", "value")
    )


def _assess_reviewer(
    name: str,
    count: int,
    unsure: int,
    simulated: bool,
    own: Sequence[_Vote],
    shared: dict[int, list[_Vote]],
) -> Reviewer:
    times = [vote.seconds for vote in own if vote.seconds is not None]
    agreement = _average(
        (fmean(other.value == vote.value for other in shared[vote.item] if other is not vote), vote.prompt)
        for vote in own
        if vote.item in shared and vote.value != UNSURE
    )
    sided = [vote.value == vote.order[0] for vote in own if len(vote.order) == 2 and is_letter(vote.value)]
    left = wilson(sum(sided), len(sided))
    leans = left is not None and len(sided) >= _LEAST_FOR_A_LEAN and not left.low <= 0.5 <= left.high
    return Reviewer(name, count, unsure, simulated, median(times) if times else None, agreement, left, leans)
