"""A throwaway installation of Evalsite for the engine's benchmarks. A process can open only one."""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import django

if TYPE_CHECKING:
    from judging.models import Criterion, Run

_WORDS = "the a of answer because therefore number water light slowly under between measure result first".split()  # noqa: SIM905


class Installation(ExitStack):
    def start(self, *arguments: str, module: str = "evalsite.cli") -> subprocess.Popen[bytes]:
        """Start a command, which is killed when the installation closes."""
        command = [sys.executable, "-c", f"from {module} import main; main()", *arguments]
        process = self.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
        self.callback(process.kill)
        return process


@contextmanager
def open_installation(database_url: str = "", redis_url: str = "") -> Iterator[Installation]:
    with tempfile.TemporaryDirectory(prefix="evalsite-benchmark-") as home, Installation() as installation:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="evalsite.settings",
            EVALSITE_HOME=home,
            DATABASE_URL=database_url,
            REDIS_URL=redis_url,
        )
        django.setup()
        from judging.management.base import migrate_if_needed

        migrate_if_needed()
        yield installation


def write_pairs(count: int) -> Iterator[tuple[str, list[str]]]:
    """Yield a prompt and two answers, about 2 KB in all."""
    chance = random.Random(0)
    for number in range(count):
        prompt, *answers = (" ".join(chance.choices(_WORDS, k=words)) for words in (40, 140, 140))
        yield f"Question {number}: {prompt}?", answers


def store_pairs(name: str, count: int) -> "Criterion":
    from judging.batches.saving import create_batch
    from judging.formats.layouts.rows import ItemRow

    rows = (ItemRow(str(number), *pair) for number, pair in enumerate(write_pairs(count)))
    return create_batch(name, "pair", rows).criteria.get()


def start_swap(criterion: "Criterion", name: str, url: str, concurrency: int) -> "Run":
    """Use a new judge each time, so that no reply is reused."""
    from judging.judges.versions import save_judge
    from judging.runs.starting import start_run

    return start_run(criterion, save_judge(name, base_url=url, model="simulated", concurrency=concurrency))
