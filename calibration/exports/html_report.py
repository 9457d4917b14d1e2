"""A report in one HTML file, to be kept or passed on."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from calibration.display.formatting import write_estimate, write_number
from calibration.exports.weights import name_strata
from calibration.reports.traits import COMPLEXITY, LENGTH, SELF, STYLE
from calibration.results.assessment import assess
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

    @property
    def marks(self) -> dict[str, str]:
        """Where the value and its ends fall on a scale that runs from 0 to 1, or from -1 to 1."""
        shares = {
            name: (value + 1) / 2 if self.style == "signed" else value for name, value in vars(self.estimate).items()
        }
        return {name: f"{100 * share:.1f}%" for name, share in shares.items()}


def write_document(criterion: Criterion, run: Run | None) -> str:
    assessment = assess(criterion, run, wait=True)
    batch, spec, summary = criterion.batch, criterion.spec, summarise(assessment)
    strata = list(Stratum.objects.filter(sample__criterion=criterion))
    names, levels = name_strata(strata), {score: value for value, score in spec.scores.items()}
    context = {
        "batch": batch,
        "criterion": criterion,
        "spec": spec,
        "run": run,
        "judges": [run.judge, *run.panel.all(), *filter(None, [run.second_judge])] if run else [],
        "summary": summary,
        "report": assessment.report,
        "findings": assessment.problems,
        "figures": list(_list_figures(summary, spec)),
        "models": [
            (name, model.items, _write(model.judge_rate), _write(model.corrected_rate))
            for name, model in summary.models.items()
        ],
        "categories": [
            (name, part.items, _write(part.judge_rate)) + ((part.labels, _write(part.corrected_rate)) if strata else ())
            for name, part in summary.categories.items()
        ],
        "confusion": [
            (
                spec.name_stratum(cell.outcome, batch),
                spec.name_stratum(levels.get(cell.label, TIE), batch),
                cell.labels,
                write_number(cell.share),
            )
            for cell in assessment.report.confusion
        ],
        "strata": [(names[each.pk], spec.name_stratum(each.outcome, batch), each.size, each.drawn) for each in strata],
        "versions": {name: version(name) for name in ("Evalsite", "Django", "NumPy", "SciPy")},
        "now": timezone.now(),
    }
    return render_to_string("calibration/exports/document.html", context)


def _write(estimate: Estimate | None) -> str:
    return write_estimate(estimate) if estimate else "–"


def _list_figures(summary: Summary, spec: KindSpec) -> Iterator[Figure]:
    plain = summary.unadjusted_rate if summary.unadjusted_rate != summary.corrected_rate else None
    rates = [
        (_("Corrected rate"), _("What people would say if they labelled every item."), summary.corrected_rate),
        (
            _("Rogan-Gladen"),
            _("From q1 and q0 alone, without the help of length, models, probabilities and other judges."),
            plain,
        ),
        (_("Labels alone"), _("The same labels, without the judge's help."), summary.labels_alone),
        (spec.rate_name, spec.rate_help, summary.judge_rate),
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
        (_("Anchoring"), _("How far a planted hint moves it."), bias("anchoring")),
    ]
    yield from (Figure(name, meaning, estimate, "signed") for name, meaning, estimate in leanings if estimate)
