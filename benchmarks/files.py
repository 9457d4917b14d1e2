"""Time and peak memory of importing generated pairs of 2 KB.

python -m benchmarks.files --sizes 10000 100000 --formats jsonl csv parquet joined --databases sqlite postgresql

Each import runs in a new process on a new database. The clock starts once Django is up and the tables exist.
"""

import argparse
import os
import random
import resource
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path

PAIR = ["id", "prompt", "answer_a", "answer_b", "model_a", "model_b", "category"]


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


def write_files(folder: Path, count: int, format: str) -> list[Path]:
    """`joined` is one JSON Lines file of answers for each of two models."""
    import django

    django.setup()
    from judging.formats.writers import write_rows

    plans = {f"pairs.{format}": dict(zip(PAIR, PAIR, strict=True))}
    if format == "joined":
        plans = {f"{side}.jsonl": {"id": "id", "prompt": "prompt", "answer": f"answer_{side}"} for side in "ab"}
    for name, columns in plans.items():
        rows = ({column: row[field] for column, field in columns.items()} for row in generate_pairs(count))
        with (folder / name).open("wb") as file:
            file.writelines(write_rows(rows, dict.fromkeys(columns, str), name.rpartition(".")[2]))
    return [folder / name for name in plans]


def import_files(paths: list[Path], count: int) -> tuple[float, float, float]:
    """Return seconds, this process's CPU seconds, and its peak memory in MB."""
    import django

    django.setup()
    from judging.formats.readers.sources import Source
    from judging.uploads.importing import import_batch

    started, cpu = time.perf_counter(), time.process_time()
    batch = import_batch("benchmark", [Source.at(path) for path in paths])
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    if (stored := batch.items.count()) != count:
        raise RuntimeError(f"{stored} items were stored, not {count}.")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, cpu, peak / (1024**2 if sys.platform == "darwin" else 1024)


def _new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"))


def measure(count: int, format: str, database: str) -> str:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ.update(EVALSITE_HOME=str(folder), DATABASE_URL="", DJANGO_SETTINGS_MODULE="evalsite.settings")
        if database == "postgresql":
            from benchmarks.servers import PostgreSQL  # its imports must not count towards an import's memory

            os.environ["DATABASE_URL"] = stack.enter_context(PostgreSQL()).url
        subprocess.run([sys.executable, "-m", "django", "migrate", "--verbosity=0", "--skip-checks"], check=True)
        with _new_process() as process:
            paths = process.submit(write_files, folder, count, format).result()
        with _new_process() as process:
            seconds, cpu, peak = process.submit(import_files, paths, count).result()
        size = sum(path.stat().st_size for path in paths) / 1024**2
    return f"| {database} | {format} | {count:,} | {size:,.0f} | {seconds:.2f} | {cpu:.2f} | {peak:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--formats", nargs="+", choices=["jsonl", "csv", "parquet", "joined"], default=["jsonl"])
    parser.add_argument("--databases", nargs="+", choices=["sqlite", "postgresql"], default=["sqlite", "postgresql"])
    options = parser.parse_args()
    print("| Database | Format | Pairs | File, MB | Seconds | CPU seconds | Peak memory, MB |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for database in options.databases:
        for format in options.formats:
            for count in options.sizes:
                print(measure(count, format, database), flush=True)


if __name__ == "__main__":
    main()
