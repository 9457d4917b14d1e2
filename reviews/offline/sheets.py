"""A draw as a file. Neither kind names a model, a verdict or a stratum, and neither has the metadata columns."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import or_
from uuid import uuid5

from judging.answers.material import Material
from judging.answers.texts import Text, list_turns
from judging.formats.layouts.label_columns import DONE, head_column
from judging.formats.readers.messages import write_text
from judging.formats.writers import write_rows
from judging.kinds.orders import uploaded_order
from judging.kinds.values import UNSURE
from judging.models import Criterion
from reviews.labels.blinding import blind_material
from reviews.labels.choices import shuffle_order
from reviews.models import Draw, Entry, Label, Lease
from reviews.offline.draws import list_entries, list_sisters

# Excel holds 32,767 UTF-16 units in a cell. A character may take two, and the guard against formulas two more.
_CELL_UNITS = 32_000


def write_draw(criterion: Criterion, draw: Draw | None, *, sheet: bool = False) -> Iterator[bytes]:
    """Write JSON Lines with ids and the answers in uploaded order, or a CSV sheet with tickets and shuffled answers.

    A draw for all criteria gives one file, which names each of them.
    """
    sisters = list_sisters(draw) if draw and draw.shared else []
    if sisters:
        criterion, draw = sisters[0].sample.criterion, sisters[0]
    context = ["context"] if criterion.batch.context_columns else []
    if sheet:
        return _write_sheet(criterion, draw, sisters, context)
    asked = _describe(criterion)
    cells = ({"criteria": [{"name": each.name} | _describe(each) for each in row]} for row in _list_asked(sisters))
    answers = [name for name in criterion.batch.spec.columns if name.startswith("answer")]
    columns = ["id", *(["criteria"] if sisters else asked), *context, "prompt", *answers, "reference"]
    lines = map(or_, _list_lines(criterion, draw), cells if sisters else repeat(asked))
    return write_rows(lines, dict.fromkeys(columns, object), "jsonl")


def _list_asked(sisters: Sequence[Draw]) -> Iterator[list[Criterion]]:
    """For each row, the criteria that it needs a label on."""
    spared = [(each.sample.criterion, set(each.spared_ids)) for each in sisters]
    for entry_ids in zip(*(each.entry_ids for each in sisters), strict=True):
        yield [criterion for (criterion, own), pk in zip(spared, entry_ids, strict=True) if pk not in own]


def _describe(criterion: Criterion) -> dict[str, object]:
    parts = {"criterion": criterion.question, "scale": criterion.spec.spell_scale(), "guidelines": criterion.guidelines}
    return {name: words for name, words in parts.items() if words}


def _list_lines(criterion: Criterion, draw: Draw | None) -> Iterator[dict[str, object]]:
    spec = criterion.batch.spec
    for item in (entry.item for piece in list_entries(draw, "item__text") for entry in piece):
        material = blind_material(criterion, item, uploaded_order(item.size))
        answers = spec.write_cells([write_text(answer) for answer in material.answers], [], "", "")
        yield dict(zip(spec.columns, answers, strict=True)) | {
            "id": item.external_id,
            "context": dict(material.context),
            "prompt": write_text(material.prompt),
            "reference": material.reference,
        }


def _write_sheet(criterion: Criterion, draw: Draw | None, sisters: list[Draw], context: list[str]) -> Iterator[bytes]:
    asked, blanks = {name: str(words) for name, words in _describe(criterion).items()}, ["label", "reviewer", "note"]
    marks: Iterator[dict[str, str]] = repeat({})
    if criteria := [each.sample.criterion for each in sisters]:
        asked = {"criteria": "\n\n".join(map(_spell_criterion, criteria))}
        labels, notes = ({each: head_column(field, each.name) for each in criteria} for field in ("label", "note"))
        blanks = [*labels.values(), "reviewer", *notes.values()]
        marks = ({labels[each]: DONE for each in criteria if each not in row} for row in _list_asked(sisters))
    # The columns depend on the longest texts, so the rows are gone through twice.
    present = {column: None for row in _list_sheet_rows(criterion, draw, asked) for column in row}
    sides = [side for side in criterion.spec.sheet_columns(criterion.spec.sizes[-1]) if side in present]
    columns = ["ticket"]
    for name in [*asked, *context, "prompt", "reference", *sides]:
        columns += [name, *(column for column in present if column.startswith(f"{name}_continued_"))]
    rows = map(or_, _list_sheet_rows(criterion, draw, asked), marks)
    return write_rows(rows, dict.fromkeys(columns + blanks, str), "csv")


def _spell_criterion(criterion: Criterion) -> str:
    words = " | ".join([*criterion.spec.sheet_words(), UNSURE])
    return "\n".join([f"[{criterion.name}] {words}", *map(str, _describe(criterion).values())])


def _list_sheet_rows(criterion: Criterion, draw: Draw | None, asked: dict[str, str]) -> Iterator[dict[str, str]]:
    for piece in list_entries(draw, "item__text"):
        assert draw is not None
        for entry, ticket in zip(piece, _issue_tickets(draw, piece), strict=True):
            cells = asked | _spell_material(criterion, blind_material(criterion, entry.item, ticket.order))
            yield {"ticket": str(ticket.pk)} | {name: part for cell in cells.items() for name, part in _split(*cell)}


def _issue_tickets(draw: Draw, entries: list[Entry]) -> list[Lease]:
    """A draw's tickets and their orders are fixed when its sheet is first written, so every copy is the same."""
    tickets = [
        Lease(
            id=uuid5(draw.pk, str(entry.pk)),
            sample_id=draw.sample_id,
            entry=entry,
            order=shuffle_order(entry.item.size),
            source=Label.Source.DRAWN,
        )
        for entry in entries
    ]
    ids = [ticket.pk for ticket in tickets]
    if len(stored := Lease.objects.in_bulk(ids)) < len(ids):
        Lease.objects.bulk_create(tickets, ignore_conflicts=True)
        stored = Lease.objects.in_bulk(ids)
    return [stored[pk] for pk in ids]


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
