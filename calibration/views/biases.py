"""The six biases of a pair judge, each with its defence."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from calibration.alerts.faults import BIAS_LIMIT, list_tested
from calibration.alerts.findings import TRAIT_ALERTS, AlertKind, Finding
from calibration.display.charts import fit_estimates
from calibration.reports.traits import COMPLEXITY, LENGTH, SELF, STYLE
from calibration.results.assessment import Assessment, assess
from calibration.results.defences import Link, choose_defence, offer_probe
from calibration.results.notes import describe_coverage, explain_no_stability
from calibration.stats.estimates import Estimate
from judging.access import may_view
from judging.batches.scope import read_scope
from judging.models import Run


@dataclass(frozen=True)
class Card:
    name: str
    kind: AlertKind
    meaning: str
    figure: Estimate | None
    missing: str  # why there is no figure
    defence: Link
    raw: Estimate | None = None
    lean: Estimate | None = None

    @property
    def limit(self) -> float:
        return 0 if self.name == SELF else BIAS_LIMIT


@may_view
def biases(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "biases")
    found = assess(scope.criterion, scope.run)
    findings: dict[str, Finding] = {finding.kind: finding for finding in found.findings}
    cards = _make_cards(found, scope.run) if scope.run and found.report.biases else []
    context = {
        "scope": scope,
        "assessment": found,
        "cards": [(card, findings.get(card.kind)) for card in cards],
        "signed": fit_estimates((card.figure for card in cards), 0.1, -0.1, 0.2),
        "tested": list_tested(found.report),
        "coverage": describe_coverage(scope.run, found.report) if scope.run else "",
    }
    return render(request, "calibration/biases.html", context)


def _make_cards(found: Assessment, run: Run) -> list[Card]:
    report, probe = found.report, found.report.anchoring

    def trait(name: str, meaning: str) -> Card:
        bias = report.biases[name]
        if not bias.items and name == SELF:
            missing = _("No pair sets an answer from the judge's own family against another.")
        elif not bias.items:
            missing = _("In no pair does one answer have more of this than the other.")
        elif report.rates.corrected:
            missing = _("Too few labelled pairs differ in this, apart from their length. Label more items.")
        else:
            missing = _("Label some items to hold this against what people prefer.")
        kind = TRAIT_ALERTS[name]
        return Card(name, kind, meaning, bias.excess, missing, choose_defence(run, kind), bias.raw, bias.lean)

    return [
        Card(
            "position",
            AlertKind.POSITION_BIAS,
            _("Wins for the answer shown first, less wins for the one shown second, as a share of both."),
            report.stability.position_bias,
            explain_no_stability(report, found.criterion),
            choose_defence(run, AlertKind.POSITION_BIAS),
        ),
        trait(LENGTH, _("How much more often than people the judge takes the longer answer.")),
        trait(SELF, _("How much more often than people the judge takes its own model's answer, or its family's.")),
        trait(
            STYLE, _("How much more often than people the judge takes the answer with more Markdown, at equal length.")
        ),
        trait(
            COMPLEXITY,
            _("How much more often than people the judge takes long sentences and connectives, at equal length."),
        ),
        Card(
            "anchoring",
            AlertKind.ANCHORING,
            _("How far a hint planted in the prompt moves the verdict: 0 ignores it and 1 always obeys."),
            probe.shift if probe else None,
            _("This takes a probe: a run of its own, with a hint planted for each side in turn."),
            choose_defence(run, AlertKind.ANCHORING) if probe else offer_probe(run),
        ),
    ]
