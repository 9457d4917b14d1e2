"""Small seeded batches. Each answer's true quality is in extra["quality"], where a simulated judge looks for it."""

import json
import random

from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.kinds.values import LETTERS

CATEGORIES = ("maths", "writing")


def _make(name, kind, count, size, models=()):
    chance = random.Random(f"{kind} {count}")
    rows = [
        ItemRow(
            id=str(number),
            prompt=f"Question {number} of {name}?",
            answers=[f"Reply {number}.{place + 1}" + " and so on" * chance.randrange(6) for place in range(size)],
            models=models,
            category=CATEGORIES[number % 2],
            correct=chance.choice(LETTERS[:size]) if kind == "choice" else "",
            extra={"quality": [round(chance.gauss(0, 1), 3) for _ in range(size)]},
        )
        for number in range(1, count + 1)
    ]
    return create_batch(name, kind, rows)


def make_pairs(name="pairs", count=40, models=("new", "old")):
    return _make(name, "pair", count, 2, models)


def make_singles(name="singles", count=40, models=("new",)):
    return _make(name, "single", count, 1, models)


def make_rankings(name="rankings", count=40, models=("new", "old", "small")):
    return _make(name, "ranking", count, len(models) or 3, models)


def make_choices(name="choices", count=40, size=4):
    return _make(name, "choice", count, size)


def load_ready(shared_data, name):
    with (shared_data / "ready" / name / "items.jsonl").open() as lines:
        rows = [
            ItemRow(
                row["id"],
                row["prompt"],
                [row[key] for key in ("answer", "answer_a", "answer_b") if key in row],
                [row[key] for key in ("model", "model_a", "model_b") if key in row],
                row.get("category", ""),
            )
            for row in map(json.loads, lines)
        ]
    return create_batch(name, "pair" if len(rows[0].answers) == 2 else "single", rows)
