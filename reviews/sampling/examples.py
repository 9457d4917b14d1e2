"""The labelled items that a judge's prompt was written from. They are no evidence for that prompt."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

from django.db.models import Q, QuerySet

from judging.batches.fingerprints import hash_items, take_fingerprints
from judging.models import Batch, Judge, Run
from reviews.models import LOT, Example, Sample


def record_examples(judge: Judge, sample: Sample, seen: Iterable[int] = ()) -> None:
    """Note that this version was written with the sample's labels at hand, and with all that its base knew.

    `seen` are items that its writer had, even if their labels have been withdrawn or held out since.
    """
    lots = dict(sample.entries.filter(labelled=True).values_list("item", LOT)) | dict.fromkeys(seen, 100)
    prints = hash_items(sample.criterion.batch, lots)
    found = {(item, prints[item], lot < sample.held_out_percent) for item, lot in lots.items()}
    columns = ("item_number", "fingerprint", "held_out")
    found |= set(_list_examples([judge.based_on]).values_list(*columns)) if judge.based_on else set()
    found -= set(_list_examples([judge]).values_list(*columns))
    examples = (Example(judge=judge, **dict(zip(columns, each, strict=True))) for each in sorted(found))
    Example.objects.bulk_create(examples, batch_size=200)


def record_edit(judge: Judge) -> None:
    """Whoever edits a judge's prompt has the labels of every batch that it has been run on."""
    if judge.parameters.get("prompt"):
        runs = Run.objects.filter(judge__name=judge.name, criterion__batch__ready=True)
        for sample in Sample.objects.filter(criterion__in=runs.values("criterion")).select_related("criterion__batch"):
            record_examples(judge, sample)


def find_studied(judges: Iterable[Judge], batch: Batch) -> list[int]:
    """The batch's items whose labels the writer of one of these prompts was shown."""
    return [item_id for item_id, held_out in find_examples(judges, batch).items() if not held_out]


def find_examples(judges: Iterable[Judge], batch: Batch) -> dict[int, bool]:
    """The batch's items that were examples for any of the judges, each with whether it was always held out."""
    examples = _list_examples([judge for judge in judges if judge.based_on_id or judge.parameters.get("prompt")])
    if not examples.exists():
        return {}
    if not batch.live:  # It would be hashed again for each new row, and its rows are new.
        take_fingerprints(batch)
    found: dict[int, bool] = {}
    for held_out in (True, False):
        own = examples.filter(held_out=held_out)
        same = Q(pk__in=own.values("item_number")) | Q(fingerprint__whole__in=own.values("fingerprint"))
        found |= dict.fromkeys(batch.items.filter(same).values_list("pk", flat=True), held_out)
    return found


def _list_examples(judges: list[Judge]) -> QuerySet[Example]:
    versions = [Q(judge__name=judge.name, judge__version__lte=judge.version) for judge in judges]
    return Example.objects.filter(reduce(or_, versions)) if versions else Example.objects.none()
