"""The server's time for a label and the next item, in this checkout and in another, taking turns.

    python -m benchmarks.key_press ../earlier-checkout

DATABASE_URL names a PostgreSQL server, on which databases are made and dropped; without it SQLite is used.
"""

import json
import os
import subprocess
import sys
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.review import describe

# Each checkout runs this with its own code, and times a round of presses for each line that it is sent.
_TIMER = """
import os, sys
from benchmarks.installation import open_installation
from benchmarks.review import EARLIER_LABELS, scratch_database, time_server

with scratch_database(os.environ.get("DATABASE_URL", "")) as url, open_installation(url):
    from benchmarks.seeding import analyse, seed_labels, seed_pairs, seed_run
    from reviews.sampling.samples import set_audit_size

    criterion = seed_pairs("pairs", 10_000)
    seed_run(criterion)
    set_audit_size(criterion, 10_000)
    seed_labels(criterion, EARLIER_LABELS)
    analyse()
    for line in sys.stdin:
        print(time_server(criterion, int(line)), flush=True)
"""


def time_round(timer: subprocess.Popen[str], presses: int) -> list[float]:
    assert timer.stdin and timer.stdout
    print(presses, file=timer.stdin, flush=True)
    return json.loads(timer.stdout.readline())


def main() -> None:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=Path, help="a checkout whose packages are installed here")
    options = parser.parse_args()
    times: dict[Path, list[float]] = {options.other: [], Path(): []}
    with ExitStack() as stack:
        command, pipe = [sys.executable, "-c", _TIMER], subprocess.PIPE
        timers = [
            stack.enter_context(subprocess.Popen(command, cwd=at, stdin=pipe, stdout=pipe, text=True)) for at in times
        ]
        for timer in timers:
            time_round(timer, 20)  # to warm up
        for _round in range(20):
            for own, timer in zip(times.values(), timers, strict=True):
                own += time_round(timer, 30)
    other, here = times.values()
    print(f"{'PostgreSQL' if os.environ.get('DATABASE_URL') else 'SQLite'}; ms, the median / the 95th percentile.")
    print(f"{options.other}: {describe(other)}\nThis checkout: {describe(here)}")
    print(f"Ratio of the medians: {median(here) / median(other):.2f}")


if __name__ == "__main__":
    main()
