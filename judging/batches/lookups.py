"""Finding things by the names that users give them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from judging.errors import NotFoundError
from judging.models import Batch, Criterion, Judge, Run

_T = TypeVar("_T")


def ready_batches() -> QuerySet[Batch]:
    return Batch.objects.filter(ready=True)


def find_batch(name: str) -> Batch:
    batch = ready_batches().filter(name=name).first()
    if batch is None:
        raise NotFoundError(_("There is no batch called “%(name)s”.") % {"name": name})
    return batch


def find_criterion(batch: Batch, name: str | None = None) -> Criterion:
    """Return the batch's criterion of that name, or its first."""
    criteria = list(batch.criteria.all())
    for criterion in criteria:
        if not name or criterion.name == name:
            return criterion
    raise NotFoundError(
        _("The batch has no criterion “%(name)s”. It has: %(known)s.")
        % {"name": name, "known": ", ".join(criterion.name for criterion in criteria)}
    )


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
    """Return the newest evaluation with outcomes (or else just the newest), by that judge if one is named."""
    runs = evaluations(criterion)
    if judge_name:
        runs = runs.filter(judge__name=judge_name)
    run = runs.filter(concluded__gt=0).first() or runs.first()
    if run is None and judge_name:
        raise NotFoundError(_("No judge called “%(name)s” has judged this batch.") % {"name": judge_name})
    return run


def in_pieces(values: Iterable[_T], size: int = 900) -> Iterator[list[_T]]:
    """Cut a sequence of any length into lists, by default of a size that fits one query."""
    left = iter(values)
    return iter(lambda: list(islice(left, size)), [])


def find_items(batch: Batch, external_ids: Iterable[str], *columns: str) -> dict[str, tuple[Any, ...]]:
    """Map the user's ids to these columns of their items, leaving out those that the batch lacks."""
    pieces = (batch.items.filter(key__in=keys) for keys in in_pieces(map(batch.key_of, external_ids)))
    return {row[0]: row[1:] for items in pieces for row in items.values_list("external_id", *columns)}
