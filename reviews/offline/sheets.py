"""A draw as a file. Neither kind names a model, a verdict or a stratum, and neither has the metadata columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from operator import or_
from uuid import UUID, uuid5

from judging.answers.material import Material
from judging.answers.texts import Text, list_turns
from judging.formats.layouts.label_columns import DONE, head_column
from judging.formats.readers.messages import write_text
from judging.formats.writers import write_rows
from judging.kinds.orders import uploaded_order
from judging.kinds.values import UNSURE
from judging.models import Criterion, Item
from reviews.labels.blinding import blind_material
from reviews.labels.choices import shuffle_order
from reviews.models import Draw, Entry, Label, Lease
from reviews.offline.draws import list_entries, list_sisters

# Excel holds 32,767 UTF-16 units in a cell. A character may take two, and the guard against formulas two more.
_CELL_UNITS = 32_000
_Tickets = Callable[[], Iterator[tuple[Criterion, Lease]]]


def write_draw(criterion: Criterion, draw: Draw | None, *, sheet: bool = False) -> Iterator[bytes]:
    """Write JSON Lines with ids and the answers in uploaded order, or a CSV sheet with tickets and shuffled answers.

    A draw for all criteria gives one file, which names each of them.
    """
    sisters = list_sisters(draw) if draw and draw.shared else []
    if sisters:
        criterion, draw = sisters[0].sample.criterion, sisters[0]
    if sheet:
        return write_sheet([criterion], lambda: _list_tickets(criterion, draw), sisters)
    asked = describe_criterion(criterion)
    cells = (
        {"criteria": [{"name": each.name} | describe_criterion(each) for each in row]} for row in _list_asked(sisters)
    )
    items = (entry.item for piece in list_entries(draw, "item__text") for entry in piece)
    lines = map(or_, (spell_line(criterion, item) for item in items), cells if sisters else repeat(asked))
    return write_lines([criterion], ["id", *(["criteria"] if sisters else asked)], lines)


def write_lines(sources: Sequence[Criterion], first: list[str], lines: Iterable[dict[str, object]]) -> Iterator[bytes]:
    """The lines are about items of the `sources`, and have the `first` columns ahead of an item's."""
    answers = [name for name in sources[0].batch.spec.columns if name.startswith("answer")]
    columns = [*first, *_name_context(sources), "prompt", *answers, "reference"]
    return write_rows(lines, dict.fromkeys(columns, object), "jsonl")


def _name_context(sources: Sequence[Criterion]) -> list[str]:
    return ["context"] * any(each.batch.context_columns for each in sources)


def _list_asked(sisters: Sequence[Draw]) -> Iterator[list[Criterion]]:
    """For each row, the criteria that it needs a label on."""
    spared = [(each.sample.criterion, set(each.spared_ids)) for each in sisters]
    for entry_ids in zip(*(each.entry_ids for each in sisters), strict=True):
        yield [criterion for (criterion, own), pk in zip(spared, entry_ids, strict=True) if pk not in own]


def describe_criterion(criterion: Criterion) -> dict[str, object]:
    parts = {"criterion": criterion.question, "scale": criterion.spec.spell_scale(), "guidelines": criterion.guidelines}
    return {name: words for name, words in parts.items() if words}


def spell_line(criterion: Criterion, item: Item, *, compared: bool = False) -> dict[str, object]:
    spec, material = criterion.batch.spec, blind_material(criterion, item, uploaded_order(item.size), compared=compared)
    answers = spec.write_cells([write_text(answer) for answer in material.answers], [], "", "")
    return dict(zip(spec.columns, answers, strict=True)) | {
        "id": item.external_id,
        "context": dict(material.context),
        "prompt": write_text(material.prompt),
        "reference": material.reference,
    }


def write_sheet(sources: Sequence[Criterion], list_tickets: _Tickets, sisters: Sequence[Draw] = ()) -> Iterator[bytes]:
    """A row for each ticket, which comes with the one of the `sources` that its item belongs to."""
    criterion, context = sources[0], _name_context(sources)
    asked = {name: str(words) for name, words in describe_criterion(criterion).items()}
    blanks = ["label", "reviewer", "note"]
    marks: Iterator[dict[str, str]] = repeat({})
    if criteria := [each.sample.criterion for each in sisters]:
        asked = {"criteria": "\n\n".join(map(_spell_criterion, criteria))}
        labels, notes = ({each: head_column(field, each.name) for each in criteria} for field in ("label", "note"))
        blanks = [*labels.values(), "reviewer", *notes.values()]
        marks = ({labels[each]: DONE for each in criteria if each not in row} for row in _list_asked(sisters))
    # The columns depend on the longest texts, so the rows are gone through twice.
    present = {column: None for row in _list_sheet_rows(list_tickets, asked) for column in row}
    sides = [side for side in criterion.spec.sheet_columns(criterion.spec.sizes[-1]) if side in present]
    columns = ["ticket"]
    for name in [*asked, *context, "prompt", "reference", *sides]:
        columns += [name, *(column for column in present if column.startswith(f"{name}_continued_"))]
    rows = map(or_, _list_sheet_rows(list_tickets, asked), marks)
    return write_rows(rows, dict.fromkeys(columns + blanks, str), "csv")


def _spell_criterion(criterion: Criterion) -> str:
    words = " | ".join([*criterion.spec.sheet_words(), UNSURE])
    return "\n".join([f"[{criterion.name}] {words}", *map(str, describe_criterion(criterion).values())])


def _list_sheet_rows(list_tickets: _Tickets, asked: dict[str, str]) -> Iterator[dict[str, str]]:
    for criterion, ticket in list_tickets():
        material = blind_material(criterion, ticket.entry.item, ticket.order, compared=bool(ticket.comparison_id))
        cells = asked | _spell_material(criterion, material)
        yield {"ticket": str(ticket.pk)} | {name: part for cell in cells.items() for name, part in _split(*cell)}


def _list_tickets(criterion: Criterion, draw: Draw | None) -> Iterator[tuple[Criterion, Lease]]:
    for piece in list_entries(draw, "item__text"):
        assert draw is not None
        yield from zip(repeat(criterion), issue_tickets(draw.pk, piece, source=Label.Source.DRAWN))


def issue_tickets(salt: UUID, entries: list[Entry], **fields: object) -> list[Lease]:
    """A draw's tickets and their orders are fixed when its sheet is first written, so every copy is the same."""
    tickets = [
        Lease(
            id=uuid5(salt, str(entry.pk)),
            sample_id=entry.sample_id,
            entry=entry,
            order=shuffle_order(entry.item.size),
            **fields,
        )
        for entry in entries
    ]
    stored = Lease.objects.filter(pk__in=[ticket.pk for ticket in tickets]).values_list("pk", "order")
    if len(orders := dict(stored)) < len(tickets):
        Lease.objects.bulk_create(tickets, ignore_conflicts=True)
        orders = dict(stored.all())
    for ticket in tickets:
        ticket.order = orders[ticket.pk]
    return tickets


def _spell_material(criterion: Criterion, material: Material) -> dict[str, str]:
    sides = criterion.spec.sheet_columns(len(material.answers))
    return {
        "context": "\n\n".join(f"[{name}]\n{words}" for name, words in material.context),
        "prompt": _spell(material.prompt),
        "reference": material.reference,
        **dict(zip(sides, map(_spell, material.answers), strict=True)),
    }


def _spell(text: Text) -> str:
    return text if isinstance(text, str) else "\n\n".join(f"[{turn.role}]\n{turn.spelled}" for turn in list_turns(text))


def _split(column: str, words: str) -> Iterator[tuple[str, str]]:
    """A text that a spreadsheet would cut off goes on in the next columns."""
    size = _CELL_UNITS if max(words, default="") < "\U00010000" else _CELL_UNITS // 2
    yield column, words[:size]
    for number, start in enumerate(range(size, len(words), size), 1):
        yield f"{column}_continued_{number}", words[start : start + size]
