"""How fast a stream takes rows over HTTP while a simulated judge goes through them, and what an idle sweep costs.

python -m benchmarks.streams [--database-url URL]
"""

import argparse
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import islice

import requests

from benchmarks.installation import open_installation, write_pairs
from benchmarks.servers import find_free_port, wait_until


def make_rows(tag: str, count: int, days: int = 0) -> list[dict[str, str]]:
    """Single answers of about 1 KB. With `days`, they are spread over that many days before today."""
    now = datetime.now(UTC)
    return [
        {"prompt": f"{tag} {prompt}", "answer": answers[0]}
        | ({"time": (now - timedelta(days=1 + number % days)).isoformat()} if days else {})
        for number, (prompt, answers) in enumerate(write_pairs(count))
    ]


def send(url: str, token: str, series: str, rows: list[dict[str, str]], size: int, senders: int) -> float:
    """Return the seconds that it took."""

    def post(items: list[dict[str, str]]) -> int:
        address, headers = f"{url}/api/streams/rows", {"Authorization": f"Bearer {token}"}
        reply = requests.post(address, json={"series": series, "items": items}, headers=headers, timeout=600)
        reply.raise_for_status()
        return int(reply.json()["added"])

    left, started = iter(rows), time.monotonic()
    with ThreadPoolExecutor(senders) as pool:
        assert sum(pool.map(post, iter(lambda: list(islice(left, size)), []))) == len(rows)
    return time.monotonic() - started


def is_up(url: str) -> bool:
    try:
        return bool(requests.get(f"{url}/health/", timeout=5).text)
    except requests.ConnectionError:
        return False


def time_sweep() -> float:
    from calibration.results.updates import update_outdated_runs
    from judging.streams.period_runs import advance_streams

    started = time.monotonic()
    advance_streams()
    update_outdated_runs()
    return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database-url", default="")
    parser.add_argument("--periods", type=int, default=365)
    options = parser.parse_args()
    with open_installation(options.database_url) as installation:
        from calibration.models import Snapshot
        from evalsite.accounts.models import User
        from evalsite.accounts.tokens import create_token
        from judging.judges.versions import save_judge
        from judging.models import Batch, Run, Series
        from judging.runs.engine.states import working_runs

        token = create_token(User.objects.create_user("benchmark", role="admin"), "benchmark")
        judge, port = save_judge("simulated", provider="simulated"), find_free_port()
        for name in ("live", "year"):
            Series.objects.create(name=name, every="day", judge=judge)
        server, url = installation.start("serve", f"--port={port}"), f"http://127.0.0.1:{port}"
        wait_until(lambda: is_up(url), 120, "the site")
        for count, size, senders in [(5_000, 500, 1), (5_000, 100, 4), (1_000, 10, 4), (200, 1, 4)]:
            rows, started = make_rows(f"{size}", count), time.monotonic()
            stored = send(url, token, "live", rows, size, senders)
            wait_until(lambda: not working_runs().exists(), 1800, "the judge")
            judged = time.monotonic() - started
            print(
                f"{count:,} rows, {size} a request, {senders} at once: {count / stored:,.0f} stored a second, "
                f"{count / judged:,.0f} stored and judged; load {os.getloadavg()[0]:.1f}"
            )
        rows, started = make_rows("year", 40 * options.periods, options.periods), time.monotonic()
        stored = send(url, token, "year", sorted(rows, key=lambda row: row["time"]), 500, 1)
        Batch.objects.filter(series__name="year").update(closes_at=datetime.now(UTC))  # past the quiet time
        runs = Run.objects.filter(criterion__batch__series__name="year")
        wait_until(lambda: runs.filter(state=Run.State.FINISHED).count() == options.periods, 1800, "the year's runs")
        judged = time.monotonic() - started
        reports = Snapshot.objects.filter(run__in=runs).exclude(alerts_stamp="")
        wait_until(lambda: reports.count() == options.periods, 1800, "the year's reports")
        print(
            f"A history of {options.periods} days and {len(rows):,} rows: stored in {stored:.0f} s, "
            f"judged in {judged:.0f} s, with alerts in {time.monotonic() - started:.0f} s"
        )
        server.terminate()
        server.wait()
        time_sweep()
        sweep = statistics.median(time_sweep() for _sweep in range(21))
        print(f"An idle sweep over them: {1000 * sweep:.0f} ms; load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
