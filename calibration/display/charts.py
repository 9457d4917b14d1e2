"""Where the marks of a chart go. Templates draw them as SVG, and every chart has its figures in text beside it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from calibration.display.formatting import write_tick
from calibration.stats.estimates import Estimate
from judging.kinds import KindSpec

_WIDTH, _HEIGHT = 440, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 16, 10, 26
_TALL, _TITLED_BOTTOM = 280, 40


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float

    def place(self, value: float) -> float:
        """From 0 at the low end to 1 at the high end."""
        return min(1.0, max(0.0, (value - self.low) / (self.high - self.low)))

    @property
    def ticks(self) -> list[float]:
        return [self.low + index * self.step for index in range(round((self.high - self.low) / self.step) + 1)]


SHARES = Scale(0, 1, 0.25)


def whole_scale(spec: KindSpec) -> Scale:
    return Scale(*spec.span, spec.length / spec.ticks)


def fit_scale(values: Iterable[float], smallest_step: float) -> Scale:
    """A scale of at most six round steps that holds the values."""
    numbers = list(values)
    low, high = min(numbers), max(numbers)
    rough = max((high - low) / 4, smallest_step)
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough * 0.999)
    start = math.floor(low / step + 1e-9) * step
    return Scale(start, max(math.ceil(high / step - 1e-9) * step, start + step), step)


def fit_estimates(estimates: Iterable[Estimate | None], smallest_step: float, *also: float) -> Scale:
    return fit_scale([*also, *(end for found in estimates if found for end in (found.low, found.high))], smallest_step)


@dataclass(frozen=True)
class Tick:
    at: str
    text: str


@dataclass(frozen=True)
class BandChart:
    """A line with its interval as a band, and perhaps a second band that is only a forecast."""

    line: str
    band: str
    forecast: str
    dots: list[tuple[str, str]]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    width: int = _WIDTH
    height: int = _HEIGHT
    left: int = _LEFT
    right: int = _WIDTH - _RIGHT


_Points = Sequence[tuple[float, Estimate]]


def chart_narrowing(estimates: Mapping[int, Estimate], half_widths: Mapping[int, float], spec: KindSpec) -> BandChart:
    """Both go by the number of labels: the estimates so far, and the half-widths to expect."""
    past = sorted(estimates.items())
    rate, (low, high) = past[-1][1].value, spec.span
    future = [
        (n, Estimate(rate, max(low, rate - half), min(high, rate + half))) for n, half in sorted(half_widths.items())
    ]
    across = fit_scale([0, *estimates, *half_widths], 1)
    ticks = {tick: f"{tick:,.0f}" for tick in across.ticks}
    return _chart(past, past[-1:] + future if future else [], across, ticks, spec.style)


def chart_history(points: Sequence[tuple[str, Estimate]], style: str) -> BandChart:
    """Evenly spaced, with the first and last named."""
    last = len(points) - 1
    numbered = [(index, estimate) for index, (_name, estimate) in enumerate(points)]
    across = Scale(-0.12 * last, 1.12 * last, 1)
    return _chart(numbered, [], across, {0: points[0][0], last: points[-1][0]}, style)


def _chart(known: _Points, future: _Points, across: Scale, x_ticks: dict[float, str], style: str) -> BandChart:
    up = fit_estimates((estimate for _x, estimate in [*known, *future]), 0.01)

    def x(value: float) -> str:
        return f"{_LEFT + across.place(value) * (_WIDTH - _LEFT - _RIGHT):.1f}"

    def y(value: float) -> str:
        return f"{_HEIGHT - _BOTTOM - up.place(value) * (_HEIGHT - _TOP - _BOTTOM):.1f}"

    def outline(points: _Points) -> str:
        ends = [(at, found.high) for at, found in points] + [(at, found.low) for at, found in reversed(points)]
        return " ".join(f"{x(at)},{y(end)}" for at, end in ends)

    dots = [(x(at), y(found.value)) for at, found in known]
    return BandChart(
        line=" ".join(map(",".join, dots)),
        band=outline(known),
        forecast=outline(future),
        dots=dots,
        x_ticks=[Tick(x(at), text) for at, text in x_ticks.items()],
        y_ticks=[Tick(y(tick), write_tick(tick, style)) for tick in up.ticks],
    )


@dataclass(frozen=True)
class Mark:
    x: str
    y: str
    low: str
    high: str


@dataclass(frozen=True)
class CalibrationChart:
    """People's mean, with its interval, over each of the judge's scores. Both axes are the whole scale."""

    line: str
    marks: list[Mark]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    width: int = _WIDTH
    height: int = _TALL
    left: int = _LEFT
    right: int = _WIDTH - _RIGHT
    top: int = _TOP
    bottom: int = _TALL - _TITLED_BOTTOM


def chart_calibration(points: _Points, scale: Scale) -> CalibrationChart:
    def x(value: float) -> str:
        return f"{_LEFT + scale.place(value) * (_WIDTH - _LEFT - _RIGHT):.1f}"

    def y(value: float) -> str:
        return f"{_TALL - _TITLED_BOTTOM - scale.place(value) * (_TALL - _TOP - _TITLED_BOTTOM):.1f}"

    marks = [Mark(x(at), y(found.value), y(found.low), y(found.high)) for at, found in points]
    across, up = ([Tick(place(tick), f"{tick:g}") for tick in scale.ticks] for place in (x, y))
    return CalibrationChart(" ".join(f"{mark.x},{mark.y}" for mark in marks), marks, across, up)
