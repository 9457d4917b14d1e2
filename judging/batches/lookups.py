"""Finding things by the names that users give them."""

from collections.abc import Iterable
from itertools import islice

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from judging.errors import NotFoundError
from judging.models import Batch, Criterion, Judge, Run

_KEYS_PER_QUERY = 900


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


def find_item_ids(batch: Batch, external_ids: Iterable[str]) -> dict[str, int]:
    """Map the user's ids to items' primary keys, leaving out those that the batch lacks."""
    found: dict[str, int] = {}
    keys = map(batch.key_of, external_ids)
    while chunk := list(islice(keys, _KEYS_PER_QUERY)):
        found.update(batch.items.filter(key__in=chunk).values_list("external_id", "pk"))
    return found
