"""What a run will cost, worked out from a sample of the prompts that it would send."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from django.utils.translation import gettext as _

from judging.judges.providers import prepare
from judging.kinds.orders import uploaded_order
from judging.models import Call, Item, Judge, Outcome, Run
from judging.runs.carried_calls import find_alike_runs, find_earlier_calls
from judging.runs.selection import selected_items
from judging.runs.starting import Draft
from judging.runs.strategies import STRATEGIES, StrategyRunner

_SAMPLE = 100


@dataclass(frozen=True)
class Usage:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float


@dataclass(frozen=True)
class Forecast:
    """`least` is what judges that never waver would use; `most` has every round asked and every item a conflict."""

    items: int
    least: Usage
    most: Usage
    measured: bool  # every judge's tokens are scaled to what its server reported on this batch
    priced: bool


@dataclass(frozen=True)
class _Measurement:
    input_ratio: float  # of the server's count to our estimate
    output_tokens: float
    cache_share: float  # of the input that was written to a cache


def forecast_run(draft: Draft) -> Forecast:
    """Forecast the items that have no outcome yet, as if only a series' unchanged answers had replies already."""
    run = draft.run
    runner = StrategyRunner(run, draft.panel)
    size = STRATEGIES[run.strategy].sample or _SAMPLE
    sample = list(selected_items(run).select_related("text").order_by("key")[:size])
    measurements = {judge: _measure(run, judge) for judge in draft.judges}
    least, most = [], []
    carried = find_earlier_calls(find_alike_runs(run), [item.pk for item in sample])
    for item in sample:
        opening = runner.advance(item, [])
        answered = {(call.judge_id, call.order, call.round) for call in carried.get(item.pk, [])}
        if isinstance(opening, Outcome) or all((each.judge_id, each.order, each.round) in answered for each in opening):
            continue
        fewest = Counter(call.judge for call in opening)
        for judge, calls in count_most_calls(run, item, opening).items():
            tokens = _count_tokens(run, judge, item, measurements[judge])
            least.append((judge, fewest[judge], *tokens))
            most.append((judge, calls, *tokens))
    items = run.total - run.concluded
    scale = items / max(len(sample), 1)
    return Forecast(
        items,
        _add_up(least, scale),
        _add_up(most, scale),
        measured=all(measurements.values()),
        priced=any(judge.has_prices for judge in draft.judges),
    )


def count_most_calls(run: Run, item: Item, opening: list[Call]) -> Counter[Judge]:
    """By judge, for an item that begins with these calls."""
    worst = Counter({run.judge: run.rounds}) if run.strategy == "rounds" else Counter(call.judge for call in opening)
    if run.second_judge:
        worst[run.second_judge] = item.size
    return worst


def _measure(run: Run, judge: Judge) -> _Measurement | None:
    """Read the usage of this version's calls in the run itself, such as a pilot's, or else in the newest other."""
    source = run if run.pk else run.criterion.runs.filter(judge=judge, calls_made__gt=0).first()
    if source is None:
        return None
    paid = source.calls.filter(judge=judge, state=Call.State.DONE, reused=False, input_tokens__gt=0)
    calls = list(paid.select_related("item__text")[:_SAMPLE])
    if not calls:
        return None
    estimate = sum(prepare(judge, source, call.item, call.order, call.round).input_tokens for call in calls)
    read = sum(call.input_tokens for call in calls)
    cached = sum(call.cache_write_tokens or 0 for call in calls)
    return _Measurement(read / estimate, fmean(call.output_tokens for call in calls), cached / read)


def _count_tokens(run: Run, judge: Judge, item: Item, measurement: _Measurement | None) -> tuple[float, float, float]:
    """Those of an average call. Only a probe's rounds differ in what they show."""
    requests = [prepare(judge, run, item, uploaded_order(item.size), round) for round in range(1 + run.is_probe)]
    read = fmean(request.input_tokens for request in requests)
    if measurement:
        read *= measurement.input_ratio
        return read, measurement.output_tokens, read * measurement.cache_share
    return read, requests[0].output_tokens, 0


def _add_up(parts: list[tuple[Judge, int, float, float, float]], scale: float) -> Usage:
    calls = read = written = cost = 0.0
    for judge, count, input_tokens, output_tokens, cache_writes in parts:
        calls += count
        read += count * input_tokens
        written += count * output_tokens
        cost += count * judge.price(round(input_tokens), round(output_tokens), cache_writes)
    return Usage(round(calls * scale), round(read * scale), round(written * scale), cost * scale)


def write_cost(cost: float) -> str:
    """Prices carry no currency. Small amounts keep two significant digits."""
    return f"{cost:,.2f}" if cost >= 0.1 or not cost else f"{float(f'{cost:.2g}'):.12f}".rstrip("0")


def list_figures(forecast: Forecast) -> list[tuple[str, str]]:
    """Name and write out the figures, for the page and the terminal alike."""

    def span(low: str, high: str) -> str:
        return low if low == high else _("%(low)s to %(high)s") % {"low": low, "high": high}

    def roughly(tokens: int) -> str:
        return f"{round(tokens, 2 - len(str(tokens))):,}"

    least, most = forecast.least, forecast.most
    cost = span(write_cost(least.cost), write_cost(most.cost)) if forecast.priced else _("no prices set")
    return [
        (_("Items"), f"{forecast.items:,}"),
        (_("Calls"), span(f"{least.calls:,}", f"{most.calls:,}")),
        (_("Input tokens"), span(roughly(least.input_tokens), roughly(most.input_tokens))),
        (_("Output tokens"), span(roughly(least.output_tokens), roughly(most.output_tokens))),
        (_("Cost"), cost),
    ]


def explain_basis(forecast: Forecast) -> str:
    if forecast.measured:
        return _("Tokens and cost are estimates, scaled to the usage that the server reported on this batch.")
    return _(
        "Tokens and cost are rough estimates from a sample of the prompts. A model that thinks before it "
        "answers can write many times as much; a pilot measures that."
    )
