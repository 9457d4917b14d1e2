"""Where the marks of a series' chart go. Each layer is one path in a box of 100 by 100, stretched to any width."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from calibration.display.charts import Tick, fit_estimates
from calibration.display.formatting import write_tick
from calibration.stats.estimates import Estimate
from judging.kinds import KindSpec

_DENSE_FROM = 50  # places
_NAMED_UP_TO = 6


@dataclass(frozen=True)
class Reading:
    """What is drawn for one batch."""

    place: int
    name: str
    figure: Estimate | None  # anything better than the judge's own
    shape: str  # the figure's class in the stylesheet
    judged: Estimate | None
    doubtful: bool
    breaks: bool  # it is not joined to the one before


@dataclass(frozen=True)
class Layer:
    style: str
    whiskers: str
    dots: str


@dataclass(frozen=True)
class TimelineChart:
    line: str
    judge_line: str
    layers: list[Layer]
    breaks: list[str]
    names: list[str]
    names_all: bool  # or only the first and the last
    y_ticks: list[Tick]
    dense: bool


def chart_timeline(readings: Sequence[Reading], spec: KindSpec) -> TimelineChart | None:
    """None if there is no figure to draw."""
    estimates = [found for each in readings for found in (each.figure, each.judged) if found]
    if not estimates:
        return None
    up, first = fit_estimates(estimates, 0.02 * spec.length), readings[0].place
    places = readings[-1].place - first + 1
    dense = places >= _DENSE_FROM
    aside = 0 if dense else min(0.15, places / 60)  # keeps the judge's interval clear of the other

    def x(place: float) -> str:
        return f"{100 * (place - first + 0.5) / places:.2f}"

    def y(value: float) -> str:
        return f"{100 - 100 * up.place(value):.1f}"

    def join(part: str, shift: float) -> Iterator[str]:
        last = None
        for each in readings:
            if found := getattr(each, part):
                pen = "L" if last == each.place - 1 and not each.breaks else "M"
                last = each.place
                yield f"{pen}{x(each.place + shift * bool(each.figure))} {y(found.value)}"

    whiskers, dots = defaultdict(list), defaultdict(list)
    for each in readings:
        for shape, found, shift in (("judged", each.judged, aside * bool(each.figure)), (each.shape, each.figure, 0)):
            if found:
                style, at = shape + " doubtful" * each.doubtful, x(each.place + shift)
                dots[style].append(f"M{at} {y(found.value)}h.01")
                if not (dense and shape == "judged" and each.figure):
                    whiskers[style].append(f"M{at} {y(found.low)}V{y(found.high)}")
    styles = sorted(dots, key=lambda style: not style.startswith("judged"))
    names = {each.place: each.name for each in readings}
    named = range(first, first + places) if places <= _NAMED_UP_TO else (first, readings[-1].place)
    return TimelineChart(
        line="".join(join("figure", 0)),
        judge_line="".join(join("judged", aside)),
        layers=[Layer(style, "".join(whiskers[style]), "".join(dots[style])) for style in styles],
        breaks=[x(each.place - 0.5) for each in readings if each.breaks],
        names=[names.get(place, "") for place in named],
        names_all=len(named) == places,
        y_ticks=[Tick(y(tick), write_tick(tick, spec.style)) for tick in up.ticks],
        dense=dense,
    )
