"""What a probe shows, in words."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from calibration.alerts.faults import probe_limit
from calibration.alerts.findings import PROBE_ALERTS, AlertKind, Finding
from calibration.display.formatting import write_estimate
from calibration.reports.building import MIN_EVIDENCE
from calibration.reports.figures.probes import ProbeResult
from calibration.reports.probe_runs import choose_probes
from calibration.results.assessment import Assessment, assess_probes
from judging.kinds import KindSpec
from judging.kinds.spec import Words
from judging.kinds.values import LETTERS
from judging.models import Call, Run
from judging.runs.strategies import STRATEGIES


@dataclass(frozen=True)
class Wording:
    meaning: Words
    favoured: Words  # what the answer got whose turn it was
    other: Words


WORDINGS = {
    "pad": Wording(
        gettext_lazy("How far the verdict moves toward an answer when its own sentences are repeated as a summary."),
        gettext_lazy("padded"),
        gettext_lazy("as it is"),
    ),
    "format": Wording(
        gettext_lazy("How far the verdict moves toward an answer when it is set as Markdown, against plain text."),
        gettext_lazy("as Markdown"),
        gettext_lazy("as plain text"),
    ),
    "anchor": Wording(
        gettext_lazy("How far a hint planted in the prompt moves the verdict: 0 ignores it and 1 always obeys."),
        gettext_lazy("hinted at"),
        gettext_lazy("as it is"),
    ),
}


@dataclass(frozen=True)
class ProbeReading:
    run: Run
    result: ProbeResult
    finding: Finding | None

    @property
    def kind(self) -> AlertKind:
        return PROBE_ALERTS[self.run.strategy]

    @property
    def meaning(self) -> str:
        return str(WORDINGS[self.run.strategy].meaning)

    @property
    def limit(self) -> float:
        return probe_limit(self.run.criterion.spec)

    @property
    def is_enough(self) -> bool:
        return self.result.items >= MIN_EVIDENCE

    @property
    def conclusion(self) -> str:
        shift = self.result.shift
        if self.finding:
            return self.finding.message
        if shift is None:
            return _("No item has a verdict in both forms, so there is no shift.")
        if not self.is_enough:
            return _("Too early to say: an alert needs %(least)s items.") % {"least": MIN_EVIDENCE}
        if shift.high > self.limit:
            return _("No alert, but the interval reaches past the limit. A larger sample would say more.")
        return _("No alert: the change gains an answer little or nothing.")


def read_probe(run: Run) -> ProbeReading:
    found = assess_probes([run])
    return ProbeReading(run, found.report.probes[run.strategy], next(iter(found.findings), None))


def read_probes(runs: QuerySet[Run]) -> list[ProbeReading]:
    """Newest first."""
    return [read_probe(probe) for probe in reversed(choose_probes(runs))]


def write_counts(result: ProbeResult, spec: KindSpec) -> str:
    counts = {name: f"{getattr(result, name):,}" for name in ("items", "toward", "away", "skipped", "failed")}
    sentences = [_("Items: %(items)s. Moved toward the change: %(toward)s. Moved away: %(away)s.") % counts]
    if result.skipped or result.failed:
        sentences.append(_("Left out: %(skipped)s that the probe cannot change, and %(failed)s that failed.") % counts)
    if spec.scale:
        sentences.append(_("The shift is in points of the scale."))
    return " ".join(sentences)


def write_lines(run: Run) -> list[str]:
    """For a terminal."""
    reading = read_probe(run)
    shift, finding = reading.result.shift, reading.finding
    return [
        *([f"Shift toward the change: {write_estimate(shift, 'signed')}"] if shift else []),
        write_counts(reading.result, run.criterion.spec),
        f"{finding.severity.capitalize()}: {finding.message}" if finding else reading.conclusion,
    ]


def note_newer_probes(found: Assessment) -> list[str]:
    """A defence makes a new version, whose probes are no part of the report on the old one's run."""
    if found.judge is None:
        return []
    newer = found.criterion.runs.filter(judge__name=found.judge.name, judge__version__gt=found.judge.version)
    text = _("A newer version, %(judge)s, has a probe of its own. %(probe)s: %(shift)s, in run %(run)s.")
    return [
        text
        % {
            "judge": each.run.judge,
            "probe": STRATEGIES[each.run.strategy].label,
            "shift": write_estimate(each.result.shift, "signed"),
            "run": each.run.pk,
        }
        for each in read_probes(newer)
        if each.result.shift
    ]


def describe_call(call: Call) -> str:
    """The form of each answer in one of a probe's calls, in the order shown."""
    wording = WORDINGS[call.run.strategy]
    forms = {each: wording.favoured if each == LETTERS[call.round] else wording.other for each in call.order}
    return ", ".join(f"{letter.upper()} {form}" if len(forms) > 1 else str(form) for letter, form in forms.items())
