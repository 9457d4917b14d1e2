"""The ideal length for a judge that penalises length and names none: the median of the answers that it judges."""

from collections.abc import Iterable, Sequence
from statistics import median

from judging.answers import traits
from judging.answers.material import show_answer
from judging.answers.texts import Text
from judging.kinds import KindSpec
from judging.models import ItemText, Judge, Run

_MOST_ITEMS = 5_000
# A stream's period may have a single row when its run begins.
_ENOUGH_ITEMS = 100


def _needs_median(judge: Judge, spec: KindSpec) -> bool:
    parameters = judge.parameters | spec.fixed_parameters
    return bool(parameters.get("length_penalty")) and not parameters.get("ideal_length")


def find_median(run: Run, judges: Iterable[Judge], arriving: Sequence[Text] = ()) -> int | None:
    """None unless one of the judges needs it. `arriving` are answers that are about to join the batch."""
    batch = run.criterion.batch
    if not any(_needs_median(judge, run.criterion.spec) for judge in judges):
        return None
    texts = ItemText.objects.values_list("answers", flat=True)
    items = list(texts.filter(item__batch=batch).order_by("item__key")[:_MOST_ITEMS])
    if batch.is_open_period and len(items) < _ENOUGH_ITEMS:
        earlier = texts.filter(item__batch__series=batch.series_id, item__batch__starts_on__lt=batch.starts_on)
        items += earlier.order_by("-item__batch__starts_on", "item__key")[: _ENOUGH_ITEMS - len(items)]
    answers = (show_answer(answer, run.keeps_thinking) for item in [*items, arriving] for answer in item)
    return take_median(map(traits.length, answers))


def take_median(lengths: Iterable[float]) -> int:
    """Empty answers are left out: enough of them would have every other answer score 0."""
    return round(median([length for length in lengths if length] or [1]))
