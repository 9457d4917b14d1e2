"""A row per item: the item, its outcome and label, and all that the estimate takes from it."""

import math
from collections.abc import Iterator

from calibration.exports.evidence import Evidence
from calibration.exports.fetching import fetch_rows, list_ids
from judging.formats.cells import write_text
from judging.formats.rows import item_columns, item_fields
from judging.kinds import LETTERS, Kind
from judging.models import Batch, Item

_SAMPLE: dict[str, type] = {"votes": list, "held_out": bool, "stratum": str, "weight": float, "unsure": bool}
_OWN_COLUMNS: dict[str, dict[str, type]] = {
    Kind.PAIR: {**_SAMPLE, "label_score": float, "judge_score": float},
    Kind.SINGLE: {**_SAMPLE, "label_score": float, "judge_score": float},
    Kind.RANKING: {"ranking": list, "best": str, "best_answer": object, **_SAMPLE},
    Kind.CHOICE: {"judge_score": float},
}


def result_columns(batch: Batch) -> dict[str, type]:
    return {**item_columns(batch), "outcome": str, "label": str, **_OWN_COLUMNS[batch.kind], "cluster": str}


def list_results(batch: Batch, evidence: Evidence) -> Iterator[dict[str, object]]:
    """In the order of the upload, with the items that have not been judged."""
    for item in fetch_rows(Item.objects.select_related("text"), list_ids(batch.items.all())):
        row = item_fields(item, batch.kind)
        # Text, because many readers would round a number of 63 bits.
        row["cluster"] = f"p{item.prompt_key:016x}"
        if evidence.sample:
            row["held_out"] = evidence.sample.holds_out(item.key)
        opinion = evidence.opinions.get(item.pk)
        if opinion:
            row |= {"label": opinion.gold or None, "votes": opinion.votes}
        index = evidence.locate(item.pk)
        ranking = ""
        if index is not None and (frame := evidence.frame):
            label_score = float(frame.labels[index])
            ranking = frame.rankings.names[frame.rankings.codes[index]]
            row |= evidence.weigh(index) | {
                "outcome": frame.outcomes.names[frame.outcomes.codes[index]],
                "unsure": bool(frame.unsure[index]),
                "label_score": None if math.isnan(label_score) else label_score,
                "judge_score": float(frame.scores[index]),
            }
        if batch.kind == Kind.RANKING:
            row |= _choose_best(item, ranking, opinion.gold if opinion else "")
        yield row


def _choose_best(item: Item, ranking: str, gold: str) -> dict[str, object]:
    best = gold if len(gold) == 1 else ranking[:1]
    answer = write_text(item.text.answers[LETTERS.index(best)]) if best else None
    return {"ranking": list(ranking) or None, "best": best or None, "best_answer": answer}
