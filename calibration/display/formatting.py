"""Writing figures for people to read."""

from django.utils.translation import gettext as _

from calibration.stats.estimates import Estimate

# By style: the factor, the fewest decimals, whether a plus sign shows, and the unit.
_STYLES = {"percent": (100, 0, "", "%"), "signed": (1, 2, "+", ""), "plain": (1, 2, "", ""), "rating": (1, 0, "", "")}
_MOST_DECIMALS = 4


def _write(number: float, style: str, extra: int) -> str:
    factor, decimals, sign, _unit = _STYLES[style]
    return f"{number * factor:{sign}z.{decimals + extra}f}".replace("-", "−")


def _extra_decimals(estimate: Estimate, style: str) -> int:
    """Enough that neither end of the interval looks like the value when it is not."""
    ends = [end for end in (estimate.low, estimate.high) if abs(end - estimate.value) > 1e-6]
    for extra in range(_MOST_DECIMALS):
        if all(_write(end, style, extra) != _write(estimate.value, style, extra) for end in ends):
            return extra
    return _MOST_DECIMALS


def write_number(number: float, style: str = "percent") -> str:
    """A share that is not quite 0 or 1 never rounds to either."""
    near_end = style == "percent" and 1e-9 < min(number, 1 - number) < 0.01
    return _write(number, style, int(near_end)) + _STYLES[style][3]


def write_value(estimate: Estimate, style: str = "percent") -> str:
    return _write(estimate.value, style, _extra_decimals(estimate, style)) + _STYLES[style][3]


def write_interval(estimate: Estimate, style: str = "percent") -> str:
    extra = _extra_decimals(estimate, style)
    ends = {"low": _write(estimate.low, style, extra), "high": _write(estimate.high, style, extra)}
    return _("%(low)s to %(high)s") % ends


def write_estimate(estimate: Estimate, style: str = "percent") -> str:
    """Such as "58% (53 to 63)"."""
    parts = {"value": write_value(estimate, style), "interval": write_interval(estimate, style)}
    return _("%(value)s (%(interval)s)") % parts
