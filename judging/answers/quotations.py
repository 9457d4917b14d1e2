"""Which items a judge's instructions quote."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from judging.answers.material import Material
from judging.answers.texts import list_turns

# In bytes of UTF-8, so that a Chinese character weighs about as much as a short word. Any quotation of 40 is found.
_PASSAGE, _STEP = 32, 8
_SHORTEST_TEXT = 12
# A passage that more prompts have is a pattern, such as a stock refusal, and a rule may well name it.
_MOST_SHARING = 3


def find_quoted(instructions: str, items: Iterable[tuple[int, int, Material]]) -> set[int]:
    """Of the items, each given with its id and its prompt's key, those that the instructions have a passage of."""
    text = _flatten(instructions)
    passages = {text[at : at + _PASSAGE] for at in range(len(text) - _PASSAGE + 1)}
    holders: dict[bytes, dict[int, int]] = defaultdict(dict)
    for item_id, prompt_key, material in items:
        for words in map(_flatten, _list_words(material)):
            if len(words) < _PASSAGE:
                found = {words} if len(words) >= _SHORTEST_TEXT and words in text else set()
            elif passages.isdisjoint(_cut(words, _STEP)):
                continue
            else:
                found = passages.intersection(_cut(words, 1))
            for passage in found:
                holders[passage][item_id] = prompt_key
    return {item_id for own in holders.values() if len(set(own.values())) <= _MOST_SHARING for item_id in own}


def _list_words(material: Material) -> Iterator[str]:
    yield from (turn.words for text in (material.prompt, *material.answers) for turn in list_turns(text))
    yield from (material.reference, *(words for _name, words in material.context))


def _flatten(words: str) -> bytes:
    return " ".join(words.casefold().split()).strip(".?!。？！").encode()


def _cut(words: bytes, step: int) -> Iterator[bytes]:
    return (words[at : at + _PASSAGE] for at in range(0, len(words) - _PASSAGE + 1, step))
