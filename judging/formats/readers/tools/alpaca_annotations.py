"""AlpacaEval's annotations, which are pairs as they stand: output_1 is the baseline's, and output_2 the model's."""

from collections.abc import Iterator, Mapping

from judging.formats.readers.cells import read_name, read_string
from judging.formats.readers.columns import bind
from judging.formats.readers.tools.marks import Entries, Mark, Origin, Tool, ToolRow, read_number
from judging.kinds.orders import stable_key
from judging.kinds.values import TIE

_PAIR = ("instruction", "input", "output_1", "output_2", "generator_1", "generator_2")
_OF_A_CALL = ("raw_completion", "price_per_example", "time_per_example")  # newer versions put preference_ before each
_EVEN = 1.5


def are_annotations(first: Mapping[str, object]) -> bool:
    """A column of labels or verdicts, or a preference in words, makes it the user's own file."""
    if not first.keys() >= {"instruction", "output_1", "output_2", "preference"}:
        return False
    spelled, value = _spell_preference(first)
    return (value is not None or not spelled) and not bind(["label", "verdict"], first, {})


def _spell_preference(row: Mapping[str, object]) -> tuple[str, float | None]:
    spelled = read_string(row.get("preference")).strip()
    return "" if spelled.lower() == "nan" else spelled, read_number(spelled.replace(",", "."))


def _read_annotations(entries: Entries) -> Iterator[ToolRow]:
    first_authors: dict[int, str] = {}
    for entry in entries():
        mark = _read_preference(entry.value)
        pair = stable_key(*(read_string(entry.value.get(column)) for column in _PAIR))
        yield ToolRow(entry, entry.value, [mark], is_repeat=first_authors.setdefault(pair, mark.author) != mark.author)


def _read_preference(row: Mapping[str, object]) -> Mark:
    """From 1 to 2: one more than the chance that output_2 is better. Early versions wrote 0 for a draw."""
    author, index = read_name(row.get("annotator")), read_name(row.get("annotator_index"))
    if index or author.lower().startswith("human"):
        name, origin, author = "preference", Origin.PERSON, f"annotator {index}" if index else author
    elif author and any(column.endswith(_OF_A_CALL) for column in row):
        name, origin = author, Origin.JUDGE
    else:
        name, origin = "preference", Origin.UNSTATED
    spelled, value = _spell_preference(row)
    # A file that names no annotator may be the user's own, with 0 for the first answer and 1 for the second.
    value, side, chance = _EVEN if value == 0 and author else value, "", None
    if value is not None and 1 <= round(value, 6) <= 2:
        side = TIE if value == _EVEN else "a" if value < _EVEN else "b"
        chance = None if value in (1, _EVEN, 2) else min(max(2 - value, 0), 1)
    reply = read_string(row.get("preference_raw_completion") or row.get("raw_completion"))
    failed = not spelled or value == -1
    return Mark(name, origin, spelled, author, reply, side=side, chance=chance, compares=True, failed=failed)


ALPACA_EVAL = Tool("AlpacaEval", _read_annotations, subject_field="model_b")
