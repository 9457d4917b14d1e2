"""Versions of one product, whose answers say whether they are right."""

import json

import pytest

from judging.batches.lookups import find_batch
from tests.support.results import run_command


def answer_rows(count=40, wrong=(), reworded=(), **columns):
    """Row n is right unless it is in `wrong`. One that is `reworded` is as good as before, in other words."""
    return [
        {
            "id": f"q{n}",
            "prompt": f"What is {n} and {n}?",
            "answer": f"{'Surely' if n in reworded else 'I think'} the sum is {'wrong' if n in wrong else 'right'}.",
            "category": ("even", "odd")[n % 2],
            **columns,
        }
        for n in range(count)
    ]


def truth_of(text):
    return "fail" if "wrong" in text else "pass"


class Versions:
    """Does through the commands what a team would."""

    def __init__(self, save):
        self._save, self._files = save, 0

    def file(self, rows):
        self._files += 1
        return self._save(f"file-{self._files}.jsonl", rows).path

    def upload(self, name, rows, *flags):
        run_command("upload", self.file(rows), "--name", name, *flags)
        return find_batch(name)

    def judged(self, name, rows, *flags, say=truth_of):
        batch = self.upload(name, rows, *flags)
        verdicts = [{"id": row["id"], "verdict": say(row["answer"])} for row in rows]
        run_command("judge", name, "--judge", "recorded", "--verdicts", self.file(verdicts))
        return batch

    def label(self, name, rows, *flags):
        """The rows are a file's or a draw's."""
        labels = [
            {key: row[key] for key in ("batch", "id") if key in row} | {"label": truth_of(row["answer"])}
            for row in rows
        ]
        return run_command("label", name, self.file(labels), *flags)

    def draw(self, count, name="v2", baseline="v1"):
        return list(map(json.loads, run_command("draw", name, "--baseline", baseline, "--count", count).splitlines()))

    def compare(self, name="v2", *flags):
        return json.loads(run_command("compare", name, *(flags or ["--baseline", "v1"]), "--json"))


@pytest.fixture
def versions(save):
    return Versions(save)
