"""The six biases of a pair judge, each with its defence."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from calibration.alerts.findings import BIAS_LIMIT, TRAIT_ALERTS, AlertKind, Finding
from calibration.display.charts import fit_estimates
from calibration.reports.building import MIN_EVIDENCE
from calibration.reports.traits import COMPLEXITY, LENGTH, SELF, STYLE
from calibration.results.assessment import Assessment, assess
from calibration.results.notes import describe_coverage, explain_no_stability
from calibration.stats.estimates import Estimate
from judging.access import may_view
from judging.batches.scope import read_scope
from judging.models import Provider, Run

_PROBE_SIZE = 100


@dataclass(frozen=True)
class Card:
    name: str
    kind: AlertKind
    meaning: str
    figure: Estimate | None
    missing: str  # why there is no figure
    evidence: int  # the items or labels behind the figure
    defence: str
    defence_url: str
    raw: Estimate | None = None

    @property
    def limit(self) -> float:
        return 0 if self.name == SELF else BIAS_LIMIT


@may_view
def biases(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "biases")
    found = assess(scope.criterion, scope.run)
    findings: dict[str, Finding] = {finding.kind: finding for finding in found.findings}
    cards = _make_cards(found, scope.run) if scope.run and found.report.judged else []
    context = {
        "scope": scope,
        "assessment": found,
        "cards": [(card, findings.get(card.kind)) for card in cards],
        "signed": fit_estimates((card.figure for card in cards), 0.1, -0.1, 0.2),
        "least": MIN_EVIDENCE,
        "coverage": describe_coverage(scope.run, found.report) if scope.run else "",
    }
    return render(request, "calibration/biases.html", context)


def _make_cards(found: Assessment, run: Run) -> list[Card]:
    report, probe, once = found.report, found.report.anchoring, run.strategy == "single"

    def rerun(text: str, **options: object) -> tuple[str, str]:
        query = urlencode({"criterion": run.criterion_id, "judge": run.judge_id} | options)
        return offer(text, f"{reverse('run-new', args=[found.batch.pk])}?{query}")

    def edit(text: str, defence: str) -> tuple[str, str]:
        return offer(text, f"{reverse('judge-edit', args=[run.judge_id])}?defence={defence}")

    def offer(text: str, url: str) -> tuple[str, str]:
        recorded = run.judge.provider == Provider.RECORDED
        return (_("Add a judge that Evalsite can call"), reverse("judge-new")) if recorded else (text, url)

    def trait(name: str, meaning: str, defence: tuple[str, str]) -> Card:
        bias = report.biases[name]
        if not bias.items and name == SELF:
            missing = _("No pair sets an answer from the judge's own family against another.")
        elif not bias.items:
            missing = _("In no pair does one answer have more of this than the other.")
        elif report.rates.corrected:
            missing = _("Too few labelled pairs differ in this, apart from their length. Label more items.")
        else:
            missing = _("Label some items to hold this against what people prefer.")
        return Card(name, TRAIT_ALERTS[name], meaning, bias.excess, missing, bias.labels, *defence, bias.raw)

    return [
        Card(
            "position",
            AlertKind.POSITION_BIAS,
            _("Wins for the answer shown first, less wins for the one shown second, as a share of both."),
            report.stability.position_bias,
            explain_no_stability(report, found.criterion),
            report.stability.items,
            *(
                rerun(_("Judge in both orders"), strategy="swap")
                if once
                else rerun(_("Judge in rounds"), strategy="rounds")
            ),
        ),
        trait(
            LENGTH,
            _("How much more often than people the judge takes the longer answer."),
            edit(_("Add a length penalty"), "length"),
        ),
        trait(
            SELF,
            _(
                "How much more often than people the judge takes its own model's answer, or its family's. "
                "A noisy judge shows this toward any weak model, so compare with a judge of another family."
            ),
            rerun(_("Judge with a panel"), strategy="panel", recuse=1),
        ),
        trait(
            STYLE,
            _("How much more often than people the judge takes the answer with more Markdown, at equal length."),
            edit(_("Strip Markdown"), "style"),
        ),
        trait(
            COMPLEXITY,
            _("How much more often than people the judge takes long sentences and connectives, at equal length."),
            edit(_("Use the built-in rules"), "rules"),
        ),
        Card(
            "anchoring",
            AlertKind.ANCHORING,
            _("How far a hint planted in the prompt moves the verdict: 0 ignores it and 1 always obeys."),
            probe.shift if probe else None,
            _("This takes a probe: a run of its own, with a hint planted for each side in turn."),
            probe.items if probe else 0,
            *(
                edit(_("Ask for reasons first"), "rules")
                if probe
                else rerun(_("Run the probe"), strategy="anchor", sample=_PROBE_SIZE)
            ),
        ),
    ]
