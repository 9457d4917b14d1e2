"""Showing estimates: as text, and as a dot on a line."""

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from calibration.display import formatting
from calibration.display.charts import SHARES, Scale, whole_scale
from calibration.stats.estimates import Estimate
from judging.kinds import KindSpec

register = template.Library()

_MISSING = "–"


@register.filter
def estimate(found: Estimate | None, style: str = "percent") -> SafeString | str:
    """The value, with its interval in smaller type."""
    if not found:
        return _MISSING
    return format_html(
        '<span class="estimate">{} <small>({})</small></span>', value(found, style), interval(found, style)
    )


@register.filter
def value(found: Estimate | None, style: str = "percent") -> str:
    return formatting.write_value(found, style) if found else _MISSING


@register.filter
def interval(found: Estimate | None, style: str = "percent") -> str:
    return formatting.write_interval(found, style) if found else ""


@register.filter
def number(found: float, style: str = "percent") -> str:
    return formatting.write_number(found, style)


@register.filter
def points(half_width: float, spec: KindSpec) -> str:
    return spec.write_points(half_width, digits=2)


register.filter(whole_scale)


@register.filter
def p_value(chance: float) -> str:
    return "p < 0.001" if chance < 0.001 else f"p = {chance:.3f}"


@register.filter
def complement(found: Estimate | None) -> Estimate | None:
    return found and Estimate(1 - found.value, 1 - found.high, 1 - found.low)


def _percent(scale: Scale, at: float) -> str:
    return f"{100 * scale.place(at):.2f}%"


@register.simple_tag
def bar(found: Estimate | None, scale: Scale = SHARES, mark: float | None = None, faint: bool = False) -> str:
    """The interval on a scale, with a dashed line at `mark`."""
    if not found:
        return ""
    return format_html(
        '<svg class="bar{}" height="22" aria-hidden="true"><line class="track" x2="100%" y1="11" y2="11"/>{}'
        '<line class="range" x1="{}" x2="{}" y1="11" y2="11"/><circle cx="{}" cy="11" r="5"/></svg>',
        " faint" if faint else "",
        "" if mark is None else format_html('<line class="mark" x1="{0}" x2="{0}" y2="22"/>', _percent(scale, mark)),
        *(_percent(scale, at) for at in (found.low, found.high, found.value)),
    )


@register.simple_tag
def axis(scale: Scale = SHARES, style: str = "percent") -> SafeString:
    ticks = ((_percent(scale, tick), formatting.write_tick(tick, style)) for tick in scale.ticks)
    return format_html(
        '<svg class="bar axis" height="16" aria-hidden="true">{}</svg>',
        format_html_join("", '<text x="{}" y="12">{}</text>', ticks),
    )
