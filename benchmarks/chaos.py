"""Judge a batch in calm, then again while everything around the run fails, and compare the two.

    python -m benchmarks.chaos

In the second run every task is sent twice and a fifth of the requests fail. The exit code is 1 if a promise is broken.
"""

import sys
import time
from argparse import ArgumentParser
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db import connection

from benchmarks.installation import Installation, open_installation, start_swap, store_pairs
from benchmarks.model_server import ModelServer, run_model_server
from benchmarks.servers import PostgreSQL, Redis, wait_until
from benchmarks.twice import send_tasks_twice

if TYPE_CHECKING:
    from judging.models import Run

LATENCY = 0.05
FAILURE_SHARE = 0.2
DOWN_SECONDS = 2
MOST_SECONDS = 30
MOST_WINDOWS = 4
_WAIT_SECONDS = 1800

FAULTS = {
    "workers": "`kill -9` on both workers",
    "redis": "Redis killed, wiped and restarted",
    "postgresql": "PostgreSQL crashed and restarted",
    "all": "All three at once",
}


@dataclass(frozen=True)
class Recovery:
    fault: str
    seconds: float  # from the fault until a call is stored again
    repeated: int


class Team:
    def __init__(self, installation: Installation, postgresql: PostgreSQL, redis: Redis) -> None:
        self._installation = installation
        self._servers = {"postgresql": postgresql, "redis": redis}
        installation.start("beat", module="benchmarks.twice")
        self._start_workers()

    def _start_workers(self) -> None:
        self._workers = [self._installation.start("worker", module="benchmarks.twice") for _ in range(2)]

    def inflict(self, fault: str) -> None:
        servers = [server for name, server in self._servers.items() if fault in (name, "all")]
        killing = fault in ("workers", "all")
        for worker in self._workers if killing else []:
            worker.kill()
        for server in servers:
            server.crash()
        time.sleep(DOWN_SECONDS)
        for server in servers:
            server.start()
        if killing:
            self._start_workers()
        connection.close()


def _reload(run: "Run") -> "Run":
    run.refresh_from_db()
    if run.pause_reason:
        sys.exit(f"The run paused: {run.pause_reason}")
    return run


def _wait_for_items(run: "Run", count: float) -> None:
    wait_until(lambda: _reload(run).concluded >= count, _WAIT_SECONDS, f"{count:.0f} items")


def _survive(team: Team, run: "Run", server: ModelServer, fault: str, until_items: float) -> Recovery:
    repeated, began = server.read_counts().repeated, time.monotonic()
    team.inflict(fault)
    stored = _reload(run).calls_made
    if not run.has_work:
        sys.exit("The run ended before the faults did. Use more pairs.")
    wait_until(lambda: _reload(run).calls_made > stored, _WAIT_SECONDS, "work to resume")
    seconds = time.monotonic() - began
    _wait_for_items(run, until_items)
    return Recovery(fault, seconds, server.read_counts().repeated - repeated)


def _read_outcomes(run: "Run") -> set[tuple[object, ...]]:
    return set(run.outcomes.values_list("item", "value", "score", "flipped", "trail"))


def measure(pairs: int, concurrency: int, faults: list[str]) -> bool:
    send_tasks_twice()
    with PostgreSQL() as postgresql, Redis() as redis, open_installation(postgresql.url, redis.url) as installation:
        from judging.runs.engine import work_until_done

        criterion = store_pairs("chaos", pairs)
        with run_model_server(0) as server:
            calm = work_until_done(start_swap(criterion, "calm", server.url, concurrency))

        team = Team(installation, postgresql, redis)
        with run_model_server(LATENCY, FAILURE_SHARE) as server:
            run = start_swap(criterion, "stormy", server.url, concurrency)
            marks = [pairs * (step + 1) / (len(faults) + 1) for step in range(len(faults) + 1)]
            _wait_for_items(run, marks[0])
            recoveries = [_survive(team, run, server, *step) for step in zip(faults, marks[1:], strict=True)]
            counts = server.read_counts()
        same = len(_read_outcomes(run) & _read_outcomes(calm))

    print("| Fault | Seconds until a call is stored again | Calls paid for twice | In windows |\n|---|---:|---:|---:|")
    for each in recoveries:
        print(f"| {FAULTS[each.fault]} | {each.seconds:.0f} | {each.repeated} | {each.repeated / concurrency:.1f} |")
    print(
        f"\n{same:,} of {pairs:,} outcomes equal the calm run's. The run counts {run.calls_made:,} calls; the server "
        f"answered {counts.paid:,}, failed {counts.failed:,} and had at most {counts.peak} in flight, of {concurrency}."
    )
    recovered = all(each.seconds <= MOST_SECONDS and each.repeated <= MOST_WINDOWS * concurrency for each in recoveries)
    return recovered and same == pairs and run.calls_made == 2 * pairs and counts.peak <= concurrency


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=10_000)
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS))
    options = parser.parse_args()
    sys.exit(0 if measure(options.pairs, options.concurrency, options.faults) else "A promise was broken.")


if __name__ == "__main__":
    main()
