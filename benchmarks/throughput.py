"""How near the engine comes to the ceiling, concurrency / latency, while it stores every reply.

    python -m benchmarks.throughput

The clock runs from the server's first request until the last outcome is stored. CPU times need Linux.
"""

import json
import os
import time
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

from benchmarks.installation import open_installation, start_swap, store_pairs, write_pairs
from benchmarks.model_server import run_model_server
from benchmarks.servers import PostgreSQL, Redis, wait_until

LATENCY = 0.1
# Calls in flight, and the seconds that a reply takes. The last is what a hosted model presents.
CASES = ((64, LATENCY), (256, LATENCY), (1024, 2.0))
LEAST_ROUNDS = 60
SDK_THREADS = 64


@dataclass(frozen=True)
class Result:
    design: str
    concurrency: int
    latency: float
    calls: int
    seconds: float
    cpu_seconds: float

    def __str__(self) -> str:
        rate = self.calls / self.seconds
        share, cpu = rate * self.latency / self.concurrency, 1000 * self.cpu_seconds / self.calls
        case = f"{self.design} | {self.concurrency:,} | {self.latency:g}"
        return f"| {case} | {self.calls:,} | {rate:,.0f} | {share:.0%} | {cpu:.2f} |"


def count_pairs(concurrency: int, latency: float, seconds: float) -> int:
    return round(concurrency * max(LEAST_ROUNDS, seconds / latency) / 2)


def read_cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure_engine(team: bool, concurrencies: list[int], seconds: float) -> list[Result]:
    with ExitStack() as stack:
        urls = [stack.enter_context(server()).url for server in (PostgreSQL, Redis)] if team else []
        installation = stack.enter_context(open_installation(*urls))
        from judging.runs.engine import seconds_since_heartbeat

        if team:
            installation.start("beat")
        worker = installation.start("worker") if team else installation.start("serve", "--port=0")
        wait_until(lambda: seconds_since_heartbeat() is not None, what="the worker")
        design = "Evalsite on PostgreSQL and Redis" if team else "Evalsite, embedded"
        _judge_pairs("warm-up", 8, 0.001, 0, worker.pid)  # The first run loads the HTTP client.
        return [
            Result(design, size, latency, *_judge_pairs(f"at {size}", size, latency, seconds, worker.pid))
            for size, latency in CASES
            if size in concurrencies
        ]


def _judge_pairs(
    name: str, concurrency: int, latency: float, seconds: float, worker_pid: int
) -> tuple[int, float, float]:
    pairs = count_pairs(concurrency, latency, seconds)
    criterion = store_pairs(name, pairs)
    with run_model_server(latency) as server:
        cpu_before = read_cpu_seconds(worker_pid)
        run = start_swap(criterion, name, server.url, concurrency)
        while run.has_work:
            time.sleep(0.5)
            run.refresh_from_db()
        cpu_seconds, counts = read_cpu_seconds(worker_pid) - cpu_before, server.read_counts()
    assert run.finished_at, run.pause_reason
    assert counts.peak <= concurrency
    assert counts.paid == run.calls.filter(state="done", reply__isnull=False).count() == 2 * run.outcomes.count()
    return counts.paid, run.finished_at.timestamp() - counts.first_at, cpu_seconds


def measure_sdk(seconds: float) -> Result:
    """The loop that people write themselves. It keeps its verdicts in memory and stores nothing."""
    from openai import OpenAI

    pairs = write_pairs(count_pairs(SDK_THREADS, LATENCY, seconds))
    prompts = [f"Which is better?\n{prompt}\nA: {a}\nB: {b}" for prompt, two in pairs for a, b in (two, two[::-1])]
    with run_model_server(LATENCY) as server, OpenAI(base_url=server.url, api_key="unused") as client:

        def ask(prompt: str) -> str:
            reply = client.chat.completions.create(model="simulated", messages=[{"role": "user", "content": prompt}])
            return json.loads(reply.choices[0].message.content or "")["verdict"]

        ask("The first call loads half of the SDK.")
        began, cpu_before = time.time(), time.process_time()
        with ThreadPoolExecutor(SDK_THREADS) as pool:
            calls = len(list(pool.map(ask, prompts)))
        design = "Threads on the openai SDK, storing nothing"
        return Result(design, SDK_THREADS, LATENCY, calls, time.time() - began, time.process_time() - cpu_before)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="how long a row would take at the ceiling, at least")
    sizes = [size for size, _latency in CASES]
    parser.add_argument("--concurrency", type=int, nargs="+", choices=sizes, default=sizes)
    options = parser.parse_args()
    print(
        "| Design | In flight | Latency, s | Calls | Calls a second | Share of the ceiling | Client's CPU, ms a call |"
    )
    print("|---|---:|---:|---:|---:|---:|---:|", flush=True)
    for team in (False, True):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            results = process.submit(measure_engine, team, options.concurrency, options.seconds).result()
        print(*results, sep="\n", flush=True)
    print(measure_sdk(options.seconds))


if __name__ == "__main__":
    main()
