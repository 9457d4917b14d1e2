"""A row per item: the item, its outcome and label, and all that the estimate takes from it."""

from collections.abc import Iterator, Mapping

from calibration.exports.evidence import Evidence, Opinion
from calibration.exports.fetching import list_ids
from calibration.exports.stored_items import fetch_items
from calibration.exports.weights import Weighing
from judging.formats.layouts.rows import item_columns
from judging.formats.readers.messages import write_text
from judging.formats.writers import Block
from judging.kinds.values import LETTERS, is_letter
from judging.models import Criterion
from reviews.models import Sample


def result_columns(criterion: Criterion) -> dict[str, type]:
    spec = criterion.spec
    return {
        **item_columns(criterion.batch),
        "outcome": spec.value_type,
        "label": spec.value_type,
        **spec.result_columns,
        "cluster": str,
    }


def list_results(criterion: Criterion, evidence: Evidence) -> Iterator[Block]:
    """In the order of the upload, with the items that have not been judged."""
    return _list_blocks(criterion, evidence.sample, evidence.opinions, Weighing(evidence))


def _list_blocks(
    criterion: Criterion, sample: Sample | None, opinions: Mapping[int, Opinion], weighing: Weighing
) -> Iterator[Block]:
    batch, spec = criterion.batch, criterion.spec
    for items in fetch_items(list_ids(batch.items.all())):
        given = list(map(opinions.get, items.ids.tolist()))
        block = items.write_fields(batch.spec) | weighing.describe(items.ids)
        block["label"] = [opinion and spec.write_gold(opinion.gold) for opinion in given]
        block["votes"] = [opinion and opinion.votes for opinion in given]
        # The cluster is text, because many readers would round a number of 63 bits.
        block["cluster"] = [f"p{key:016x}" for key in items.prompt_keys]
        block["held_out"] = [
            sample and sample.holds_out(*each) for each in zip(items.ids.tolist(), items.keys, strict=True)
        ]
        if "best" in batch.spec.result_columns:
            block["best"] = list(map(_choose_best, block["ranking"], given))
            block["best_answer"] = [
                best and write_text(answers[LETTERS.index(best)])
                for best, answers in zip(block["best"], items.answers, strict=True)
            ]
        yield block


def _choose_best(ranking: list[str] | None, opinion: Opinion | None) -> str | None:
    return opinion.gold if opinion and is_letter(opinion.gold) else ranking[0] if ranking else None
