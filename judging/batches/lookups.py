"""Finding things by the names that users give them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext as _

from judging.errors import NotFoundError
from judging.kinds.values import FAILED
from judging.models import Batch, Criterion, Judge, Outcome, Run

# A run that fails on a greater share of its items has something wrong with it.
FAILURE_LIMIT = 0.05

_T = TypeVar("_T")


def ready_batches() -> QuerySet[Batch]:
    return Batch.objects.filter(ready=True)


def not_archived(path: str = "") -> Q:
    """Neither the criterion nor its batch is archived. `path` leads to the criterion, such as "run__criterion__"."""
    return Q(**{f"{path}archived": False, f"{path}batch__archived": False})


def find_batch(name: str) -> Batch:
    batch = ready_batches().filter(name=name).first()
    if batch is None:
        raise NotFoundError(_("There is no batch called “%(name)s”.") % {"name": name})
    return batch


def find_criterion(batch: Batch, name: str | None = None) -> Criterion:
    """Return the batch's criterion of that name, or its first that is not archived."""
    criteria = sorted(batch.criteria.all(), key=lambda criterion: criterion.archived)
    for criterion in criteria:
        if not name or criterion.name == name:
            return criterion
    raise NotFoundError(
        _("The batch has no criterion “%(name)s”. It has: %(known)s.")
        % {"name": name, "known": ", ".join(criterion.name for criterion in criteria)}
    )


def find_judged_criterion(batch: Batch, name: str | None = None) -> Criterion:
    """For reading results: without a name, the first criterion that has any verdict, or else the first."""
    if name:
        return find_criterion(batch, name)
    outcomes = Outcome.objects.filter(run__criterion=OuterRef("pk"), run__purpose=Run.Purpose.EVALUATION)
    return batch.criteria.alias(judged=Exists(outcomes.exclude(value=FAILED))).order_by("archived", "-judged", "pk")[0]


def find_judge(name: str) -> Judge:
    """Return the newest version."""
    judge = Judge.objects.filter(name=name).first()
    if judge is None:
        raise NotFoundError(_("There is no judge called “%(name)s”.") % {"name": name})
    return judge


def evaluations(criterion: Criterion) -> QuerySet[Run]:
    """The runs that can be reported on, newest first."""
    return criterion.runs.filter(purpose=Run.Purpose.EVALUATION).select_related("judge")


def find_run(criterion: Criterion, judge_name: str | None = None) -> Run | None:
    """The run that every page, command and route takes unless told otherwise; one of that judge's, if it is named."""
    runs = evaluations(criterion)
    if judge_name:
        runs = runs.filter(judge__name=judge_name)
    run = choose_run(annotate_failures(runs))
    if run is None and judge_name:
        raise NotFoundError(_("No judge called “%(name)s” has judged this batch.") % {"name": judge_name})
    return run


def annotate_failures(runs: QuerySet[Run]) -> QuerySet[Run]:
    failed = Outcome.objects.filter(run=OuterRef("pk"), value=FAILED).values("run").annotate(count=Count("*"))
    return runs.annotate(failures=Subquery(failed.values("count")))


def choose_run(runs: Iterable[Any]) -> Run | None:
    """Of one criterion's evaluations, as `annotate_failures` gives them."""

    def merit(run: Any) -> tuple[int, ...]:
        failed = (run.failures or 0) / run.concluded if run.concluded else 1
        # Under a cap, a period's run is meant to end in a pause.
        finished = run.state == Run.State.FINISHED or run.live or (run.state == Run.State.PAUSED and run.covers_period)
        return (
            failed < 0.5,
            run.concluded > 0,
            finished,
            run.is_representative,
            run.concluded,
            failed <= FAILURE_LIMIT,
            run.pk,
        )

    return max(runs, key=merit, default=None)


def in_pieces(values: Iterable[_T], size: int = 900) -> Iterator[list[_T]]:
    """Cut a sequence of any length into lists, by default of a size that fits one query."""
    left = iter(values)
    return iter(lambda: list(islice(left, size)), [])


def find_items(batch: Batch, external_ids: Iterable[str], *columns: str) -> dict[str, tuple[Any, ...]]:
    """Map the user's ids to these columns of their items, leaving out those that the batch lacks."""
    pieces = (batch.items.filter(key__in=keys) for keys in in_pieces(map(batch.key_of, external_ids)))
    return {row[0]: row[1:] for items in pieces for row in items.values_list("external_id", *columns)}
