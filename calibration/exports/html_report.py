"""A report in one HTML file, to be kept or passed on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from calibration.alerts.findings import PROBE_ALERTS
from calibration.display.charts import Scale
from calibration.display.formatting import write_estimate, write_number
from calibration.exports.weights import name_strata
from calibration.reports.building import Report
from calibration.reports.traits import COMPLEXITY, LENGTH, SELF, STYLE
from calibration.results.assessment import assess
from calibration.results.probes import WORDINGS
from calibration.results.summary import Summary, summarise
from calibration.stats.estimates import Estimate
from judging.kinds import KindSpec
from judging.kinds.values import TIE
from judging.models import Criterion, Run
from reviews.models import Stratum


@dataclass(frozen=True)
class Figure:
    name: str
    meaning: str
    estimate: Estimate
    style: str = "percent"
    span: tuple[float, float] = (0, 1)

    @property
    def marks(self) -> dict[str, str]:
        """Where the value and its ends fall within the span."""
        return {name: f"{100 * Scale(*self.span, 1).place(value):.1f}%" for name, value in vars(self.estimate).items()}


def write_document(criterion: Criterion, run: Run | None) -> str:
    assessment = assess(criterion, run, wait=True)
    batch, spec, summary = criterion.batch, criterion.spec, summarise(assessment)
    report, write = assessment.report, partial(_write, style=spec.style)
    strata = list(Stratum.objects.filter(sample__criterion=criterion))
    names, levels = name_strata(strata), {score: value for value, score in spec.scores.items()}
    context = {
        "batch": batch,
        "criterion": criterion,
        "spec": spec,
        "run": run,
        "judges": [run.judge, *run.panel.all(), *filter(None, [run.second_judge])] if run else [],
        "summary": summary,
        "report": report,
        "findings": assessment.problems,
        "figures": list(_list_figures(summary, report, spec)),
        "models": [(each.model, each.items, write(each.judged), write(each.corrected)) for each in report.models],
        "categories": [
            (name, part.items, write(part.judged)) + ((part.labels, write(part.corrected)) if strata else ())
            for name, part in report.categories.items()
        ],
        "confusion": [
            (
                spec.name_stratum(cell.outcome, batch),
                spec.name_stratum(levels.get(cell.label, TIE), batch),
                cell.labels,
                write_number(cell.share),
            )
            for cell in report.confusion
        ],
        "levels": [
            (spec.name_choice(str(each.level), 1), _write(each.share), each.items, write(each.corrected_mean))
            for each in summary.levels
        ],
        "strata": [(names[each.pk], spec.name_stratum(each.outcome, batch), each.size, each.drawn) for each in strata],
        "versions": {name: version(name) for name in ("Evalsite", "Django", "NumPy", "SciPy")},
        "now": timezone.now(),
    }
    return render_to_string("calibration/exports/document.html", context)


def _write(estimate: Estimate | None, style: str = "percent") -> str:
    return write_estimate(estimate, style) if estimate else "–"


def _list_figures(summary: Summary, report: Report, spec: KindSpec) -> Iterator[Figure]:
    results = [
        (spec.corrected_name, _("What people would say if they labelled every item."), report.rates.corrected),
        (spec.unadjusted_name, spec.unadjusted_help, report.plain),
        (_("Labels alone"), _("The same labels, without the judge's help."), report.labels_alone),
        (spec.rate_name, spec.rate_help, report.rates.judged),
    ]
    yield from (
        Figure(name, meaning, estimate, spec.style, spec.span) for name, meaning, estimate in results if estimate
    )
    if summary.correlation:
        meaning = _("1 if the judge's scores rise and fall exactly with people's, and 0 if they tell nothing of them.")
        yield Figure(_("Correlation with people"), meaning, summary.correlation, "plain", (-1, 1))
    rates = [
        (_("Right in every order"), _("Questions that no shuffle made it miss."), summary.always_right),
        ("q1", _("How often the judge agrees when people say win or pass."), summary.q1),
        ("q0", _("How often the judge agrees when people say loss or fail."), summary.q0),
        (_("Agreement"), _("How often the outcome is people's label."), summary.agreement),
        (_("Consistency"), _("How often the verdict survives a change of order."), summary.consistency),
    ]
    yield from (Figure(name, meaning, estimate) for name, meaning, estimate in rates if estimate)
    for letter, share in summary.positions.items():
        yield Figure(_("Picks of position %(letter)s") % {"letter": letter}, "", share)
    bias = summary.biases.get
    leanings = [
        (_("Position bias"), _("Above 0, it favours the answer shown first."), summary.position_bias),
        (_("Length bias"), _("Above 0, it favours long answers more than people do."), bias(LENGTH)),
        (_("Style bias"), _("Above 0, it favours Markdown more than people do."), bias(STYLE)),
        (_("Complexity bias"), _("Above 0, it favours elaborate prose more than people do."), bias(COMPLEXITY)),
        (_("Self-preference"), _("Above 0, it favours its own family more than people do."), bias(SELF)),
        *((PROBE_ALERTS[name].label, WORDINGS[name].meaning, probe.shift) for name, probe in summary.probes.items()),
    ]
    yield from (
        Figure(str(name), meaning, estimate, "signed", (-spec.length, spec.length))
        for name, meaning, estimate in leanings
        if estimate
    )
