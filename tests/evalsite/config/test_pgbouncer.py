"""The whole loop behind PgBouncer, which `.ci/servers.sh` has wipe the session after every transaction."""

import json
import os
from urllib.parse import urlsplit

import pytest
from django.db import connection

from judging.sql import fetch, streaming
from tests.support.batches import make_pairs
from tests.support.installations import empty_postgresql, evalsite
from tests.support.needs import need

LOOP = """
from pathlib import Path
from django.conf import settings
from django.core.management import call_command
from evalsite.accounts.people import create_account
from judging.judges.versions import save_judge
from judging.models import Item
from judging.runs.best_of_n import pick_best
from reviews.queue.leases import save_label, serve_next
from tests.support.batches import make_pairs
from tests.support.exports import give_labels, record_outcomes
from tests.support.runs import judge_batch

judge, admin = save_judge("sim", provider="simulated"), create_account("ada", "admin")
criterion = judge_batch(make_pairs(count=600), judge).criterion
call_command("draw", "pairs", "--count=5")
for _ in range(12):  # more often than psycopg runs a statement before it prepares it
    save_label(criterion, admin, serve_next(criterion, admin).pk, "left")
assert pick_best(judge, "Which?", ["one", "other"]).ranking
assert len(list(Item.objects.iterator(100))) == 601
give_labels(record_outcomes(make_pairs("recorded"), {1: "a", 2: "b"}), {1: "a"})
call_command("report", "pairs")
for content in ("results", "labels", "calls", "preferences", "report"):
    call_command("export", "pairs", f"--content={content}", "-o", settings.EVALSITE_HOME / content)
call_command("backup", settings.EVALSITE_HOME / "backup.gz")
"""


def succeed(home, url, *arguments):
    done = evalsite(home, *arguments, DATABASE_URL=url)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_judging_labelling_exports_and_backups_work_in_transaction_pooling(postgresql, tmp_path):
    def pooled(url):
        return urlsplit(os.environ["PGBOUNCER_URL"])._replace(path=urlsplit(url).path).geturl()

    need(os.environ.get("PGBOUNCER_URL"), "PGBOUNCER_URL, a PgBouncer in front of DATABASE_URL's server")
    with empty_postgresql() as first, empty_postgresql() as second:
        succeed(tmp_path, pooled(first), "migrate")
        succeed(tmp_path, pooled(first), "shell", "--no-imports", "-c", LOOP)
        succeed(tmp_path, pooled(second), "restore", tmp_path / "backup.gz")
        results = (tmp_path / "results").read_text()
        assert results == succeed(tmp_path, second, "export", "pairs")
    assert sum(bool(json.loads(line)["label"]) for line in results.splitlines()) == 12
    counts = [len((tmp_path / name).read_text().splitlines()) for name in ("results", "labels", "calls")]
    assert counts == [600, 12, 1200]


@pytest.mark.django_db(transaction=True)
def test_many_rows_come_through_a_cursor_that_ends_with_its_transaction(postgresql):
    items = make_pairs(count=5).items.all()
    with streaming(items, 2) as rows:
        assert next(rows) and fetch("SELECT is_holdable FROM pg_cursors") == [(False,)]
    assert not connection.in_atomic_block
    assert next(rows := items.iterator(2)) and fetch("SELECT name FROM pg_cursors") == []
