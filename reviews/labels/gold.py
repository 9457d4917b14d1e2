"""Adding labels, and the gold label that follows from them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from judging.batches.lookups import in_pieces
from judging.kinds.values import WITHDRAWN
from reviews.models import Entry, Label, Sample

# An entry's standing labels: a vote under each reviewer's name, and at most one ruling, under None.
_Standing = dict[str | None, Label]


def choose_gold(votes: Sequence[str], ruling: str = "") -> str:
    """A ruling, else what more than half of the votes say, else nothing. “Cannot tell” is a vote like any other."""
    if ruling or not votes:
        return ruling
    value, count = Counter(votes).most_common(1)[0]
    return value if 2 * count > len(votes) else ""


def add_labels(sample: Sample, labels: Sequence[Label]) -> int:
    """Save the labels that say something new, and return how many did. The caller holds the sample's lock."""
    by_entry: dict[int, list[Label]] = defaultdict(list)
    for label in labels:
        by_entry[label.entry_id].append(label)
    added = sum(_add_piece({pk: by_entry[pk] for pk in piece}) for piece in in_pieces(list(by_entry)))
    if added:
        sample.revision += 1
        sample.save(update_fields=["revision"])
    return added


def _add_piece(by_entry: dict[int, list[Label]]) -> int:
    standing: dict[int, _Standing] = defaultdict(dict)
    for label in Label.objects.filter(entry_id__in=list(by_entry), standing=True):
        standing[label.entry_id][_seat(label)] = label

    added: list[Label] = []
    replaced: list[int] = []
    by_result: dict[tuple[tuple[str, ...], str], list[int]] = defaultdict(list)
    for entry_id, labels in by_entry.items():
        seats, before = standing[entry_id], len(added)
        for label in labels:
            if not _is_news(label, seats.get(_seat(label))):
                continue
            if earlier := seats.pop(_seat(label), None):
                earlier.standing = False
                replaced.append(earlier.pk)
            label.standing = label.value != WITHDRAWN
            if label.standing:
                seats[_seat(label)] = label
            label.gold = choose_gold(*_tally(seats))
            added.append(label)
        if len(added) > before:
            by_result[_tally(seats)].append(entry_id)

    for piece in in_pieces(replaced):
        Label.objects.filter(pk__in=piece).update(standing=False)
    Label.objects.bulk_create(added)
    for (votes, ruling), entry_ids in by_result.items():
        Entry.objects.filter(pk__in=entry_ids).update(
            votes=list(votes),
            given=len(votes),
            gold=choose_gold(votes, ruling),
            labelled=bool(votes or ruling),
            ruled=bool(ruling),
            reserved=False,
        )
    return len(added)


def _seat(label: Label) -> str | None:
    return None if label.source == Label.Source.RULING else label.reviewer


def _is_news(label: Label, earlier: Label | None) -> bool:
    if label.value == WITHDRAWN:
        return earlier is not None and earlier.reviewer == label.reviewer
    if earlier is None:
        return True
    return (label.value, label.simulated) != (earlier.value, earlier.simulated) or label.note not in ("", earlier.note)


def _tally(seats: _Standing) -> tuple[tuple[str, ...], str]:
    votes = tuple(sorted(label.value for seat, label in seats.items() if seat is not None))
    return votes, seats[None].value if None in seats else ""
