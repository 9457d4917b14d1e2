"""Which of a criterion's probes speak for their judges."""

from django.db.models import Count, Q, QuerySet

from calibration.reports.building import MIN_EVIDENCE
from judging.kinds.values import FAILED
from judging.models import Run


def choose_probes(runs: QuerySet[Run]) -> list[Run]:
    """Each judge's newest probe of each strategy, oldest first.

    One that is unfinished, or has fewer than 30 items, displaces none that says more.
    """
    counted = Count("outcomes", filter=Q(outcomes__trail__gt="") & ~Q(outcomes__value=FAILED))
    probes = runs.filter(purpose__in=Run.PROBING, concluded__gt=0).annotate(counted=counted)
    ranked = sorted(
        probes.select_related("judge", "criterion__batch"),
        key=lambda probe: (min(probe.counted, MIN_EVIDENCE), probe.state == Run.State.FINISHED, probe.pk),
    )
    return sorted({(probe.judge_id, probe.strategy): probe for probe in ranked}.values(), key=lambda probe: probe.pk)


def find_probes(run: Run) -> dict[str, Run]:
    """By strategy, those of the run's judge, in that version, on the same criterion."""
    return {probe.strategy: probe for probe in choose_probes(run.criterion.runs.filter(judge=run.judge_id))}
