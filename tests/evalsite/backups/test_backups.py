"""Backups are taken from the test database and restored by the real command into new installations."""

import gzip
import json
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from django.apps import apps
from django.db import connection

from evalsite.accounts import migrations, people, tokens
from evalsite.backups import dumping
from evalsite.backups.dumping import write_backup
from evalsite.backups.restoring import restore_backup
from evalsite.backups.tables import APPS, applied_migrations
from judging.errors import InputError
from judging.models import Batch, ItemText, Judge, Run
from judging.rubrics.library import find_rubric, save_rubric
from reviews.models import Entry, Label, Lease, Sample
from tests.support.batches import make_pairs
from tests.support.installations import empty_postgresql, evalsite

pytestmark = pytest.mark.django_db(transaction=True)

# Read through the models, so that the comparison does not lean on the backup's own code.
SHOW_ALL = f"""
import json
from django.apps import apps
tables = [model for model in apps.get_models(include_auto_created=True) if model._meta.app_label in {APPS}]
print(json.dumps({{m._meta.label: list(m.objects.order_by("pk").values()) for m in tables}}, default=str))
"""


@pytest.fixture
def backup(tmp_path, admin, reviewer):
    batch = make_pairs(count=30)
    item, criterion = batch.items.earliest("pk"), batch.criteria.get()
    ItemText.objects.filter(item=item).update(
        prompt="tab\t, line\n, \\N, 中文 😀", extra={"big": 2**63 + 1, "no": None}
    )
    judge = Judge.objects.create(name="judge", input_price=0.1 + 0.2)
    run = Run.objects.create(criterion=criterion, judge=judge, strategy="panel", state="finished")
    run.panel.add(judge)
    sample, _new = Sample.objects.get_or_create(criterion=criterion)
    entry = Entry.objects.create(sample=sample, item=item, key=2**62 + 1, votes=["a"], labelled=True)
    Lease.objects.create(sample=sample, entry=entry, user=reviewer, order="ba")
    Label.objects.create(entry=entry, user=reviewer, reviewer="reviewer", value="a", source="queue", note="a\tb\n\\N")
    tokens.create_token(admin, "gate")
    save_rubric(replace(find_rubric("摘要"), name="ours"))
    write_backup(tmp_path / "backup.gz")
    return tmp_path / "backup.gz"


def succeed(home, *arguments, **variables):
    done = evalsite(home, *arguments, **variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


def contents(home, **variables):
    return json.loads(succeed(home, "shell", "--no-imports", "-c", SHOW_ALL, **variables))


@pytest.fixture
def original(backup, capsys):
    exec(SHOW_ALL, {})
    tables = json.loads(capsys.readouterr().out)
    assert (len(tables["judging.Item"]), len(tables["reviews.Label"]), len(tables["judging.Rubric"])) == (30, 1, 1)
    return tables


def test_every_app_with_tables_is_covered():
    assert {model._meta.app_label for model in apps.get_models()} - APPS == {"auth", "contenttypes", "sessions"}


@pytest.mark.slow
def test_a_restore_gives_back_every_value_and_refuses_to_run_twice(backup, original, tmp_path):
    rows = sum(map(len, original.values()))
    assert succeed(tmp_path / "new", "restore", backup) == f"Restored {rows} rows.\n"
    assert "never overwrites" in evalsite(tmp_path / "new", "restore", backup).stderr
    assert contents(tmp_path / "new") == original
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600


def test_an_embedded_installation_moves_to_postgresql(postgresql, backup, original, tmp_path):
    succeed(tmp_path / "embedded", "restore", backup)
    succeed(tmp_path / "embedded", "backup", tmp_path / "move.gz")
    with empty_postgresql() as url:
        succeed(tmp_path / "team", "migrate", DATABASE_URL=url)
        succeed(tmp_path / "team", "restore", tmp_path / "move.gz", DATABASE_URL=url)
        assert contents(tmp_path / "team", DATABASE_URL=url) == original
        succeed(tmp_path / "team", "adduser", "ada", "--role", "viewer", DATABASE_URL=url)
        ids = [user["id"] for user in contents(tmp_path / "team", DATABASE_URL=url)["accounts.User"]]
    assert ids[2] == ids[1] + 1


@pytest.mark.slow
def test_a_backup_restores_in_a_later_version_and_not_the_reverse(backup, tmp_path):
    newest = max(key for key in applied_migrations() if key[0] == "accounts")
    (tmp_path / "later").mkdir()
    (tmp_path / "later" / "__init__.py").write_text(f"__path__ += {list(migrations.__path__)}")
    (tmp_path / "later" / "9999_later.py").write_text(
        "from django.db import migrations\n"
        "class Migration(migrations.Migration):\n"
        f"    dependencies = [{newest}]\n"
        "    operations = [migrations.RenameField('user', 'role', 'rank'),\n"
        "                  migrations.RunSQL('UPDATE accounts_user SET rank = upper(rank)')]\n"
    )
    (tmp_path / "later_settings.py").write_text(
        "from evalsite.settings import *\nMIGRATION_MODULES = {'accounts': 'later'}"
    )
    later = {"DJANGO_SETTINGS_MODULE": "later_settings", "PYTHONPATH": str(tmp_path)}

    succeed(tmp_path / "new", "migrate", **later)
    succeed(tmp_path / "new", "restore", backup, **later)

    with closing(sqlite3.connect(tmp_path / "new" / "evalsite.sqlite3")) as database:
        assert database.execute("SELECT rank FROM accounts_user ORDER BY id").fetchall() == [("ADMIN",), ("REVIEWER",)]
    succeed(tmp_path / "new", "backup", tmp_path / "later.gz", **later)
    with pytest.raises(InputError, match="from a newer Evalsite"):
        restore_backup(tmp_path / "later.gz")


def test_a_backup_neither_blocks_nor_sees_what_is_written_meanwhile(admin, tmp_path, monkeypatch):
    def write():
        people.create_account("latecomer", "viewer")
        make_pairs("latecomer", count=2)
        connection.close()

    def write_then_read(model, read_rows=dumping._read_rows):
        if not written:
            with ThreadPoolExecutor(1) as pool:
                written.append(pool.submit(write).result())
        return read_rows(model)

    written = []
    monkeypatch.setattr(dumping, "_read_rows", write_then_read)
    assert write_backup(tmp_path / "backup.gz") == 1
    assert Batch.objects.get().name == "latecomer"


@pytest.mark.slow
def test_a_backup_that_is_cut_short_restores_nothing_and_the_whole_one_then_can(backup, original, tmp_path):
    (tmp_path / "cut.gz").write_bytes(backup.read_bytes()[:-20])
    (tmp_path / "no-end.gz").write_bytes(gzip.compress(gzip.decompress(backup.read_bytes()).rsplit(b"\n", 2)[0]))
    for name in ["cut.gz", "no-end.gz"]:
        done = evalsite(tmp_path / "new", "restore", tmp_path / name)
        assert (done.returncode, "Nothing was restored" in done.stderr) == (2, True)
    succeed(tmp_path / "new", "restore", backup)
    assert contents(tmp_path / "new") == original


@pytest.mark.parametrize("data", [b"", b"plain text", gzip.compress(b"[1]\n"), gzip.compress(b"\xff")], ids=range(4))
def test_another_kind_of_file_is_named_as_such(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match="not an Evalsite backup"):
        restore_backup(tmp_path / "file")


def test_a_backup_never_replaces_a_file(backup):
    before = backup.read_bytes()
    with pytest.raises(InputError, match="exists"):
        write_backup(backup)
    assert backup.read_bytes() == before


def test_the_wrong_home_does_not_pass_for_an_empty_backup(tmp_path):
    assert "nothing to back up" in evalsite(tmp_path / "typo", "backup", tmp_path / "backup.gz").stderr
    assert [path.name for path in tmp_path.iterdir()] == ["typo"]


def test_a_backup_is_private_and_one_that_fails_leaves_nothing(backup, monkeypatch):
    def fail_late(model, read_rows=dumping._read_rows):
        yield from read_rows(model)
        if model._meta.model_name == "label":
            raise OSError

    monkeypatch.setattr(dumping, "_read_rows", fail_late)
    with pytest.raises(OSError):
        write_backup(backup.with_name("second.gz"))
    assert [(path, stat.S_IMODE(path.stat().st_mode)) for path in backup.parent.iterdir()] == [(backup, 0o600)]
