"""What each release stored must open whole. The folders beside this file come from freeze.py and never change."""

import gzip
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.installations import empty_postgresql, evalsite

ROOT = Path(__file__).parents[2]
RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json.gz"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def succeed(home, *arguments, **variables):
    done = evalsite(home, *arguments, **variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


def without_new_keys(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_keys(now[key], then[key]) for key in now if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_keys, now, then))
    return now


def check_site(release, home, **variables):
    frozen = json.loads(gzip.decompress((release / "answers.json.gz").read_bytes()))
    ask = "import json; from tests.releases.reading import read_site; "
    ask += f"print(json.dumps(read_site({frozen['token']!r}, {frozen['password']!r})))"
    answers = json.loads(succeed(home, "shell", "--no-imports", "-c", ask, PYTHONPATH=str(ROOT), **variables))
    assert len(answers["pairs labels?criterion=overall quality"]) > 50
    assert without_new_keys(answers, frozen["answers"]) == frozen["answers"]

    # Work that was under way carries on.
    succeed(home, "judge", "paused", "--judge", "hasty", **variables)
    assert json.loads(succeed(home, "report", "paused", "--json", **variables))["judged"] == 10
    assert len(succeed(home, "draw", "singles", "--count", 10, **variables).splitlines()) == 4


def test_the_first_release_is_kept():
    assert RELEASES[0].name == "0.1.0"


@each_release
@pytest.mark.slow
def test_an_embedded_database_opens_whole(release, tmp_path):
    with closing(sqlite3.connect(tmp_path / "evalsite.sqlite3")) as database:
        database.executescript(gzip.decompress((release / "sqlite.sql.gz").read_bytes()).decode())
    succeed(tmp_path, "run")  # any command upgrades the database
    check_site(release, tmp_path)


@each_release
def test_a_backup_opens_whole_on_postgresql(release, tmp_path, postgresql):
    with empty_postgresql() as url:
        succeed(tmp_path, "restore", release / "backup.gz", DATABASE_URL=url)
        check_site(release, tmp_path, DATABASE_URL=url)


@pytest.mark.slow
def test_a_run_of_the_first_release_resumes_with_the_prompt_that_it_began_with(tmp_path):
    with closing(sqlite3.connect(tmp_path / "evalsite.sqlite3")) as database, database:
        database.executescript(gzip.decompress((RELEASES[0] / "sqlite.sql.gz").read_bytes()).decode())
        [batch] = database.execute("SELECT id FROM judging_batch WHERE name = 'paused'").fetchone()
        texts = json.dumps(["<think>Hm.</think>Same", "Same"]), json.dumps({"passage": "From the leaflet"}), batch
        items = "item_id IN (SELECT id FROM judging_item WHERE batch_id = ?)"
        database.execute(f"UPDATE judging_itemtext SET answers = ?, extra = ? WHERE {items}", texts)
        database.execute("UPDATE judging_batch SET extra_columns = '[\"passage\"]' WHERE id = ?", [batch])
        database.execute("UPDATE judging_criterion SET guidelines = 'Be strict' WHERE batch_id = ?", [batch])
        database.execute("UPDATE reviews_entry SET reserved = 1, wanted = 1 WHERE " + items, [batch])
    succeed(tmp_path, "run", "resume", re.search(r"\d+", succeed(tmp_path, "run", "--batch", "paused"))[0])
    ask = """
import json
from judging.judges.providers import prepare
from judging.models import Run
from judging.runs.starting import draft_run
[old] = Run.objects.filter(criterion__batch__name="paused")
item, runs = old.criterion.batch.items.first(), [old, draft_run(old.criterion, old.judge).run]
print(json.dumps([old.calls.count(), item.equal, *(prepare(old.judge, run, item, "ab").prompt.user for run in runs)]))
"""
    calls, equal, *prompts = json.loads(succeed(tmp_path, "shell", "--no-imports", "-c", ask))
    held = [[words in prompt for words in ("Hm.", "From the leaflet", "Be strict")] for prompt in prompts]
    assert (calls, equal, held) == (20, True, [[True, False, False], [False, True, True]])
    assert succeed(tmp_path, "draw", "paused", "--list") == "Draw 1: 4 of 4 items are reserved.\n"
