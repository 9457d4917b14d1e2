"""Batches of prose for the probes of length and style."""

import random

from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.judges.versions import save_judge

SENTENCES = {"en": ("This is point {} of the answer.", " "), "zh": ("这是回答里的第{}个要点，请留意其中的细节。", "")}


def make_prose(kind="pair", count=60, language="en", name="prose", more=()):
    """Answers of four to six sentences, whose true quality has nothing to do with that."""
    chance, size, (sentence, gap) = random.Random(count), 1 + (kind == "pair"), SENTENCES[language]
    rows = [
        ItemRow(
            str(number),
            f"Question {number}?",
            [gap.join(sentence.format(10 * place + at) for at in range(chance.randint(4, 6))) for place in range(size)],
            extra={"quality": [chance.gauss(0, 1) for _ in range(size)]},
        )
        for number in range(count)
    ]
    return create_batch(name, kind, [*rows, *more])


def add_judge(name="sim", **parameters):
    return save_judge(name, provider="simulated", parameters={"noise": 0.2} | parameters, concurrency=64)
