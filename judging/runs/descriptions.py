"""A run in words, for its page and for the terminal."""

from collections.abc import Iterable

from django.db.models import Count
from django.utils.translation import gettext as _

from judging.kinds.values import FAILED
from judging.models import Call, Outcome, Run
from judging.runs.strategies import STRATEGIES
from judging.runs.strategies.pooling import POOLINGS
from judging.stored_messages import name_culprit, translate_stored

RECENT_FAILURES = 500
_ERRORS_SHOWN = 5


def count_failures(runs: Iterable[Run]) -> dict[int, int]:
    """Map each run that has failed items to their number."""
    return dict(Outcome.objects.filter(run__in=runs, value=FAILED).values_list("run").annotate(Count("pk")))


def list_common_errors(run: Run) -> list[tuple[str, int]]:
    """Give the commonest errors among the newest failed items, each with how many items it struck."""
    items = run.outcomes.filter(value=FAILED).order_by("-pk").values_list("item", flat=True)[:RECENT_FAILURES]
    calls = run.calls.filter(item__in=list(items), state=Call.State.FAILED)
    errors = calls.values_list("judge", "reply__error").annotate(items=Count("item", distinct=True))
    judges = {judge.pk: judge for judge in run.judges}
    commonest = errors.order_by("-items", "reply__error", "judge")[:_ERRORS_SHOWN]
    causes = ((judges[judge], translate_stored(error), count) for judge, error, count in commonest)
    return [(name_culprit(judge, cause) if len(judges) > 1 else cause, count) for judge, cause, count in causes]


def describe_selection(run: Run) -> str:
    selection, parts = run.selection, []
    if "category" in selection:
        parts.append(_("category “%(name)s”") % {"name": selection["category"]})
    parts += [f"{column} = {' | '.join(values)}" for column, values in selection.get("where", {}).items()]
    if "sample" in selection:
        parts.append(_("a sample of %(sample)s with seed %(seed)s") % selection)
    if "items" in selection:
        parts.append(_("a fixed set"))
    if "recorded" in selection:
        parts.append(_("those that the file of verdicts names"))
    return ", ".join(parts)


def describe_strategy(run: Run) -> str:
    if run.strategy == "rounds":
        return POOLINGS[run.criterion.spec.pooling].rounds_summary % {"count": run.rounds}
    return str(STRATEGIES[run.strategy].label)


def write_duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return _("%(hours)s h %(minutes)s min") % {"hours": hours, "minutes": minutes}
    if minutes:
        return _("%(minutes)s min %(seconds)s s") % {"minutes": minutes, "seconds": seconds}
    return _("%(seconds)s s") % {"seconds": seconds}


def write_rate(per_second: float) -> str:
    if per_second < 1:
        return _("%(rate)s items a minute") % {"rate": f"{60 * per_second:.1f}"}
    return _("%(rate)s items a second") % {"rate": f"{per_second:,.1f}"}
