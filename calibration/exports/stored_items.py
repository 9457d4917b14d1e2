"""Reading items with their texts past the ORM, as columns: a model instance for each would take most of the time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from pydantic_core import from_json

from calibration.exports.fetching import check_found, cut_ids
from calibration.stats.arrays import Codes
from judging.answers.texts import Text
from judging.formats.readers.messages import write_text
from judging.kinds import KindSpec
from judging.sql import fetch_ahead

_SELECT = """
    SELECT i.external_id, i.key, i.prompt_key, i.category, t.reference, t.correct, t.claim,
        i.lineup, CAST(t.prompt AS TEXT), CAST(t.answers AS TEXT), CAST(t.extra AS TEXT)
    FROM judging_item i JOIN judging_itemtext t ON t.item_id = i.id
    WHERE {} ORDER BY i.id
"""
_PLAIN_COLUMNS = 7  # The others hold JSON.


@dataclass(frozen=True)
class StoredItems:
    ids: Codes
    external_ids: Sequence[str]
    keys: Sequence[int]
    prompt_keys: Sequence[int]
    categories: Sequence[str]
    references: Sequence[str]
    correct: Sequence[str]
    claims: Sequence[str]
    models: Sequence[list[str]]
    prompts: Sequence[Text]
    answers: Sequence[list[Text]]
    extras: Sequence[dict[str, Any]]

    def write_fields(self, spec: KindSpec) -> dict[str, Sequence[Any]]:
        """The inverse of reading: uploading these columns gives the same items."""
        written = iter(_write_texts(chain.from_iterable(self.answers)))
        answers = [list(islice(written, len(own))) for own in self.answers]
        cells = map(spec.write_cells, answers, self.models, self.claims, self.correct)
        return {
            "id": self.external_ids,
            "prompt": _write_texts(self.prompts),
            **dict(zip(spec.columns, zip(*cells, strict=True), strict=True)),
            "category": self.categories,
            "reference": self.references,
            "extra": self.extras,
        }


def fetch_items(ids: Codes) -> Iterator[StoredItems]:
    """The items with these sorted ids, a few hundred at a time."""
    pieces = cut_ids(ids)
    for wanted, rows in zip(pieces, fetch_ahead(map(_write_query, pieces)), strict=True):
        check_found(wanted, rows)
        columns = list(zip(*rows, strict=True))
        parsed = (from_json(f"[{','.join(column)}]") for column in columns[_PLAIN_COLUMNS:])
        yield StoredItems(wanted, *columns[:_PLAIN_COLUMNS], *parsed)


def _write_texts(texts: Iterable[Text]) -> list[object]:
    # What starts with a letter or a digit cannot pass for a conversation.
    return [text if isinstance(text, str) and text[:1].isalnum() else write_text(text) for text in texts]


def _write_query(ids: Codes) -> str:
    first, last = ids[0], ids[-1]
    if last - first < len(ids):  # An upload's ids mostly have no gaps, and a range is the cheaper to look up.
        return _SELECT.format(f"i.id BETWEEN {first} AND {last} AND t.item_id BETWEEN {first} AND {last}")
    return _SELECT.format(f"i.id IN ({', '.join(map(str, ids.tolist()))})")
