"""A judge's problems in a stream. Each has one alert, which moves to the newest period that shows it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain

from django.db import transaction

from calibration.alerts.findings import AlertKind, Finding, read_finding
from calibration.alerts.lifecycle import Shown, Trial, list_judges_alerts, list_standing, store_alerts
from calibration.models import Alert
from calibration.stats.rate_drops import PERIODS_KEPT
from judging.batches.lookups import not_archived
from judging.models import Criterion, Run, Series

# Chance can hide a problem for a period or two, and it would then be announced anew.
_CLEAR_PERIODS = 3


def sync_period_alerts(trials: Sequence[Trial], try_period: Callable[[int], list[Trial]]) -> None:
    """`trials` are one judge's on one period, and `try_period` gives those on another, by its criterion's id."""
    run, standing = trials[0].run, list_standing(trials)
    alerts, fall = list_judges_alerts(run), standing.pop(AlertKind.RATE_DROP, None)
    falls = {AlertKind.RATE_DROP.value: fall} if fall and not fall[1].repeats else {}
    store_alerts(alerts.filter(kind=AlertKind.RATE_DROP), falls)

    lasting = alerts.exclude(kind=AlertKind.RATE_DROP)
    unresolved = {read_finding(alert).problem: alert for alert in lasting.filter(resolved_at=None)}
    if run.criterion.archived or run.criterion.batch.archived or not (standing or unresolved):
        return
    periods = _list_periods(run, [alert.run.criterion_id for alert in unresolved.values()])
    newest_first = (trials if pk == run.criterion_id else try_period(pk) for pk in periods)
    shown = _find_lasting({*standing, *unresolved}, newest_first)
    with transaction.atomic():
        Series.objects.select_for_update(no_key=True).filter(pk=run.criterion.batch.series_id or 0).first()
        now = {read_finding(alert).problem: alert for alert in lasting.filter(resolved_at=None)}
        # Another worker may have raised one meanwhile, which this one has not looked for.
        others = [alert.pk for problem, alert in now.items() if problem not in {*standing, *unresolved}]
        kept = {
            problem: (source, _keep_severity(finding, now.get(problem)))
            for problem, (source, finding) in shown.items()
            if problem in now or not finding.cause
        }
        store_alerts(lasting.exclude(pk__in=others), kept)


def _list_periods(run: Run, holders: list[int]) -> list[int]:
    """The criteria of the judge's recent periods, of the run's own and of those with an alert, newest first."""
    runs = Run.objects.filter(run.criterion.same_name_in_runs(), judge__name=run.judge.name)
    criteria = Criterion.objects.filter(
        not_archived(), pk__in=runs.values("criterion"), batch__series=run.criterion.batch.series_id, batch__ready=True
    )
    ids = criteria.order_by("-batch__starts_on").values_list("pk", flat=True)
    return list(dict.fromkeys([*ids[:PERIODS_KEPT], *ids.filter(pk__in=[run.criterion_id, *holders])]))


def _find_lasting(problems: set[str], newest_first: Iterable[Sequence[Trial]]) -> Shown:
    """Where each was last seen, unless enough periods since have tested for it in vain."""
    shown: Shown = {}
    clear: Counter[str] = Counter()
    for trials in newest_first:
        standing = list_standing(trials)
        effects = {each.problem: (run, each) for run, finding in standing.values() for each in finding.effects}
        ended = (each for each in trials if each.run.criterion.batch.is_over and not each.run.has_work)
        tested = set(chain.from_iterable(each.tested for each in ended))
        for problem in problems - shown.keys():
            found = standing.get(problem) or effects.get(problem)
            if found and (clear[found[1].kind] < _CLEAR_PERIODS or _is_checked(found[1])):
                shown[problem] = found
        clear.update(tested)
        if all(each != "drift judge" and clear[each.split()[0]] >= _CLEAR_PERIODS for each in problems - shown.keys()):
            break
    return shown


def _is_checked(finding: Finding) -> bool:
    """What a drift check has found, only another check can rule out."""
    return any(each.problem == "drift judge" and each.topic != "served" for each in (finding, *finding.effects))


def _keep_severity(finding: Finding, alert: Alert | None) -> Finding:
    """Otherwise a figure that hovers would undo the acknowledgement every few periods."""
    return replace(finding, severity=min(finding.severity, alert.severity)) if alert else finding
