"""Small problems that a visitor can check in their head, each with its right and some wrong solutions."""

import calendar
from collections.abc import Callable
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Solution:
    steps: list[str]
    result: str


@dataclass(frozen=True)
class Problem:
    category: str
    question: str
    solve: Callable[[int], Solution]  # 0 gives the right one; 1, 2 and 3 each make a different slip


def _change(chance: Random) -> Problem:
    count, price = chance.randint(3, 9), chance.randint(3, 9)
    goods, note = chance.choice(["notebooks", "plants", "mugs", "candles", "tickets"]), chance.choice([100, 200])

    def solve(slip: int) -> Solution:
        total = count * price + (0, price, -2, 10)[slip]
        steps = [f"The {goods} cost {count} × {price} = {total}.", f"The change is {note} − {total} = {note - total}."]
        return Solution(steps, f"€{note - total}")

    return Problem("arithmetic", f"I buy {count} {goods} at €{price} each and pay €{note}. What is my change?", solve)


def _journey(chance: Random) -> Problem:
    start, minutes = chance.randrange(6 * 60, 19 * 60, 5), chance.randrange(70, 200, 5)

    def clock(time: int) -> str:
        return f"{time // 60:02}:{time % 60:02}"

    def solve(slip: int) -> Solution:
        taken = minutes + (0, 10, -10, 60)[slip]
        steps = [
            f"{minutes} minutes is {taken // 60} h {taken % 60} min.",
            f"Adding that to {clock(start)} gives {clock(start + taken)}.",
        ]
        return Solution(steps, clock(start + taken))

    return Problem("time", f"A train leaves at {clock(start)} and takes {minutes} minutes. When does it arrive?", solve)


def _weekday(chance: Random) -> Problem:
    today, days, names = chance.randrange(7), chance.randint(9, 60), calendar.day_name

    def solve(slip: int) -> Solution:
        rest = (days + (0, 1, -1, 2)[slip]) % 7
        steps = [f"Whole weeks change nothing, and {days} ÷ 7 leaves {rest}.", f"Count {rest} on from {names[today]}."]
        return Solution(steps, names[(today + rest) % 7])

    return Problem("time", f"Today is {names[today]}. What day of the week will it be in {days} days?", solve)


def _range(chance: Random) -> Problem:
    start, step, length = chance.randint(3, 19), chance.randint(2, 6), chance.randint(3, 5)
    stop = start + step * length

    def solve(slip: int) -> Solution:
        first, last = [(start, stop), (start, stop + 1), (start + step, stop), (start, stop - step)][slip]
        numbers = range(first, last, step)
        steps = [f"The range yields {', '.join(map(str, numbers))}.", f"Those add up to {sum(numbers)}."]
        return Solution(steps, str(sum(numbers)))

    return Problem(
        "code", f"What does this print?\n\n```python\nprint(sum(range({start}, {stop}, {step})))\n```", solve
    )


def pose_problems(chance: Random, count: int) -> list[Problem]:
    """No question comes twice."""
    problems: dict[str, Problem] = {}
    while len(problems) < count:
        problem = chance.choice([_change, _journey, _weekday, _range])(chance)
        problems[problem.question] = problem
    return list(problems.values())
