"""What one call shows of an item, fenced off as data."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

from judging.answers.texts import Text
from judging.judges.prompts.markdown import strip_markdown
from judging.kinds import KindSpec
from judging.kinds.orders import arrange
from judging.kinds.values import LETTERS
from judging.models import Item


@dataclass(frozen=True, slots=True)
class Material:
    spec: KindSpec
    prompt: Text
    answers: Sequence[Text]  # as shown
    reference: str
    context: str
    words: str  # all of the above: whatever a verdict could have been planted in
    code: str  # ends every tag, and is nowhere in `words`, so no text can close its fence

    def fence(self, name: str, text: Text) -> str:
        if not isinstance(text, str):
            text = "\n".join(self.fence(turn["role"], turn["content"]) for turn in text)
        return f"<{name}-{self.code}>\n{text}\n</{name}-{self.code}>"

    def fence_answers(self) -> list[str]:
        if len(self.answers) == 1:
            return [self.fence("answer", self.answers[0])]
        lettered = zip(LETTERS.upper(), self.answers, strict=False)
        if self.spec.exact_match:
            return [self.fence("options", "\n".join(f"{letter}. {_flatten(text)}" for letter, text in lettered))]
        return [self.fence(f"answer_{letter}", text) for letter, text in lettered]


def gather_material(item: Item, spec: KindSpec, order: str, columns: Sequence[str], plain: bool) -> Material:
    text = item.text
    answers = [strip_markdown(answer) for answer in text.answers] if plain else text.answers
    # A question's reference would give its answer away.
    reference = "" if text.correct else text.reference
    context = "\n".join(f"{column}: {cell}" for column in columns if (cell := _read_cell(item, column)))
    words = "\n".join([context, reference, _flatten(text.prompt), *map(_flatten, answers)])
    return Material(spec, text.prompt, arrange(answers, order), reference, context, words, _choose_code(words))


def _flatten(text: Text) -> str:
    return text if isinstance(text, str) else "\n".join(turn["content"] for turn in text)


def _choose_code(words: str) -> str:
    """Derive the code from the words, so that an identical item makes an identical request."""
    encoded, number = words.encode(), 0
    while (code := f"{(number := crc32(encoded, number + 1)) % 16**6:06x}") in words:
        pass
    return code


def _read_cell(item: Item, column: str) -> str:
    """A dot is either part of the column's name or a step into it."""
    cell = {**item.text.extra, "id": item.external_id, "category": item.category}
    found: object = cell
    for step in [column] if column in cell else column.split("."):
        found = found.get(step) if isinstance(found, dict) else None
    if found is None:
        return ""
    return found if isinstance(found, str) else json.dumps(found, ensure_ascii=False, sort_keys=True)
