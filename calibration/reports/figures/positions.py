"""Whether the order in which answers are shown changes the verdict."""

from dataclasses import dataclass, field
from functools import partial
from statistics import fmean

import numpy as np

from calibration.reports.frames import Frame
from calibration.stats.arrays import Floats
from calibration.stats.estimates import Estimate, mean_rate
from calibration.stats.position import OrderEffect, order_effect, pick_shares, position_bias
from judging.kinds.orders import arrange, read_trail, uploaded_order
from judging.kinds.pair import PairSpec
from judging.kinds.values import CONFLICT, FAILED, LETTERS, is_letter
from judging.models import Run

_SCORED_CALLS = 20_000


@dataclass(frozen=True)
class Position:
    """One place in the order shown: its share of the picks, and the share that indifference would give it."""

    share: Estimate
    expected: float
    mean_score: float | None = None

    @property
    def bias(self) -> Estimate:
        """0 for indifference and 1 when every pick lands here; for a pair, the usual (first - second) / sum."""
        room = max(1 - self.expected, 1e-9)
        return Estimate(*((end - self.expected) / room for end in (self.share.value, self.share.low, self.share.high)))


@dataclass(frozen=True)
class Stability:
    items: int = 0  # that did not fail and could show an effect of order
    consistency: Estimate | None = None
    position_bias: Estimate | None = None
    order_effect: OrderEffect | None = None
    positions: list[Position] = field(default_factory=list)
    positions_p_value: float | None = None
    kept_in_order: int = 0  # questions whose options refer to each other

    @property
    def favourite(self) -> int:
        """The index of the position that is picked most beyond its due."""
        return max(range(len(self.positions)), key=lambda index: self.positions[index].bias.value)


def measure_stability(frame: Frame, run: Run) -> Stability:
    spec = run.criterion.spec
    if spec.exact_match:
        return _measure_letters(frame, run)
    frame = frame[~frame.outcomes.equals(FAILED)]
    # With one call an item, a good first answer cannot be told from a liking for the first place.
    if run.strategy == "single" or not len(frame):
        return Stability(len(frame))
    consistency = mean_rate(~(frame.flipped | frame.outcomes.equals(CONFLICT)), frame.prompts)
    if frame.sizes[0] == 1:
        return Stability(len(frame), consistency)
    picks = frame.trails.map(partial(_count_picks, width=spec.sizes[-1]))
    if spec.ranks:
        return _tabulate_positions(frame, picks, consistency, scores=_mean_scores(run))
    bias = position_bias(picks[:, 0], picks[:, 1], frame.prompts)
    return Stability(len(frame), consistency, bias, _measure_order_effect(frame))


def _count_picks(trail: str, width: int = len(LETTERS)) -> list[int]:
    picks = [0] * width
    for vote in read_trail(trail):
        if is_letter(vote.verdict):
            picks[vote.order.index(vote.verdict)] += 1
    return picks


def _measure_order_effect(frame: Frame) -> OrderEffect | None:
    def score(order: str, trail: str) -> float:
        scores = [PairSpec.scores[vote.verdict] for vote in read_trail(trail) if vote.order == order and vote.verdict]
        return fmean(scores) if scores else np.nan

    a_first, b_first = (frame.orient(frame.trails.map(partial(score, order))) for order in ("ab", "ba"))
    first, second = np.where(frame.mirrored, b_first, a_first), np.where(frame.mirrored, a_first, b_first)
    both = ~np.isnan(first + second)
    return order_effect(first[both], second[both], frame.prompts[both])


def _mean_scores(run: Run) -> list[float]:
    by_position: list[list[float]] = [[] for _ in LETTERS]
    calls = run.calls.filter(judge=run.judge, scores__isnull=False).values_list("order", "scores")
    for order, scores in calls.order_by("-pk")[:_SCORED_CALLS]:
        for position, score in enumerate(arrange(scores or [], order)):
            by_position[position].append(score)
    return [fmean(scores) for scores in by_position if scores]


def _measure_letters(frame: Frame, run: Run) -> Stability:
    def unmoved(trail: str) -> bool:
        return all(vote.order == uploaded_order(len(vote.order)) for vote in read_trail(trail))

    kept = frame.trails.map(unmoved, bool) & (run.strategy != "single")
    frame = frame[~kept & ~frame.outcomes.equals(FAILED)]
    if not len(frame):
        return Stability(kept_in_order=int(kept.sum()))
    picks = frame.trails.map(_count_picks)
    if run.strategy == "rotate":
        consistency = mean_rate(~frame.flipped, frame.prompts)
        return _tabulate_positions(frame, picks, consistency, kept_in_order=int(kept.sum()))
    return _tabulate_positions(frame, picks, None, _expect_picks(frame, picks), kept_in_order=int(kept.sum()))


def _expect_picks(frame: Frame, picks: Floats) -> Floats:
    """In one order the right answers need not sit evenly, so only a wrong pick can show a liking for a letter."""
    places = frame.trails.map(lambda trail: [read_trail(trail)[0].order.find(letter) for letter in LETTERS], np.intp)
    right = places[np.arange(len(frame)), frame.correct.map(LETTERS.index, np.intp)]
    columns = np.arange(len(LETTERS))
    wrong_options = (columns < frame.sizes[:, None]) & (columns != right[:, None])
    return np.where(frame.scores[:, None] == 1, picks, wrong_options / (frame.sizes[:, None] - 1))


def _tabulate_positions(
    frame: Frame,
    picks: Floats,
    consistency: Estimate | None,
    expected: Floats | None = None,
    *,
    scores: list[float] | None = None,
    kept_in_order: int = 0,
) -> Stability:
    width = int(frame.sizes.max())
    found = pick_shares(
        picks[:, :width], frame.sizes, frame.prompts, expected=None if expected is None else expected[:, :width]
    )
    if found is None:
        return Stability(len(frame), consistency, kept_in_order=kept_in_order)
    means: list[float | None] = [*(scores or []), *[None] * width]
    positions = [Position(*row) for row in zip(found.shares, found.expected, means, strict=False)]
    bias = max((position.bias for position in positions), key=lambda estimate: estimate.value)
    return Stability(len(frame), consistency, bias, None, positions, found.p_value, kept_in_order)
