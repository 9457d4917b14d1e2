"""A judge's biases and probes, each with its defence."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from calibration.alerts.faults import BIAS_LIMIT, list_tested, probe_limit
from calibration.alerts.findings import PROBE_ALERTS, TRAIT_ALERTS, AlertKind, Finding
from calibration.display.charts import fit_estimates
from calibration.reports.figures.probes import ProbeResult
from calibration.reports.traits import COMPLEXITY, LENGTH, SELF, STYLE
from calibration.results.assessment import Assessment, assess
from calibration.results.defences import Link, choose_defence, offer_probe
from calibration.results.notes import describe_coverage, explain_no_stability
from calibration.results.probes import WORDINGS, read_probes
from calibration.stats.estimates import Estimate
from judging.access import may_view
from judging.batches.scope import read_scope
from judging.models import Run
from judging.runs.strategies import STRATEGIES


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
    limit: float = BIAS_LIMIT
    title: str = ""  # in place of the kind's
    probe: ProbeResult | None = None


@may_view
def biases(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "biases")
    found = assess(scope.criterion, scope.run)
    findings: dict[str, Finding] = {finding.kind: finding for finding in found.findings}
    cards = _make_cards(found, scope.run) if scope.run and found.report.biases else []
    if scope.run and (found.report.probes or (found.report.judged and found.report.has_verdicts)):
        cards += _make_probe_cards(found, scope.run)
    shown = [scope.run.judge_id] if scope.run and cards else []
    context = {
        "scope": scope,
        "assessment": found,
        "cards": [(card, findings.get(card.kind)) for card in cards],
        "probes": read_probes(scope.criterion.runs.exclude(judge__in=shown)),
        "signed": fit_estimates((card.figure for card in cards), 0.1, -0.1, 0.2, *(card.limit for card in cards)),
        "tested": list_tested(found.report),
        "coverage": describe_coverage(scope.run, found.report) if scope.run else "",
    }
    return render(request, "calibration/biases.html", context)


def _make_cards(found: Assessment, run: Run) -> list[Card]:
    report = found.report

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
        kind, limit = TRAIT_ALERTS[name], 0 if name == SELF else BIAS_LIMIT
        return Card(name, kind, meaning, bias.excess, missing, choose_defence(run, kind), bias.raw, bias.lean, limit)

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
    ]


def _make_probe_cards(found: Assessment, run: Run) -> Iterator[Card]:
    spec = found.criterion.spec
    for name, kind in PROBE_ALERTS.items():
        if STRATEGIES[name].fits(spec):
            probe = found.report.probes.get(name)
            shift = probe.shift if probe else None
            missing = (
                _("No item has a verdict in both forms, so there is no shift.")
                if probe
                else _("This takes a probe: a run of its own, which needs no labels.")
            )
            step = choose_defence(run, kind) if shift else offer_probe(run, name)
            meaning, title = WORDINGS[name].meaning, STRATEGIES[name].label
            yield Card(name, kind, meaning, shift, missing, step, limit=probe_limit(spec), title=title, probe=probe)
