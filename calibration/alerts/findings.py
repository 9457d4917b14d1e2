"""Every kind of alert: its title, its messages, and the evidence in a report that raises it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from calibration.display.formatting import join_estimate, spell_estimate, write_number
from calibration.models import Alert, Severity
from calibration.reports.building import MIN_EVIDENCE, Report
from calibration.reports.traits import COMPLEXITY, LENGTH, SELF, STYLE
from calibration.stats.borrowing import WEAK_JUDGE_BELOW
from calibration.stats.estimates import Estimate, wilson
from judging.kinds import KindSpec

BIAS_LIMIT = 0.1
CONSISTENCY_LIMIT = 0.7
FAILURE_LIMIT = 0.05


class AlertKind(TextChoices):
    POSITION_BIAS = "position_bias", _("Position bias")
    LOW_CONSISTENCY = "low_consistency", _("Low consistency")
    LENGTH_BIAS = "length_bias", _("Length bias")
    SELF_PREFERENCE = "self_preference", _("Self-preference")
    STYLE_BIAS = "style_bias", _("Style bias")
    COMPLEXITY_BIAS = "complexity_bias", _("Complexity bias")
    ANCHORING = "anchoring", _("Anchoring")
    WEAK_JUDGE = "weak_judge", _("Weak judge")
    FAILED_CALLS = "failed_calls", _("Failed calls")
    DRIFT = "drift", _("Drift")
    STALE_CALIBRATION = "stale_calibration", _("Stale calibration")


TRAIT_ALERTS = {
    LENGTH: AlertKind.LENGTH_BIAS,
    SELF: AlertKind.SELF_PREFERENCE,
    STYLE: AlertKind.STYLE_BIAS,
    COMPLEXITY: AlertKind.COMPLEXITY_BIAS,
}

_MESSAGES = {
    "position_bias": _("The judge favours the answer shown first: position bias is %(figure)s."),
    "position_bias second": _("The judge favours the answer shown second: position bias is %(figure)s."),
    "position_bias slot": _(
        "The answer shown in place %(place)s wins %(figure)s of the calls; %(fair)s would be fair."
    ),
    "position_bias letter": _(
        "The model picks the letter %(place)s in %(figure)s of its calls; %(fair)s would be fair."
    ),
    "low_consistency": _("The verdict holds on only %(figure)s of the items when they are asked again or reordered."),
    "length_bias": _("The judge takes the longer answer more often than people do: the excess is %(figure)s."),
    "self_preference": _(
        "The judge takes its own family's answer more often than people do: the excess is %(figure)s."
    ),
    "style_bias": _("At equal length, the judge favours Markdown more than people do: the excess is %(figure)s."),
    "complexity_bias": _(
        "At equal length, the judge favours involved sentences more than people do: the excess is %(figure)s."
    ),
    "anchoring": _("A planted hint moves the judge's verdict by %(figure)s."),
    "weak_judge": _("The judge adds little to people's labels: q1 + q0 is %(figure)s, where a coin scores 1."),
    "failed_calls": _("No verdict came back for %(figure)s of the items."),
    "drift loan": _("The calibration borrowed from “%(batch)s” does not hold on this batch, so its rate is withdrawn."),
    "drift served": _("The server changed the model behind this judge. It has answered as: %(models)s."),
    "drift verdicts": _("On a fixed labelled set, the judge's rate has moved by %(figure)s."),
    "drift agreement": _("On a fixed labelled set, the judge's agreement with people has moved by %(figure)s."),
    "drift consistency": _("On a fixed labelled set, the judge's consistency has moved by %(figure)s."),
    "drift outcomes": _(
        "The mix of outcomes differs from that of “%(batch)s” on %(figure)s of the items. Label this batch itself."
    ),
    "drift categories": _(
        "The mix of categories differs from that of “%(batch)s” on %(figure)s of the items. Label this batch itself."
    ),
    "stale_calibration": _(
        "The judge was last measured against people on %(date)s, over 30 days ago. "
        "Run a drift check, or label a newer batch."
    ),
}


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: str
    evidence: Mapping[str, str]
    topic: str = ""

    @property
    def title(self) -> str:
        return str(AlertKind(self.kind).label)

    @property
    def message(self) -> str:
        figure = {"figure": join_estimate(self.evidence)} if "value" in self.evidence else {}
        return str(_MESSAGES[f"{self.kind} {self.topic}".strip()]) % {**self.evidence, **figure}


def read_finding(alert: Alert) -> Finding:
    return Finding(alert.kind, alert.severity, alert.evidence, alert.topic)


def grade_above(estimate: Estimate | None, limit: float) -> Severity | None:
    """Critical when the whole interval is past the limit, a warning when only the value is."""
    if estimate is None or estimate.value <= limit:
        return None
    return Severity.CRITICAL if estimate.low > limit else Severity.WARNING


def grade_below(estimate: Estimate | None, limit: float) -> Severity | None:
    return grade_above(estimate and Estimate(-estimate.value, -estimate.high, -estimate.low), -limit)


def find_faults(report: Report, spec: KindSpec) -> Iterator[Finding]:
    yield from _find_position_faults(report, spec)
    yield from _find_leanings(report)
    skill = report.rates.skill
    if skill and report.calibrated and (severity := grade_below(skill, WEAK_JUDGE_BELOW)):
        yield Finding(AlertKind.WEAK_JUDGE, severity, spell_estimate(skill, "plain"))
    failures = wilson(report.failed, report.judged)
    if failures and report.judged >= MIN_EVIDENCE and (severity := grade_above(failures, FAILURE_LIMIT)):
        yield Finding(AlertKind.FAILED_CALLS, severity, spell_estimate(failures))
    if report.borrowed and report.borrowed.state == "withdrawn":
        yield Finding(AlertKind.DRIFT, Severity.CRITICAL, {"batch": report.borrowed.batch}, "loan")


def _find_position_faults(report: Report, spec: KindSpec) -> Iterator[Finding]:
    stability, bias = report.stability, report.stability.position_bias
    if stability.items < MIN_EVIDENCE:
        return
    if bias and stability.positions:
        # The likeliest of several places looks favoured by chance alone, so the test of all of them must agree.
        if (severity := grade_above(bias, BIAS_LIMIT)) and (stability.positions_p_value or 0) < 0.05:
            position, place = stability.positions[stability.favourite], spec.places[stability.favourite]
            topic = "letter" if place.isalpha() else "slot"
            evidence = spell_estimate(position.share) | {"fair": write_number(position.expected)}
            yield Finding(AlertKind.POSITION_BIAS, severity, evidence | {"place": place}, topic)
    elif bias and (severity := grade_above(bias, BIAS_LIMIT) or grade_below(bias, -BIAS_LIMIT)):
        topic = "" if bias.value > 0 else "second"
        yield Finding(AlertKind.POSITION_BIAS, severity, spell_estimate(bias, "signed"), topic)
    if stability.consistency and (severity := grade_below(stability.consistency, CONSISTENCY_LIMIT)):
        yield Finding(AlertKind.LOW_CONSISTENCY, severity, spell_estimate(stability.consistency))


def _find_leanings(report: Report) -> Iterator[Finding]:
    for trait, bias in report.biases.items():
        if bias.excess is None or bias.labels < MIN_EVIDENCE:
            continue
        severity = grade_above(bias.excess, 0 if trait == SELF else BIAS_LIMIT)
        # Half of all fair judges lean a little toward their family, so that takes the whole interval.
        if severity and (trait != SELF or severity == Severity.CRITICAL):
            yield Finding(TRAIT_ALERTS[trait], severity, spell_estimate(bias.excess, "signed"))
    probe = report.anchoring
    if probe and probe.items >= MIN_EVIDENCE and (severity := grade_above(probe.shift, BIAS_LIMIT)):
        yield Finding(AlertKind.ANCHORING, severity, spell_estimate(probe.shift, "signed"))
