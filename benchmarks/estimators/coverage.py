"""How often the corrected rate's interval holds the true rate, on simulated judges."""

import argparse
from itertools import product

import numpy as np

from benchmarks.estimators.scoring import print_table
from benchmarks.estimators.simulated import BUDGETS, JUDGES, simulate_coverage

RATES = (0.03, 0.1, 0.25, 0.5, 0.85, 0.97)
# Whether allocation adapts, and the items per prompt.
DESIGNS = {"Plain": (False, 1), "Adaptive": (True, 1), "Adaptive, 20 items a prompt": (True, 20)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials, rng = parser.parse_args().trials, np.random.default_rng(0)
    rows = []
    for (design, (adaptive, per_prompt)), judge in product(DESIGNS.items(), JUDGES):
        cells = [
            simulate_coverage(rng, rate, judge, trials, adaptive=adaptive, per_prompt=per_prompt) for rate in RATES
        ]
        rows.append([design, judge, *(" / ".join(f"{100 * share:.1f}" for share in cell) for cell in cells)])
    title = f"Coverage in percent with {' / '.join(map(str, BUDGETS))} labels, by true rate"
    print_table(title, ["Design", "Judge", *map(str, RATES)], rows)


if __name__ == "__main__":
    main()
