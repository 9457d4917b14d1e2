"""The evidence in a report that raises each alert, and which alerts are only the effects of another."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from calibration.alerts.findings import PROBE_ALERTS, TRAIT_ALERTS, AlertKind, Finding
from calibration.display.formatting import spell_estimate, write_number
from calibration.models import Severity
from calibration.reports.building import MIN_EVIDENCE, Report
from calibration.reports.figures.grading import Grading
from calibration.reports.traits import SELF
from calibration.stats.borrowing import WEAK_JUDGE_BELOW
from calibration.stats.clustering import Z
from calibration.stats.estimates import Estimate, wilson
from judging.batches.lookups import FAILURE_LIMIT
from judging.kinds import KindSpec

BIAS_LIMIT = 0.1
CONSISTENCY_LIMIT = 0.7
# The first two are shares of the scale. The correlation is what q1 + q0 - 1 is for passes.
GAP_LIMIT, LENGTH_LIMIT, CORRELATION_LIMIT = 0.1, 0.05, WEAK_JUDGE_BELOW - 1
# A figure is sound at this distance from its limit. For a bias, that is 0.
_MARGIN = 0.1
# A report makes about ten tests, again and again as labels come in, so an alert starts at 99.5% confidence. Once
# raised, it stays on far less, or a figure that hovers would resolve it over and over.
_RAISING_Z, _KEEPING_Z = 2.81, 1.0


@dataclass(frozen=True)
class _Grader:
    raised: Collection[str]  # the kinds that have an alert already

    def exceeds(self, kind: str, estimate: Estimate | None, sound: float) -> bool:
        z = _KEEPING_Z if kind in self.raised else _RAISING_Z
        return estimate is not None and estimate.value - (estimate.value - estimate.low) * z / Z > sound

    def above(self, kind: str, estimate: Estimate | None, limit: float, margin: float = _MARGIN) -> Severity | None:
        """A warning when the value is past the limit and clearly not sound; critical when its interval is past."""
        if estimate is None or estimate.value <= limit or not self.exceeds(kind, estimate, limit - margin):
            return None
        return Severity.CRITICAL if estimate.low > limit else Severity.WARNING

    def below(self, kind: str, estimate: Estimate | None, limit: float) -> Severity | None:
        return self.above(kind, estimate and _negate(estimate), -limit)


def _negate(estimate: Estimate) -> Estimate:
    return Estimate(-estimate.value, -estimate.high, -estimate.low)


def list_tested(report: Report) -> set[str]:
    """The kinds of alert that the report has the evidence to raise, and so to rule out."""
    stability = report.stability
    tested = {
        AlertKind.POSITION_BIAS: stability.position_bias and stability.items >= MIN_EVIDENCE,
        AlertKind.LOW_CONSISTENCY: stability.consistency and stability.items >= MIN_EVIDENCE,
        AlertKind.WEAK_JUDGE: report.calibrated,
        AlertKind.FAILED_CALLS: report.judged >= MIN_EVIDENCE,
        AlertKind.DRIFT: True,
        AlertKind.STALE_CALIBRATION: True,
        AlertKind.RATE_DROP: report.level and report.judged - report.failed >= MIN_EVIDENCE,
    }
    for name, probe in report.probes.items():
        tested[PROBE_ALERTS[name]] = probe.items >= MIN_EVIDENCE
    for trait, bias in report.biases.items():
        tested[TRAIT_ALERTS[trait]] = bias.excess and bias.lean and bias.labels >= MIN_EVIDENCE
    if grading := report.grading:
        is_enough = report.rates.labels >= MIN_EVIDENCE
        tested |= dict.fromkeys([AlertKind.HARSH_JUDGE, AlertKind.LENIENT_JUDGE], grading.gap and is_enough)
        tested[AlertKind.LENGTH_BIAS] = grading.length_excess and grading.length_lean and is_enough
    return {kind for kind, has_evidence in tested.items() if has_evidence}


def find_faults(report: Report, spec: KindSpec, raised: Collection[str] = ()) -> list[Finding]:
    grader, tested = _Grader(raised), list_tested(report)
    found = [*_find_position_bias(report, spec, grader), *_find_leanings(report, grader), *_find_flaws(report, grader)]
    found += _find_shifts(report, probe_limit(spec), grader)
    found += _find_misgrading(report.grading, spec.length, grader) if report.grading else []
    findings = {finding.kind: finding for finding in found if finding.kind in tested}
    for effect, cause in _find_causes(report, findings):
        findings[effect] = replace(findings[effect], cause=findings[cause].cause or findings[cause].problem)
    return list(findings.values())


def _find_position_bias(report: Report, spec: KindSpec, grader: _Grader) -> Iterator[Finding]:
    kind, stability, bias = AlertKind.POSITION_BIAS, report.stability, report.stability.position_bias
    if bias and stability.positions:
        # The likeliest of several places looks favoured by chance alone, so the test of all of them must agree.
        is_uneven = kind in grader.raised or (stability.positions_p_value or 0) < 0.05
        if is_uneven and (severity := grader.above(kind, bias, BIAS_LIMIT)):
            position, place = stability.positions[stability.favourite], spec.places[stability.favourite]
            evidence = spell_estimate(position.share) | {"fair": write_number(position.expected), "place": place}
            yield Finding(kind, severity, evidence, "letter" if place.isalpha() else "slot")
    elif bias and (severity := grader.above(kind, bias, BIAS_LIMIT) or grader.below(kind, bias, -BIAS_LIMIT)):
        yield Finding(kind, severity, spell_estimate(bias, "signed"), "" if bias.value > 0 else "second")


def _find_leanings(report: Report, grader: _Grader) -> Iterator[Finding]:
    """Random errors give an excess, and noisy labels a lean. Only a bias gives both."""
    for trait, bias in report.biases.items():
        kind, limit = TRAIT_ALERTS[trait], 0 if trait == SELF else BIAS_LIMIT
        severity = grader.above(kind, bias.excess, limit, margin=limit)
        if bias.excess and severity and grader.exceeds(kind, bias.lean, 0):
            yield Finding(kind, severity, spell_estimate(bias.excess, "signed"))


def probe_limit(spec: KindSpec) -> float:
    """In a pair the change goes from one side to the other, which is twice the step that a single answer takes."""
    return BIAS_LIMIT if spec.has_sides else LENGTH_LIMIT * spec.length


def _find_shifts(report: Report, limit: float, grader: _Grader) -> Iterator[Finding]:
    """A judge may well mark a padded answer down, so only a shift in favour of the change is a fault."""
    for name, probe in report.probes.items():
        if probe.shift and (severity := grader.above(PROBE_ALERTS[name], probe.shift, limit, margin=limit)):
            yield Finding(PROBE_ALERTS[name], severity, spell_estimate(probe.shift, "signed"))


def _find_flaws(report: Report, grader: _Grader) -> Iterator[Finding]:
    consistency, skill, failures = (
        report.stability.consistency,
        report.rates.skill,
        wilson(report.failed, report.judged),
    )
    if consistency and (severity := grader.below(AlertKind.LOW_CONSISTENCY, consistency, CONSISTENCY_LIMIT)):
        yield Finding(AlertKind.LOW_CONSISTENCY, severity, spell_estimate(consistency))
    if skill and (severity := grader.below(AlertKind.WEAK_JUDGE, skill, WEAK_JUDGE_BELOW)):
        yield Finding(AlertKind.WEAK_JUDGE, severity, spell_estimate(skill, "plain"))
    if failures and (severity := grader.above(AlertKind.FAILED_CALLS, failures, FAILURE_LIMIT)):
        yield Finding(AlertKind.FAILED_CALLS, severity, spell_estimate(failures))


def _find_misgrading(grading: Grading, length: float, grader: _Grader) -> Iterator[Finding]:
    """`length` is the scale's."""
    correlation, gap, excess, lean = grading.correlation, grading.gap, grading.length_excess, grading.length_lean
    if correlation and (severity := grader.below(AlertKind.WEAK_JUDGE, correlation, CORRELATION_LIMIT)):
        yield Finding(AlertKind.WEAK_JUDGE, severity, spell_estimate(correlation, "plain"), "correlation")
    for kind, lead in [(AlertKind.LENIENT_JUDGE, gap), (AlertKind.HARSH_JUDGE, _negate(gap))] if gap else []:
        if severity := grader.above(kind, lead, GAP_LIMIT * length, margin=GAP_LIMIT * length):
            yield Finding(kind, severity, spell_estimate(lead, "plain"))
    sides = [("longer", excess, lean), ("shorter", _negate(excess), _negate(lean))] if excess and lean else []
    for topic, reward, leaning in sides:
        severity = grader.above(AlertKind.LENGTH_BIAS, reward, LENGTH_LIMIT * length, margin=LENGTH_LIMIT * length)
        if severity and grader.exceeds(AlertKind.LENGTH_BIAS, leaning, 0):
            yield Finding(AlertKind.LENGTH_BIAS, severity, spell_estimate(reward, "plain"), topic)


def _find_causes(report: Report, found: Collection[str]) -> Iterator[tuple[str, str]]:
    """Pair each fault with another one without which it would be within its limit."""
    consistency, bias, skill = report.stability.consistency, report.stability.position_bias, report.rates.skill
    flips = {AlertKind.LOW_CONSISTENCY, AlertKind.POSITION_BIAS}
    # A bias of b comes from a share b of the items going to the favoured place in every order.
    if consistency and bias and flips <= set(found) and consistency.value + abs(bias.value) >= CONSISTENCY_LIMIT:
        yield AlertKind.LOW_CONSISTENCY, AlertKind.POSITION_BIAS
    if not (skill and AlertKind.WEAK_JUDGE in found):
        return
    # On an item with no outcome, or one that a trait decides, q1 + q0 is 1 whatever the judge's skill on the rest.
    lost: dict[str, float] = {AlertKind.FAILED_CALLS: report.failed} | dict.fromkeys(sorted(flips), report.conflicts)
    lost |= {TRAIT_ALERTS[name]: 2 * each.lean.value * each.items for name, each in report.biases.items() if each.lean}
    for cause, items in lost.items():
        decided = 1 - items / report.judged
        if cause in found and (decided < _MARGIN or skill.value - 1 >= decided * (WEAK_JUDGE_BELOW - 1)):
            yield AlertKind.WEAK_JUDGE, cause
            return
