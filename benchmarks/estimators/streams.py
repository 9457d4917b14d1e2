"""How often rate_drop fires on simulated streams: python -m benchmarks.estimators.streams"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from calibration.stats.accuracy import judge_accuracy, pool_accuracy
from calibration.stats.arrays import Floats
from calibration.stats.borrowing import rogan_gladen, spot_check
from calibration.stats.estimates import Estimate
from calibration.stats.rate_drops import (
    PERIODS_KEPT,
    Level,
    find_period_fall,
    find_version_fall,
    hold_against_people,
    subtract_earlier,
)
from calibration.stats.sample import StratifiedSample, read_sample
from calibration.stats.stratified import corrected_rate


class Traffic(NamedTuple):
    rate: float = 0.58
    weekdays: tuple[float, ...] = (0,) * 7  # added to the rate
    spread: float = 0.0  # of each day's own effect
    carried: float = 0.0  # how much of a day's effect lasts to the next


STEADY = {
    "no effects": Traffic(),
    "days differ by 2 points": Traffic(spread=0.02),
    "days differ by 5 points": Traffic(spread=0.05),
    "3 points, half lasting a day": Traffic(spread=0.03, carried=0.5),
    "weekends 6 points lower": Traffic(weekdays=(0, 0, 0, 0, 0, -0.06, -0.06), spread=0.01),
    "Sundays 10 points lower": Traffic(weekdays=(0, 0, 0, 0, 0, 0, -0.1), spread=0.01),
    "a rate of 97%": Traffic(rate=0.97, spread=0.005),
}


def simulate_days(random: np.random.Generator, traffic: Traffic, rows: int, days: int) -> list[tuple[Level, int]]:
    effect, first, found = random.normal(0, traffic.spread), int(random.integers(7)), []
    for day in range(first, first + days):
        effect = traffic.carried * effect + random.normal(0, traffic.spread * (1 - traffic.carried**2) ** 0.5)
        rate = np.clip(traffic.rate + traffic.weekdays[day % 7] + effect, 0, 1)
        found.append((Level(random.binomial(rows, rate) / rows, rows), day % 7))
    return found


def alerts(days: list[tuple[Level, int]]) -> bool:
    """On the last day."""
    levels, weekdays = zip(*days[::-1][: PERIODS_KEPT + 1], strict=True)
    return find_period_fall(levels[0], levels[1:], weekdays) is not None


def count_false_alarms(traffic: Traffic, rows: int, streams: int, days: int = 101, seed: int = 1) -> float:
    """The share of periods, from each stream's second on."""
    random = np.random.default_rng(seed)
    histories = (simulate_days(random, traffic, rows, days) for _stream in range(streams))
    return float(np.mean([alerts(history[:end]) for history in histories for end in range(2, days + 1)]))


def count_catches(traffic: Traffic, rows: int, before: int, trials: int, seed: int = 2) -> float:
    """The share of falls by 14 points that alert in their first period."""
    random, caught = np.random.default_rng(seed), 0
    for _trial in range(trials):
        *history, (_level, weekday) = simulate_days(random, traffic, rows, before + 1)
        rate = traffic.rate - 0.14 + traffic.weekdays[weekday] + random.normal(0, traffic.spread)
        caught += alerts([*history, (Level(random.binomial(rows, rate) / rows, rows), weekday)])
    return caught / trials


def count_version_alerts(rate: float, rows: int, before: int, trials: int, seed: int = 3) -> float:
    passes = np.random.default_rng(seed).binomial(rows, [rate] + [0.58] * before, (trials, before + 1))
    levels = ([Level(count / rows, rows) for count in each] for each in passes)
    return sum(find_version_fall(now, earlier) is not None for now, *earlier in levels) / trials


def _label(random: np.random.Generator, rate: float, q1: float, labels: int, rows: int = 1000) -> Estimate:
    truth = random.random(rows) < rate
    judged = random.random(rows) < np.where(truth, q1, 0.1)
    drawn = np.where(np.arange(rows) < labels, truth, np.nan)
    return corrected_rate(judged, drawn) or Estimate(0.5, 0, 1)


def count_confirmations(rate: float, q1: float, labels: int, trials: int, seed: int = 4) -> Counter[str]:
    """After 14 periods at 58% with 20 labels each, and a judge whose q1 and q0 were 0.9."""
    random, found = np.random.default_rng(seed), Counter[str]()
    judged_change = rate * q1 + (1 - rate) * 0.1 - (0.58 * 0.9 + 0.42 * 0.1)
    for _trial in range(trials):
        earlier = [_label(random, 0.58, 0.9, 20) for _period in range(14)]
        change = subtract_earlier(_label(random, rate, q1, labels), earlier, [1] * 14)
        found[hold_against_people(change, judged_change)] += 1
    return found


def _audit(random: np.random.Generator, rate: float, rows: int = 1000) -> tuple[StratifiedSample, Floats]:
    """A period with 20 labels in proportion to the verdicts of a judge whose q1 is 0.9 and whose q0 is 0.8."""
    truth = random.random(rows) < rate
    judged, labels = random.random(rows) < np.where(truth, 0.9, 0.2), np.full(rows, np.nan)
    passes = round(20 * judged.mean())
    drawn = [*np.flatnonzero(judged)[:passes], *np.flatnonzero(~judged)[: 20 - passes]]
    labels[drawn] = truth[drawn]
    return read_sample(judged, labels), judged.astype(np.float64)


def measure_borrowing(periods: int, trials: int, seed: int = 5) -> dict[str, float]:
    """A period at 44% borrows from periods at 58%."""
    random, rates, p_values = np.random.default_rng(seed), [], []
    for _trial in range(trials):
        lenders = [_audit(random, 0.58) for _period in range(periods)]
        pooled = pool_accuracy([(judge_accuracy(*each), each[0].tally().mean(), 20) for each in lenders])
        assert pooled.q1 and pooled.q0
        terms = {"q0": pooled.q0.value, "q1": pooled.q1.value, "m0": pooled.m0, "m1": pooled.m1}
        sample, scores = _audit(random, 0.44)
        if rate := rogan_gladen(float(scores.mean()), n=len(scores), **terms):
            rates.append(rate)
            p_values += [check.p_value] if (check := spot_check(sample, scores, **terms)) else []
    return {
        "given": len(rates) / trials,
        "coverage": float(np.mean([rate.low <= 0.44 <= rate.high for rate in rates])),
        "half-width": float(np.mean([rate.half_width for rate in rates])),
        "withdrawn": float(np.mean(np.array(p_values) < 0.05)),
        "alerts": float(np.mean(np.array(p_values) < 0.002)),
    }


def main() -> None:
    print("False alarms in 100 streams of 100 periods, by rows a period")
    for name, traffic in STEADY.items():
        print(f"  {name}:", *(f"{rows}: {count_false_alarms(traffic, rows, 100):.2%}" for rows in (100, 400, 5000)))
    print("Falls from 58% to 44% that alert at once, of 1,000, by earlier periods")
    for name in ("no effects", "days differ by 2 points", "weekends 6 points lower"):
        for rows in (200, 300, 500, 1000):
            shares = (f"{before}: {count_catches(STEADY[name], rows, before, 1000):.1%}" for before in (1, 3, 7, 28))
            print(f"  {name}, {rows} rows:", *shares)
    print("Versions that alert, of 10,000, by earlier versions")
    for rate in (0.58, 0.44):
        for rows in (200, 300, 500):
            shares = (f"{before}: {count_version_alerts(rate, rows, before, 10_000):.1%}" for before in (1, 5))
            print(f"  at {rate:.0%}, {rows} rows:", *shares)
    print("What people's labels say, of 300")
    for name, rate, q1 in (("the answers fell", 0.44, 0.9), ("only the judge fell", 0.58, 0.707)):
        for labels in (20, 100, 300):
            print(f"  {name}, {labels} labels:", dict(count_confirmations(rate, q1, labels, 300)))
    print("Borrowed rates, of 2,000")
    for periods in (2, 14):
        print(
            f"  from {periods} periods:",
            *(f"{name} {share:.1%}" for name, share in measure_borrowing(periods, 2000).items()),
        )


if __name__ == "__main__":
    main()
