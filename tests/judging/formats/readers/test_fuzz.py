"""Whatever a file holds, a reader gives rows that can be stored or raises InputError."""

import gzip
import json
import os
import random
from dataclasses import astuple, is_dataclass

import pytest

from judging.batches.bulk_insert import pack_row
from judging.errors import InputError
from judging.formats.layouts.verdicts_and_labels import read_labels, read_verdicts
from tests.support.files import FORMATS, PAIRS, read, spell, turns

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "120"))
SPLINTERS = [b'"', b",", b"\n", b"\r", b"\0", b"[", b"]", b"{", b"}", b":", b"\\", b"\xff", b"\t", b";", b"\\ud800"]
ODD_VALUES = [
    *[None, True, 0, -1, 2**70, 1e300, float("nan"), "", " ", "\0", "\ud800", "²", "A", "x" * 600, "[", "[[]]", "{}"],
    *[[], {}, [[]], [None], [{}], ["a", "b", "c"], [1, 2], {"text": 1}, {"text": [1], "label": []}, {"raw": []}],
    *[[{"text": None}], [{"turns": []}], [{"turns": [{}]}], [{"role": "", "content": {}}], {"from": "x", "value": []}],
    *[turns("q"), turns("a", first="assistant"), "Human:", [{"type": "text", "text": [1]}], {"\0": {"\ud800": 1}}],
]
GAMES = {"question_id": 1, "model_1": "m", "model_2": "n", "g1_winner": "tie", "g2_winner": "model_1", "turn": 1}
SHAPES = [
    PAIRS[0] | {"model_a": "m", "model_b": "n", "claim": "a", "category": "c", "reference": "r", "extra": {}},
    {"idx": 1, "instruction": "p", "input": "i", "response1": "x", "response2": "y", "cmp_key": "m_n", "annotator1": 1},
    {"id": 1, "prompt": "p", "answer": "x", "model": "m", "more": 1},
    {"prompt": "p", "answers": ["x", "y", "z"], "models": ["l", "m", "n"]},
    {"question": "p", "options": ["x", "y"], "answer": "A", "has_answer": True, "birth_info": {"raw": "r"}},
    {"question": "p", "A": "x", "B": "y", "correct_index": 0},
    {"prompt": "p", "system": "s", "chosen": turns("p", "x"), "rejected": turns("p", "y"), "chosen_model": "m"},
    {"conversation_a": turns("p", "x"), "conversation_b": turns("p", "y"), "winner": "tie"},
    {"uid": 1, "messages": turns("p", "x"), "model": "m"},
    {"question_id": 1, "model_id": "m", "choices": [{"turns": ["x", "y"]}]},
    {"question_id": 1, "turns": ["p", "q"], "reference": ["r"]},
    GAMES | {"judge": ["j"], "question": "p", "answer_1": "x", "answer_2": "y"},
    {"id": 1, "label": "a", "order": "ab", "verdict": "tie", "ticket": "t", "note": "n"},
]


def count_readable(*sources, kind=""):
    count = 0
    for reader in (lambda _: list(map(pack_row, read(*sources, kind=kind))), read_labels, read_verdicts):
        try:
            rows = list(reader(sources[0]))
        except InputError as error:
            rows = [(str(error),)]
        else:
            count += 1
        cells = [cell for row in rows for cell in (astuple(row) if is_dataclass(row) else row)]
        words = "".join("".join(cell) if isinstance(cell, tuple) else str(cell) for cell in cells)
        assert b"\0" not in words.encode()
    return count


@pytest.mark.parametrize("format", [*FORMATS, "gzip"])
def test_damaged_bytes(save, format):
    chance = random.Random(format)
    whole = gzip.compress(spell(PAIRS, "jsonl"), mtime=0) if format == "gzip" else spell(PAIRS, format)
    readable = count_readable(save(f"a.{format}", whole))
    for _ in range(ROUNDS):
        content = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(content))
            content[at : at + chance.choice([0, 1, 1, 1, 9])] = chance.choice([*SPLINTERS, chance.randbytes(1), b""])
        readable += count_readable(save(f"a.{format}", bytes(content)))
    assert 0 < readable < ROUNDS


@pytest.mark.parametrize("number", range(len(SHAPES)))
@pytest.mark.slow
def test_odd_values_in_each_layout(save, number):
    chance, shape = random.Random(number), SHAPES[number]
    readable = 0
    for _ in range(ROUNDS):
        row = shape | {name: chance.choice(ODD_VALUES) for name in chance.sample(list(shape), chance.randint(1, 2))}
        dropped = chance.choice([*shape, *[None] * 20])
        row.pop(dropped, None)
        rows = chance.choice([[row], [row], [shape, row]])
        files = [save("a.jsonl", "\n".join(map(json.dumps, rows)))]
        others = chance.choice([[], [], [2], [8], [9, 10], [9], [number]])
        files += [save(f"other{at}.jsonl", [SHAPES[at]]) for at in others]
        readable += count_readable(*files, kind=chance.choice(["", "", "", "pair", "single", "ranking"]))
    assert readable > 0
