"""Writing figures for people to read."""

from collections.abc import Mapping

from django.utils.translation import gettext as _

from calibration.stats.estimates import Estimate

# By style: the factor, the fewest decimals, whether a plus sign shows, and the unit.
_STYLES = {
    "percent": (100, 0, "", "%"),
    "signed": (1, 2, "+", ""),
    "plain": (1, 2, "", ""),
    "rating": (1, 0, "", ""),
    "points": (100, 0, "+", ""),
}
_MOST_DECIMALS = 4


def _write(number: float, style: str, extra: int) -> str:
    factor, decimals, sign, _unit = _STYLES[style]
    return f"{number * factor:{sign}z.{decimals + extra}f}".replace("-", "−")


def _extra_decimals(estimate: Estimate, style: str) -> int:
    """Enough that no end of the interval looks like the value when it is not, or like 0 when a change is clear."""
    apart = [(end, estimate.value) for end in (estimate.low, estimate.high) if abs(end - estimate.value) > 1e-6]
    if _STYLES[style][2] and estimate.low * estimate.high > 1e-12:
        apart += [(estimate.low, 0), (estimate.high, 0)]
    for extra in range(_MOST_DECIMALS):
        if all(_write(end, style, extra) != _write(other, style, extra) for end, other in apart):
            return extra
    return _MOST_DECIMALS


def write_number(number: float, style: str = "percent") -> str:
    """A share that is not quite 0 or 1 never rounds to either."""
    near_end = style == "percent" and 1e-9 < min(number, 1 - number) < 0.01
    return _write(number, style, int(near_end)) + _STYLES[style][3]


def write_bar(bar: float, style: str = "percent") -> str:
    """With the digits that the user gave."""
    factor, _decimals, _sign, unit = _STYLES[style]
    return f"{factor * bar:g}{unit}"


def write_tick(tick: float, style: str = "percent") -> str:
    """With no more digits than it has."""
    return write_bar(round(tick, 6) + 0.0, style) if style == "plain" or abs(tick) < 1e-9 else write_number(tick, style)


def spell_estimate(estimate: Estimate, style: str = "percent") -> dict[str, str]:
    """The value and the ends as digits, which are the same in every language and so can be stored."""
    extra = _extra_decimals(estimate, style)
    parts = {name: _write(number, style, extra) for name, number in vars(estimate).items()}
    return parts | {"value": parts["value"] + _STYLES[style][3]}


def write_value(estimate: Estimate, style: str = "percent") -> str:
    return spell_estimate(estimate, style)["value"]


def write_interval(estimate: Estimate, style: str = "percent") -> str:
    return _("%(low)s to %(high)s") % spell_estimate(estimate, style)


def write_estimate(estimate: Estimate, style: str = "percent") -> str:
    return join_estimate(spell_estimate(estimate, style))


def join_estimate(parts: Mapping[str, str]) -> str:
    """Such as "58% (53 to 63)"."""
    return _("%(value)s (%(interval)s)") % {"value": parts["value"], "interval": _("%(low)s to %(high)s") % parts}
