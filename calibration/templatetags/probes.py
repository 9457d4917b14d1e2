"""Showing probes on the pages of runs and judges, whose views know nothing of statistics."""

from typing import Any

from django import template

from calibration.display.charts import fit_estimates
from calibration.results.defences import choose_defence
from calibration.results.probe_offers import ProbeForm
from calibration.results.probes import read_probe, write_counts
from judging.models import Run

register = template.Library()
register.filter("probe_counts", write_counts)


@register.simple_tag
def probe_form() -> ProbeForm:
    return ProbeForm()


@register.simple_tag
def show_probe(run: Run) -> dict[str, Any]:
    reading = read_probe(run)
    return {
        "reading": reading,
        "axis": fit_estimates([reading.result.shift], 0.1, -reading.limit, 2 * reading.limit),
        "defence": choose_defence(run, reading.kind),
    }
