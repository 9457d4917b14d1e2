"""Drawn items as files. Neither kind names a model, a verdict or a stratum."""

from collections.abc import Iterator, Sequence

from judging.answers.texts import Text
from judging.batches.lookups import in_pieces
from judging.formats.layouts.rows import item_columns, item_fields
from judging.formats.writers import write_rows
from judging.kinds.orders import arrange
from judging.models import Batch, Criterion, Item, ItemText
from reviews.labels.choices import shuffle_order
from reviews.models import Entry, Label, Lease

# Extra columns stay out as well: they can hold anything, a model's name included.
_BLIND_COLUMNS = ("id", "prompt", "answer", "answer_a", "answer_b", "answers", "reference")


def write_draw(criterion: Criterion, items: Sequence[Item], *, sheet: bool = False) -> Iterator[bytes]:
    """Write JSON Lines with ids and the answers as uploaded, or a CSV sheet with tickets and shuffled answers."""
    if sheet:
        sides = criterion.spec.sheet_columns(max((item.size for item in items), default=0))
        columns = dict.fromkeys(["ticket", "prompt", "reference", *sides, "label", "reviewer", "note"], str)
        return write_rows(_sheet_rows(criterion, items, sides), columns, "csv")
    return write_rows(blind_rows(criterion.batch, items), _blind_columns(criterion.batch), "jsonl")


def blind_rows(batch: Batch, items: Sequence[Item]) -> Iterator[dict[str, object]]:
    columns = _blind_columns(batch)
    for piece in _load_texts(items):
        for item in piece:
            fields = item_fields(item, batch.spec)
            yield {name: fields[name] for name in columns}


def _blind_columns(batch: Batch) -> dict[str, type]:
    return {name: kind for name, kind in item_columns(batch).items() if name in _BLIND_COLUMNS}


def _load_texts(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Yield copies with their texts, a piece at a time, so that a large draw is never all in memory."""
    for piece in in_pieces([item.pk for item in items]):
        texts = ItemText.objects.select_related("item").in_bulk(piece)
        yield [texts[pk].item for pk in piece]


def _sheet_rows(criterion: Criterion, items: Sequence[Item], sides: list[str]) -> Iterator[dict[str, object]]:
    for piece in _load_texts(items):
        entries = {each.item_id: each for each in Entry.objects.filter(sample__criterion=criterion, item__in=piece)}
        tickets = Lease.objects.bulk_create(
            Lease(
                sample_id=entries[item.pk].sample_id,
                entry=entries[item.pk],
                order=shuffle_order(item.size),
                source=Label.Source.DRAWN,
            )
            for item in piece
        )
        for item, ticket in zip(piece, tickets, strict=True):
            answers = map(_spell, arrange(item.text.answers, ticket.order))
            row = {"ticket": str(ticket.pk), "prompt": _spell(item.text.prompt), "reference": item.text.reference}
            yield {**row, **dict(zip(sides, answers, strict=False))}


def _spell(text: Text) -> str:
    return text if isinstance(text, str) else "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in text)
