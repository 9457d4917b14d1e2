"""Every kind of alert: its title and its messages."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from calibration.display.formatting import join_estimate
from calibration.models import Alert
from calibration.reports.traits import COMPLEXITY, LENGTH, SELF, STYLE


class AlertKind(TextChoices):
    POSITION_BIAS = "position_bias", _("Position bias")
    LOW_CONSISTENCY = "low_consistency", _("Low consistency")
    LENGTH_BIAS = "length_bias", _("Length bias")
    SELF_PREFERENCE = "self_preference", _("Self-preference")
    STYLE_BIAS = "style_bias", _("Style bias")
    COMPLEXITY_BIAS = "complexity_bias", _("Complexity bias")
    ANCHORING = "anchoring", _("Anchoring")
    LENGTH_PROBE = "length_probe", _("Rewards padding")
    STYLE_PROBE = "style_probe", _("Rewards Markdown")
    WEAK_JUDGE = "weak_judge", _("Weak judge")
    HARSH_JUDGE = "harsh_judge", _("Harsh judge")
    LENIENT_JUDGE = "lenient_judge", _("Lenient judge")
    FAILED_CALLS = "failed_calls", _("Failed calls")
    DRIFT = "drift", _("Drift")
    STALE_CALIBRATION = "stale_calibration", _("Stale calibration")
    RATE_DROP = "rate_drop", _("Rate drop")


TRAIT_ALERTS = {
    LENGTH: AlertKind.LENGTH_BIAS,
    SELF: AlertKind.SELF_PREFERENCE,
    STYLE: AlertKind.STYLE_BIAS,
    COMPLEXITY: AlertKind.COMPLEXITY_BIAS,
}
PROBE_ALERTS = {"pad": AlertKind.LENGTH_PROBE, "format": AlertKind.STYLE_PROBE, "anchor": AlertKind.ANCHORING}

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
    "length_probe": _("Repeating an answer's own sentences moves the judge's verdict in its favour by %(figure)s."),
    "style_probe": _("Setting the same words as Markdown moves the judge's verdict in their favour by %(figure)s."),
    "weak_judge": _("The judge adds little to people's labels: q1 + q0 is %(figure)s, where a coin scores 1."),
    "weak_judge correlation": _(
        "The judge adds little to people's labels: the correlation of its scores with theirs is %(figure)s."
    ),
    "harsh_judge": _("The judge scores lower than people do, by %(figure)s points on average."),
    "lenient_judge": _("The judge scores higher than people do, by %(figure)s points on average."),
    "length_bias longer": _("The judge rewards the longer answers more than people do, by %(figure)s points."),
    "length_bias shorter": _("The judge rewards the shorter answers more than people do, by %(figure)s points."),
    "failed_calls": _("No verdict came back for %(figure)s of the items."),
    "drift loan": _("The calibration borrowed from “%(batch)s” does not hold on this batch, so its rate is withdrawn."),
    "drift served": _("The server changed the model behind this judge. It has answered as: %(models)s."),
    "drift verdicts": _("On a fixed labelled set, the judge's result has moved by %(figure)s."),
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
    "rate_drop": _(
        "By the judge, the result has fallen from %(before)s to %(figure)s. "
        "People's labels cannot tell yet: that takes some from the audits of this batch and of those before it."
    ),
    "rate_drop open": _(
        "By the judge, the result has fallen from %(before)s to %(figure)s. "
        "People's labels cannot tell yet: by the audits the change is %(change)s points (%(least)s to %(most)s)."
    ),
    "rate_drop confirmed": _(
        "By the judge, the result has fallen from %(before)s to %(figure)s. "
        "People's labels confirm a fall: by the audits the change is %(change)s points (%(least)s to %(most)s)."
    ),
    "rate_drop denied": _(
        "By the judge, the result has fallen from %(before)s to %(figure)s. "
        "People's labels deny so large a fall: by the audits the change is %(change)s points (%(least)s to %(most)s)."
    ),
}


# Topics that are signs of one problem.
_PROBLEMS = {
    **dict.fromkeys(["served", "verdicts", "agreement", "consistency"], "judge"),
    **dict.fromkeys(["outcomes", "categories"], "mix"),
    **dict.fromkeys(["longer", "shorter"], "scores"),
    "loan": "loan",
}


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: str
    evidence: Mapping[str, str]
    topic: str = ""
    cause: str = ""  # the problem that explains it, if another does
    effects: tuple["Finding", ...] = ()
    repeats: bool = False  # a fall that an earlier period's alert has announced

    @property
    def problem(self) -> str:
        """A judge has at most one alert for each problem on a criterion."""
        return f"{self.kind} {_PROBLEMS.get(self.topic, '')}".strip()

    @property
    def title(self) -> str:
        return str(AlertKind(self.kind).label)

    @property
    def message(self) -> str:
        figure = {"figure": join_estimate(self.evidence)} if "value" in self.evidence else {}
        return str(_MESSAGES[f"{self.kind} {self.topic}".strip()]) % {**self.evidence, **figure}


def read_finding(alert: Alert) -> Finding:
    effects = tuple(Finding(**effect) for effect in alert.effects)
    return Finding(alert.kind, alert.severity, alert.evidence, alert.topic, effects=effects)


def group_findings(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each problem, which holds its other signs and is as severe as the worst of them."""
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: bool(finding.cause)):
        groups[finding.cause or finding.problem].append(finding)
    grouped = (
        replace(first, severity=min(each.severity for each in [first, *rest]), effects=tuple(rest))
        for first, *rest in groups.values()
    )
    return sorted(grouped, key=lambda finding: finding.severity)
