"""The demo's right answers are right, by arithmetic done apart from its own."""

import calendar
import re
from datetime import datetime, timedelta
from itertools import pairwise
from operator import eq
from random import Random

from evalsite.demo.answers import make_questions, make_rows, make_versions
from evalsite.demo.problems import pose_problems


def solve(question):
    numbers = [int(number) for number in re.findall(r"\d+", question)]
    if "change" in question:
        return f"€{numbers[2] - numbers[0] * numbers[1]}"
    if "train" in question:
        return f"{datetime(2000, 1, 1, *numbers[:2]) + timedelta(minutes=numbers[2]):%H:%M}"
    if "print" in question:
        return str(sum(range(*numbers)))
    days = list(calendar.day_name)
    return days[(days.index(re.search(r"is (\w+)\.", question)[1]) + numbers[0]) % 7]


def test_every_slip_gives_a_different_wrong_result():
    problems = list(pose_problems(Random(0), 1200))
    assert len(problems) == 1200
    for problem in problems:
        results = [problem.solve(slip).result for slip in range(4)]
        assert results[0] == solve(problem.question)
        assert len(set(results)) == 4


def test_an_answers_quality_is_positive_exactly_when_it_is_right():
    rows = list(make_rows("test", 300, 2))
    assert [len(row.answers) for row in rows] == [2] * 300
    for row in rows:
        for answer, quality in zip(row.answers, row.extra["quality"], strict=True):
            result = re.search(r"(?:Answer:|answer is) ([^*.]+)", answer)[1]
            assert (result == solve(row.prompt)) == (quality > 0)


def test_the_quiz_marks_the_right_option():
    rows = make_questions("test", 100)
    assert [row.answers["abcd".index(row.correct)] == solve(row.prompt) for row in rows] == [True] * 100


def test_the_series_keeps_most_answers_and_only_its_last_version_is_worse():
    versions = list(make_versions("tutor", 200))
    rates = [sum(row.extra["quality"][0] > 0 for row in rows) / 200 for rows in versions]
    assert rates[:-1] == sorted(rates[:-1]) and rates[-1] < rates[-2] - 0.2
    assert min(sum(map(eq, old, new)) for old, new in pairwise(versions)) > 100
