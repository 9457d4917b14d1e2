"""How fast a long series' page is, and the two lists that it appears in.

    python -m benchmarks.series --batches 365

DATABASE_URL names a PostgreSQL server, on which a database is made and dropped; without it SQLite is used.
"""

import os
from argparse import ArgumentParser
from functools import partial

from benchmarks.installation import open_installation
from benchmarks.pages import measure
from benchmarks.review import scratch_database

ITEMS, LABELS = 200, 40


def seed_series(count: int) -> int:
    """Labelled batches of pairs, with their reports and alerts stored as a worker leaves them."""
    from benchmarks.seeding import analyse, seed_labels, seed_pairs, seed_run
    from judging.series.membership import join_series

    for number in range(1, count + 1):
        criterion = seed_pairs(f"v{number}", ITEMS)
        join_series(criterion.batch, "releases")
        seed_run(criterion)
        seed_labels(criterion, LABELS)
    analyse()
    assert criterion.batch.series_id
    return criterion.batch.series_id


def measure_pages(series_id: int) -> dict[str, str]:
    from django.contrib.auth import get_user_model
    from django.test import Client

    client = Client(headers={"host": "localhost"})
    client.force_login(get_user_model().objects.get_or_create(username="admin", role="admin")[0])

    def open_page(address: str) -> None:
        assert client.get(address).status_code == 200

    pages = {"The series": f"/series/{series_id}/", "Dashboard": "/", "List of queues": "/review/"}
    return {name: f"{1000 * measure(partial(open_page, address), 25):.0f} ms" for name, address in pages.items()}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=365)
    count = parser.parse_args().batches
    with scratch_database(os.environ.get("DATABASE_URL", "")) as url, open_installation(url):
        times = measure_pages(seed_series(count))
        print("| Batches |", " | ".join(times), "| Load |")
        print("|---:" * (len(times) + 2) + "|")
        print(f"| {count} |", " | ".join(times.values()), f"| {os.getloadavg()[0]:.1f} |")


if __name__ == "__main__":
    main()
