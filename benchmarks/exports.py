"""Time and peak memory of `evalsite export` on simulated 2 KB pairs, start-up included.

python -m benchmarks.exports --sizes 10000 100000 1000000

The batch's report is made first, as a worker makes it whenever labels arrive. Whichever comes first, the report or
an export of results, measures the answers of up to 50 items for each label, and stores that.

With DATABASE_URL set, it makes a database of its own on that PostgreSQL server. It needs Linux.
"""

import argparse
import io
import os
import sys
import time
from subprocess import DEVNULL, PIPE, Popen

from django.core.management import call_command

from benchmarks.installation import open_installation
from benchmarks.review import scratch_database

_EXPORTS = [("results", "jsonl"), ("results", "csv"), ("results", "parquet"), ("preferences", "jsonl")]
_LABELS = 1_000
# The command reports its own peak: the figure that a parent is given starts at the parent's size when it forked.
_COMMAND = """
import sys
from evalsite.cli import main
main()
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1], file=sys.stderr)
"""


def seed(name: str, count: int, reported: bool) -> None:
    from benchmarks.seeding import analyse, seed_labels, seed_pairs, seed_run

    criterion = seed_pairs(name, count)
    seed_run(criterion)
    seed_labels(criterion, min(_LABELS, count // 2))
    if reported:
        call_command("report", name, stdout=io.StringIO())
    analyse()


def measure(name: str, content: str, format: str) -> tuple[float, float, float]:
    """Return the seconds taken, the megabytes written and the most megabytes held."""
    command = [sys.executable, "-c", _COMMAND, "export", name, "--content", content, "--format", format]
    started, written = time.perf_counter(), 0
    with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout and process.stderr
        while piece := os.read(process.stdout.fileno(), 1 << 20):
            written += len(piece)
        said = process.stderr.read().decode()
    if process.returncode:
        raise RuntimeError(said)
    return time.perf_counter() - started, written / 1e6, int(said.split()[-1]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000], help="pairs in each batch")
    parser.add_argument("--unreported", action="store_true", help="export before any report has been made")
    options = parser.parse_args()
    print("| Pairs | Export | Seconds | File, MB | Peak memory, MB |\n|---:|---|---:|---:|---:|")
    with scratch_database(os.environ.get("DATABASE_URL", "")) as url, open_installation(url):
        for count in options.sizes:
            seed(name := f"export-{count}", count, not options.unreported)
            for content, format in _EXPORTS:
                seconds, size, peak = measure(name, content, format)
                print(f"| {count:,} | {content}, {format} | {seconds:.1f} | {size:,.0f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
