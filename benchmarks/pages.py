"""How fast a batch's pages are as it grows, and how long a worker takes to renew its report.

    python -m benchmarks.pages --sizes 10000 100000

DATABASE_URL names a PostgreSQL server, on which a database is made and dropped; without it SQLite is used.
"""

import os
import time
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks.installation import open_installation
from benchmarks.review import scratch_database

LABELS = 1_000
PAGES = {"Result": "", "Biases": "biases/", "Items": "items/?outcome=conflict", "Compare judges": "comparison/"}


def measure(action: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    return median(seconds)


def measure_size(size: int) -> list[str]:
    from django.contrib.auth import get_user_model
    from django.test import Client

    from benchmarks.seeding import analyse, seed_labels, seed_pairs, seed_run
    from calibration.reports.cache import refresh_report

    criterion = seed_pairs(f"{size} pairs", size)
    run = seed_run(criterion)
    seed_labels(criterion, LABELS)
    analyse()
    refresh_report(run)
    renewal = measure(partial(refresh_report, run), 1)
    client = Client(headers={"host": "localhost"})
    client.force_login(get_user_model().objects.get_or_create(username="admin", role="admin")[0])

    def open_page(page: str) -> None:
        assert client.get(f"/batches/{criterion.batch_id}/{page}").status_code == 200

    times = [f"{1000 * measure(partial(open_page, page), 9):.0f} ms" for page in PAGES.values()]
    return [f"{size:,}", *times, f"{renewal:.1f} s"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    sizes = parser.parse_args().sizes
    with scratch_database(os.environ.get("DATABASE_URL", "")) as url, open_installation(url):
        print("| Pairs |", " | ".join(PAGES), "| Renewing the report |")
        print("|---:" * (len(PAGES) + 2) + "|")
        for size in sizes:
            print("|", " | ".join(measure_size(size)), "|", flush=True)


if __name__ == "__main__":
    main()
