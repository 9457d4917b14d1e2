"""Where the marks of a series' chart go. Each layer is one path in a box of 100 by 100, stretched to any width."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from calibration.display.charts import Scale, Tick, fit_estimates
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


@dataclass(frozen=True)
class _Box:
    first: int
    places: int
    up: Scale

    @property
    def dense(self) -> bool:
        return self.places >= _DENSE_FROM

    def x(self, place: float) -> str:
        return f"{100 * (place - self.first + 0.5) / self.places:.2f}"

    def judge_x(self, reading: Reading) -> str:
        """A little to the side of the batch's other figure."""
        return self.x(reading.place + (min(0.2, self.places / 60) if reading.figure and not self.dense else 0))

    def y(self, value: float) -> str:
        return f"{100 - 100 * self.up.place(value):.1f}"


def chart_timeline(readings: Sequence[Reading], spec: KindSpec) -> TimelineChart | None:
    """None if there is no figure to draw."""
    estimates = [found for each in readings for found in (each.figure, each.judged) if found]
    if not estimates:
        return None
    first, last = readings[0].place, readings[-1].place
    box = _Box(first, last - first + 1, fit_estimates(estimates, 0.02 * spec.length))
    names = {each.place: each.name for each in readings}
    named = range(first, last + 1) if box.places <= _NAMED_UP_TO else (first, last)
    return TimelineChart(
        line=_join((each, f"{box.x(each.place)} {box.y(each.figure.value)}") for each in readings if each.figure),
        judge_line=_join((each, f"{box.judge_x(each)} {box.y(each.judged.value)}") for each in readings if each.judged),
        layers=_lay_marks(readings, box),
        breaks=[box.x(each.place - 0.5) for each in readings if each.breaks],
        names=[names.get(place, "") for place in named],
        names_all=len(named) == box.places,
        y_ticks=[Tick(box.y(tick), write_tick(tick, spec.style)) for tick in box.up.ticks],
        dense=box.dense,
    )


def _join(spots: Iterable[tuple[Reading, str]]) -> str:
    """A line that stops at each gap and each break."""
    path, last = [], None
    for reading, spot in spots:
        path.append(("L" if last == reading.place - 1 and not reading.breaks else "M") + spot)
        last = reading.place
    return "".join(path)


def _lay_marks(readings: Sequence[Reading], box: _Box) -> list[Layer]:
    """The judge's lie underneath. In a dense chart they have an interval only where there is no other."""
    whiskers, dots = defaultdict(list), defaultdict(list)
    for each in readings:
        for shape, found, x in (
            ("judged", each.judged, box.judge_x(each)),
            (each.shape, each.figure, box.x(each.place)),
        ):
            if found:
                style = shape + " doubtful" * each.doubtful
                dots[style].append(f"M{x} {box.y(found.value)}h.01")
                if not (box.dense and shape == "judged" and each.figure):
                    whiskers[style].append(f"M{x} {box.y(found.low)}V{box.y(found.high)}")
    styles = sorted(dots, key=lambda style: not style.startswith("judged"))
    return [Layer(style, "".join(whiskers[style]), "".join(dots[style])) for style in styles]
