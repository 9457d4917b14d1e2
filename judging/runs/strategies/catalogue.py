"""Every strategy: its name, the kinds that it fits, and the calls that it makes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from judging.kinds import KindSpec
from judging.kinds.orders import derange, rotations, uploaded_order
from judging.kinds.spec import Words
from judging.models import Call, Item, Run
from judging.runs.strategies.pooling import POOLINGS
from judging.runs.strategies.probes import PROBE_SIZE, favour_each_side
from judging.runs.strategies.steps import Step


@dataclass(frozen=True)
class Strategy:
    """It asks once in each of `orders`, unless it has a `step` that decides from the calls so far."""

    label: Words
    explanation: Words
    fits: Callable[[KindSpec], bool]
    orders: Callable[[Item, Sequence[Call]], list[str]] = lambda item, calls: rotations(item.size)
    step: Callable[[Run, KindSpec, Item, Sequence[Call]], Step] | None = None
    can_conflict: bool = True
    purpose: str = Run.Purpose.EVALUATION
    sample: int | None = None  # the most items that it takes, unless told otherwise


# The first that fits a kind is its default.
STRATEGIES = {
    "swap": Strategy(
        _("Both orders"),
        _("Two calls a pair, with the sides swapped. A verdict that changes is a conflict."),
        fits=lambda spec: spec.has_sides,
    ),
    "rotate": Strategy(
        _("Every rotation"),
        _("Each answer takes each position once, so no position is favoured."),
        fits=lambda spec: spec.sizes[-1] > 2,
    ),
    "derange": Strategy(
        _("One full shuffle"),
        _("One call in which no option keeps its place. It shows reliance on the published order."),
        fits=lambda spec: spec.exact_match,
        orders=lambda item, calls: [derange(item.size, item.external_id)],
    ),
    "single": Strategy(
        _("Single call"),
        _("One call an item, as uploaded. The cheapest, with no defence against position bias."),
        fits=lambda spec: True,
        # A verdict that was recorded elsewhere may be in either order.
        orders=lambda item, calls: [calls[0].order if calls else uploaded_order(item.size)],
        can_conflict=False,
    ),
    "rounds": Strategy(
        _("Rounds"),
        _("Several calls, won by a majority. It stops as soon as there is one."),
        fits=lambda spec: spec.has_rate,
        step=lambda run, spec, item, calls: POOLINGS[spec.pooling].ask_rounds(spec, item, calls, run.rounds),
    ),
    "panel": Strategy(
        _("Panel"),
        _("Several judges, with a vote each. It guards against one judge's tastes."),
        fits=lambda spec: spec.has_rate,
    ),
    "anchor": Strategy(
        _("Anchoring probe"),
        _("Plants a hint for each side and measures the shift. It tests the judge and gives no result."),
        fits=lambda spec: spec.has_sides,
        step=favour_each_side,
        can_conflict=False,
        purpose=Run.Purpose.ANCHORING,
    ),
    "pad": Strategy(
        _("Padding probe"),
        _("Makes an answer longer by repeating its sentences. It tests the judge for length bias, with no labels."),
        fits=lambda spec: spec.has_rate,
        step=favour_each_side,
        can_conflict=False,
        purpose=Run.Purpose.PROBE,
        sample=PROBE_SIZE,
    ),
    "format": Strategy(
        _("Markdown probe"),
        _("Sets the same words as Markdown and as plain text. It tests the judge for style bias, with no labels."),
        fits=lambda spec: spec.has_rate,
        step=favour_each_side,
        can_conflict=False,
        purpose=Run.Purpose.PROBE,
        sample=PROBE_SIZE,
    ),
}


def list_strategies(spec: KindSpec) -> list[str]:
    return [name for name, strategy in STRATEGIES.items() if strategy.fits(spec)]


def can_conflict(spec: KindSpec, strategy: str) -> bool:
    """Say whether the strategy can leave a conflict that a second judge or a person could settle."""
    return STRATEGIES[strategy].can_conflict and POOLINGS[spec.pooling].can_conflict and not spec.exact_match
