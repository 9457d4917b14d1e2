"""Time and peak memory of importing generated pairs of 2 KB, then their verdicts and labels.

python -m benchmarks.files --sizes 10000 100000 --formats jsonl csv parquet joined --databases sqlite postgresql

Each import runs in a new process, and each batch has a new database. The clock starts once Django is up and the tables
exist. Verdicts and labels end by updating the batch's report, so the peak is given before and after that. On SQLite,
another process asks for the write lock twenty times a second, as a reviewer would, and its longest wait is given.
"""

import argparse
import os
import random
import resource
import sqlite3
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack, closing
from multiprocessing import get_context
from pathlib import Path
from typing import Any

PAIR = ["id", "prompt", "answer_a", "answer_b", "model_a", "model_b", "category"]
IMPORTS = ["items", "verdicts", "labels"]


def generate_pairs(count: int) -> Iterator[dict[str, object]]:
    """Slices of a long made-up text, with the line breaks, quotes and non-ASCII letters of real answers."""
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(5_000)]
    text = " ".join(chance.choices(words + ["it’s", "and,", '"so"', "end.\n"] * 40, k=300_000))

    def take(length: int) -> str:
        start = chance.randrange(len(text) - length)
        return text[start : start + length]

    for number in range(count):
        values = [str(number), take(250), take(850), take(850), "new", "old", f"topic {number % 10}"]
        yield dict(zip(PAIR, values, strict=True))


def generate_rows(count: int, what: str) -> Iterator[dict[str, object]]:
    """Each pair has a verdict in both orders, with a reply of 850 characters, and one label."""
    for number, pair in enumerate(generate_pairs(count)):
        if what == "verdicts":
            for order, verdict in zip(["ab", "ba"], ["first", "second"][:: 1 if number % 3 else -1], strict=True):
                yield {"id": pair["id"], "order": order, "verdict": verdict, "reply": pair[f"answer_{order[0]}"]}
        else:
            yield pair if what == "items" else {"id": pair["id"], "label": "ab"[number % 4 == 0], "reviewer": "Kim"}


def write_files(folder: Path, count: int, format: str, what: str) -> list[Path]:
    """`joined` is one JSON Lines file of answers for each of two models."""
    import django

    django.setup()
    from judging.formats.writers import write_rows

    plans = {f"{what}.{format.replace('joined', 'jsonl')}": {name: name for name in next(generate_rows(1, what))}}
    if (format, what) == ("joined", "items"):
        plans = {f"{side}.jsonl": {"id": "id", "prompt": "prompt", "answer": f"answer_{side}"} for side in "ab"}
    for name, columns in plans.items():
        rows = ({column: row[field] for column, field in columns.items()} for row in generate_rows(count, what))
        with (folder / name).open("wb") as file:
            file.writelines(write_rows(rows, dict.fromkeys(columns, str), name.rpartition(".")[2]))
    return [folder / name for name in plans]


def _read_peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def import_files(paths: list[Path], count: int, what: str) -> tuple[float, float, float, float]:
    """Return seconds, this process's CPU seconds, and its peak memory in MB before and after the report."""
    import django

    django.setup()
    from judging.batches.lookups import find_batch, find_criterion
    from judging.formats.layouts.verdicts_and_labels import read_labels, read_verdicts
    from judging.formats.readers.sources import Source
    from judging.runs.recorded import record_verdicts
    from judging.signals import changed
    from judging.uploads.importing import import_batch
    from reviews.offline.importing import import_labels

    peaks: list[float] = []
    changed.connect(lambda **_details: peaks.append(_read_peak()), weak=False)  # An import's last step is to log it.
    sources = [Source.at(path) for path in paths]
    started, cpu = time.perf_counter(), time.process_time()
    if what == "items":
        stored = import_batch("benchmark", sources).items.count()
    elif what == "verdicts":
        run = record_verdicts(find_criterion(find_batch("benchmark")), "recorded", read_verdicts(sources[0]))
        stored = run.outcomes.count()
    else:
        stored = import_labels(find_criterion(find_batch("benchmark")), read_labels(sources[0])).added
    if stored != count:
        raise RuntimeError(f"{stored} {what} were stored, not {count}.")
    return time.perf_counter() - started, time.process_time() - cpu, peaks[0], _read_peak()


def find_longest_wait(path: Path, work: Future[Any]) -> float:
    longest = 0.0
    with closing(sqlite3.connect(path, timeout=3600, isolation_level=None)) as database:
        while not work.done():
            asked = time.perf_counter()
            database.execute("BEGIN IMMEDIATE")
            database.execute("COMMIT")
            longest = max(longest, time.perf_counter() - asked)
            time.sleep(0.05)
    return longest


def _new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"))


def measure(count: int, format: str, database: str, imports: list[str]) -> Iterator[str]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ.update(EVALSITE_HOME=str(folder), DATABASE_URL="", DJANGO_SETTINGS_MODULE="evalsite.settings")
        if database == "postgresql":
            from benchmarks.servers import PostgreSQL  # its imports must not count towards an import's memory

            os.environ["DATABASE_URL"] = stack.enter_context(PostgreSQL()).url
        subprocess.run([sys.executable, "-m", "django", "migrate", "--verbosity=0", "--skip-checks"], check=True)
        for what in imports:
            with _new_process() as process:
                paths = process.submit(write_files, folder, count, format, what).result()
            with _new_process() as process:
                work = process.submit(import_files, paths, count, what)
                wait = f"{find_longest_wait(folder / 'evalsite.sqlite3', work):.2f}" if database == "sqlite" else ""
                seconds, cpu, peak, last_peak = work.result()
            size = sum(path.stat().st_size for path in paths) / 1024**2
            figures = f"{size:,.0f} | {seconds:.2f} | {cpu:.2f} | {peak:.0f} | {last_peak:.0f} | {wait}"
            yield f"| {database} | {format} | {what} | {count:,} | {figures} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--formats", nargs="+", choices=["jsonl", "csv", "parquet", "joined"], default=["jsonl"])
    parser.add_argument("--databases", nargs="+", choices=["sqlite", "postgresql"], default=["sqlite", "postgresql"])
    parser.add_argument("--items-only", action="store_true", help="import no verdicts or labels")
    options = parser.parse_args()
    print(
        "| Database | Format | Import | Pairs | File, MB | Seconds | CPU seconds | Peak memory, MB "
        "| With the report, MB | Longest wait, s |"
    )
    print("|---|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for database in options.databases:
        for format in options.formats:
            for count in options.sizes:
                for line in measure(count, format, database, IMPORTS[:1] if options.items_only else IMPORTS):
                    print(line, flush=True)


if __name__ == "__main__":
    main()
