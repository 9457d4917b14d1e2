"""A row per item: the item, its outcome and label, and all that the estimate takes from it."""

from collections.abc import Iterator, Mapping

from calibration.exports.evidence import Evidence, Opinion
from calibration.exports.fetching import fetch_rows, list_ids
from calibration.exports.weights import Weighing
from judging.formats.layouts.rows import item_columns, item_fields
from judging.formats.readers.messages import write_text
from judging.kinds.values import LETTERS, is_letter
from judging.models import Batch, Criterion, Item
from reviews.models import Sample


def result_columns(criterion: Criterion) -> dict[str, type]:
    own = criterion.spec.result_columns
    return {**item_columns(criterion.batch), "outcome": str, "label": str, **own, "cluster": str}


def list_results(batch: Batch, evidence: Evidence) -> Iterator[dict[str, object]]:
    """In the order of the upload, with the items that have not been judged."""
    return _list_rows(batch, evidence.sample, evidence.opinions, Weighing(evidence))


def _list_rows(
    batch: Batch, sample: Sample | None, opinions: Mapping[int, Opinion], weighing: Weighing
) -> Iterator[dict[str, object]]:
    for item in fetch_rows(Item.objects.select_related("text"), list_ids(batch.items.all())):
        weighed = weighing.describe(item.pk)
        # The cluster is text, because many readers would round a number of 63 bits.
        row = item_fields(item, batch.spec) | weighed | {"cluster": f"p{item.prompt_key:016x}"}
        if sample:
            row["held_out"] = sample.holds_out(item.key)
        if opinion := opinions.get(item.pk):
            row |= {"label": opinion.gold or None, "votes": opinion.votes}
        if "best" in batch.spec.result_columns:
            row |= _choose_best(item, weighed.get("ranking"), opinion)
        yield row


def _choose_best(item: Item, ranking: list[str] | None, opinion: Opinion | None) -> dict[str, object]:
    best = opinion.gold if opinion and is_letter(opinion.gold) else ranking[0] if ranking else None
    return {"best": best, "best_answer": write_text(item.text.answers[LETTERS.index(best)])} if best else {}
