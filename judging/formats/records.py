"""Files of verdicts and of labels."""

import json
from dataclasses import dataclass

from judging.formats.sources import Source


@dataclass(frozen=True)
class VerdictRow:
    where: str
    id: str
    order: str
    verdict: str
    reply: str = ""
    # For whoever records these: when `models` is set (MT-Bench judgments), `order` is in terms of these two models,
    # "ab" showing models[0] first, and not of the item's sides. Use `order_for(item.model_names)`, never `order`.
    models: tuple[str, ...] = ()

    def order_for(self, item_models: list[str]) -> str | None:
        """The order in terms of the item's own sides; None when the item is not between this row's models."""
        if not self.models or list(self.models) == item_models:
            return self.order
        return self.order[::-1] if list(self.models) == item_models[::-1] else None


@dataclass(frozen=True)
class LabelRow:
    where: str
    id: str
    label: str
    reviewer: str = ""
    note: str = ""
    ticket: str = ""


def _read(source: Source, names: list[str]) -> list[list[str]]:
    with source.open_text() as text:
        rows = [json.loads(line) for line in text if line.strip()]
    return [[f"line {n}", *(str(row.get(name) or "") for name in names)] for n, row in enumerate(rows, 1)]


def read_verdicts(source: Source) -> list[VerdictRow]:
    return [VerdictRow(*row) for row in _read(source, ["id", "order", "verdict", "reply"])]


def read_labels(source: Source) -> list[LabelRow]:
    return [LabelRow(*row) for row in _read(source, ["id", "label", "reviewer", "note", "ticket"])]
