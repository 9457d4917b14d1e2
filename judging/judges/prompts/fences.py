"""An item's material, fenced off as data for one call."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from zlib import crc32

from judging.answers.material import Material, Passage, find_cell, spell_cell
from judging.answers.texts import Text, list_turns, spell
from judging.judges.prompts.markdown import strip_markdown
from judging.kinds import KindSpec
from judging.kinds.values import LETTERS
from judging.models import Item, Run


@dataclass(frozen=True, slots=True)
class Fenced:
    spec: KindSpec
    material: Material
    context: str
    words: str  # all of the item's: whatever a verdict could have been planted in
    code: str  # ends every tag, and is nowhere in `words`, so no text can close its fence

    def fence(self, name: str, text: Text) -> str:
        if not isinstance(text, str):
            text = "\n".join(self.fence(turn.role, turn.spelled) for turn in list_turns(text))
        return f"<{name}-{self.code}>\n{text}\n</{name}-{self.code}>"

    def fence_answers(self) -> list[str]:
        answers = self.material.answers
        if len(answers) == 1:
            return [self.fence("answer", answers[0])]
        lettered = zip(LETTERS.upper(), answers, strict=False)
        if self.spec.exact_match:
            return [self.fence("options", "\n".join(f"{letter}. {spell(text)}" for letter, text in lettered))]
        return [self.fence(f"answer_{letter}", text) for letter, text in lettered]


def fence_material(run: Run, item: Item, material: Material, order: str, plain: bool) -> Fenced:
    """Add what is the judge's alone: the run's own columns and, with `plain`, answers without their formatting."""
    if plain:
        material = replace(material, answers=[strip_markdown(answer) for answer in material.answers])
    passages = [*material.context, *_read_columns(item, run.context_columns)]
    context = "\n".join(f"{name}: {words}" for name, words in passages if words)
    as_uploaded = (material.answers[order.index(letter)] for letter in sorted(order))
    words = "\n".join([context, material.reference, spell(material.prompt), *map(spell, as_uploaded)])
    return Fenced(run.criterion.spec, material, context, words, choose_code(words))


def _read_columns(item: Item, columns: Sequence[str]) -> list[Passage]:
    cells = {**item.text.extra, "id": item.external_id, "category": item.category}
    return [Passage(column, spell_cell(find_cell(cells, column))) for column in columns]


def choose_code(words: str) -> str:
    """Derive the code from the words, so that an identical item makes an identical request."""
    encoded, number = words.encode(), 0
    while (code := f"{(number := crc32(encoded, number + 1)) % 16**6:06x}") in words:
        pass
    return code
