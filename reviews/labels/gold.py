"""Adding labels, and the gold label that follows from them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judging.batches.lookups import in_pieces
from judging.kinds import KindSpec
from judging.kinds.values import WITHDRAWN
from judging.sql import execute, insert, select, slots
from reviews.models import Label, Sample

# An entry's standing labels: a vote under each reviewer's name, and at most one ruling, under None.
_Standing = dict[str | None, Label]
_SET_RESULT = "UPDATE reviews_entry SET votes = %s, given = %s, gold = %s, labelled = %s, ruled = %s, reserved = FALSE"


class Changes(NamedTuple):
    added: int
    changed: int  # these replaced or withdrew their reviewer's label, or a ruling


def choose_gold(spec: KindSpec, votes: Sequence[str], ruling: str = "") -> str:
    """A ruling, or else what the votes come to. Empty without votes, and while they are a dispute."""
    return ruling or spec.choose_gold(votes)


def add_labels(spec: KindSpec, sample: Sample, labels: Sequence[Label], *, first: bool = False) -> Changes:
    """Save the labels that say something new. The caller holds the sample's lock, and may know that they are first."""
    by_entry: dict[int, list[Label]] = defaultdict(list)
    for label in labels:
        by_entry[label.entry_id].append(label)
    counts = [_add_piece(spec, {pk: by_entry[pk] for pk in piece}, first) for piece in in_pieces(list(by_entry))]
    saved, changed = sum(saved for saved, _changed in counts), sum(changed for _saved, changed in counts)
    if saved:
        sample.revision += 1
        execute("UPDATE reviews_sample SET revision = %s WHERE id = %s", sample.revision, sample.pk)
    return Changes(saved - changed, changed)


def find_earlier(labels: Sequence[Label]) -> Iterator[tuple[Label, Label]]:
    """Pair each label with the standing one whose place it would take."""
    for piece in in_pieces(labels):
        standing = _read_standing([label.entry_id for label in piece])
        yield from ((label, earlier) for label in piece if (earlier := standing[label.entry_id].get(find_seat(label))))


def _read_standing(entry_ids: Sequence[int]) -> dict[int, _Standing]:
    standing: dict[int, _Standing] = defaultdict(dict)
    for label in select(Label, f"WHERE standing AND entry_id IN {slots(entry_ids)}", *entry_ids):
        standing[label.entry_id][find_seat(label)] = label
    return standing


def _add_piece(spec: KindSpec, by_entry: dict[int, list[Label]], first: bool) -> tuple[int, int]:
    """Return how many labels were saved, and how many of those replaced one."""
    standing = defaultdict(dict) if first else _read_standing(list(by_entry))
    added: list[Label] = []
    replaced: list[int] = []
    by_result: dict[tuple[tuple[str, ...], str], list[int]] = defaultdict(list)
    for entry_id, labels in by_entry.items():
        if seated := seat_labels(spec, standing[entry_id], labels):
            added += [label for label, _earlier in seated]
            replaced += [earlier.pk for _label, earlier in seated if earlier]
            by_result[tally(standing[entry_id])].append(entry_id)
    for piece in in_pieces(replaced):
        Label.objects.filter(pk__in=piece).update(standing=False)
    insert(added)
    for (votes, ruling), entry_ids in by_result.items():
        result = [json.dumps(votes), len(votes), choose_gold(spec, votes, ruling), bool(votes or ruling), bool(ruling)]
        execute(f"{_SET_RESULT} WHERE id IN {slots(entry_ids)}", *result, *entry_ids)
    return len(added), len(replaced)


def seat_labels(spec: KindSpec, seats: _Standing, labels: Sequence[Label]) -> list[tuple[Label, Label | None]]:
    """Put one entry's labels in their seats, unsaved. Return those that say something new, with those they replace."""
    seated = []
    for label in labels:
        if _is_news(label, seats.get(find_seat(label))):
            seated.append((label, seats.pop(find_seat(label), None)))
            label.standing = label.value != WITHDRAWN
            if label.standing:
                seats[find_seat(label)] = label
            label.gold = choose_gold(spec, *tally(seats))
    for _label, earlier in seated:
        if earlier:
            earlier.standing = False
    return seated


def find_seat(label: Label) -> str | None:
    return None if label.source == Label.Source.RULING else label.reviewer


def _is_news(label: Label, earlier: Label | None) -> bool:
    if label.value == WITHDRAWN:
        return earlier is not None and earlier.reviewer == label.reviewer
    if earlier is None:
        return True
    return (label.value, label.simulated, label.note) != (earlier.value, earlier.simulated, earlier.note)


def tally(seats: _Standing) -> tuple[tuple[str, ...], str]:
    votes = tuple(sorted(label.value for seat, label in seats.items() if seat is not None))
    return votes, seats[None].value if None in seats else ""
