"""Made-up models' answers to the problems, as the rows of each kind of batch."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from evalsite.demo.problems import Problem, pose_problems
from judging.formats.layouts.rows import ItemRow
from judging.kinds.values import LETTERS


@dataclass(frozen=True)
class _Manner:
    right: float  # the chance of a right result
    wordy: float  # and of wrapping it in Markdown and filler


@dataclass(frozen=True)
class _Release:
    share: float  # of the answers, or of one category's, that it gives anew
    manner: _Manner
    category: str = ""


_MODELS = {
    "new-model": _Manner(0.72, 0.8),
    "old-model": _Manner(0.58, 0.15),
    "large-model": _Manner(0.9, 0.2),
    "small-model": _Manner(0.35, 0.7),
    "tiny-model": _Manner(0.3, 0.1),
}
_RELEASES = [
    _Release(1, _Manner(0.72, 0.3)),
    _Release(0.2, _Manner(0.9, 0.3)),
    _Release(0.15, _Manner(0.9, 0.3)),
    _Release(0.75, _Manner(0.2, 0.6), "time"),  # the regression
]
_OPENINGS = ["Great question! Let us take it step by step.", "Certainly. Here is a full breakdown of the problem."]
_CLOSINGS = [
    "It is worth checking such a result, because a slip is easy to make; however, the method stays the same.",
    "I hope that this helps. Moreover, the same approach works for any similar problem that you might come across.",
]


def _answer(chance: Random, problem: Problem, manner: _Manner) -> tuple[str, float]:
    """The text and its true quality: a right result counts most, and showing the working a little."""
    right = chance.random() < manner.right
    solution = problem.solve(0 if right else chance.randint(1, 3))
    working = chance.random() < 0.6
    steps = solution.steps if working else []
    if chance.random() < manner.wordy:
        listed = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
        parts = [chance.choice(_OPENINGS), listed, f"**Answer: {solution.result}**", chance.choice(_CLOSINGS)]
        text = "\n\n".join(filter(None, parts))
    else:
        text = " ".join([*steps, f"The answer is {solution.result}."])
    return text, (1.0 if right else -1.0) + 0.4 * working


def make_rows(name: str, count: int, size: int, models: list[str] | None = None) -> list[ItemRow]:
    """Items of `size` answers each, from the given models or from a draw of them all."""
    chance, rows = Random(name), []
    for number, problem in enumerate(pose_problems(chance, count), 1):
        lineup = models or chance.sample(list(_MODELS), size)
        answers, qualities = zip(*(_answer(chance, problem, _MODELS[model]) for model in lineup), strict=True)
        extra = {"quality": list(qualities)}
        rows.append(ItemRow(f"q{number}", problem.question, answers, lineup, problem.category, extra=extra))
    return rows


def make_versions(name: str, count: int) -> Iterator[list[ItemRow]]:
    """The same problems for each release. A release keeps the answers that it does not give anew."""
    chance, rows = Random(name), {}
    problems = pose_problems(chance, count)
    for release in _RELEASES:
        for number, problem in enumerate(problems, 1):
            if release.category in ("", problem.category) and chance.random() < release.share:
                answer, quality = _answer(chance, problem, release.manner)
                extra = {"quality": [quality]}
                rows[number] = ItemRow(
                    f"q{number}", problem.question, [answer], ["tutor"], problem.category, extra=extra
                )
        yield list(rows.values())


def make_questions(name: str, count: int) -> list[ItemRow]:
    chance, rows = Random(name), []
    for number, problem in enumerate(pose_problems(chance, count), 1):
        slips = chance.sample(range(4), 4)
        options = [problem.solve(slip).result for slip in slips]
        correct = LETTERS[slips.index(0)]
        rows.append(ItemRow(f"q{number}", problem.question, options, category=problem.category, correct=correct))
    return rows
