"""No other account can read what an installation stores, even in a folder that is open to all."""

import stat
from contextlib import closing

import pytest
from django.db.utils import ConnectionHandler

from evalsite.config.environment import read_database
from evalsite.config.home import prepare_home

FILES = ["evalsite.sqlite3", "evalsite.sqlite3-shm", "evalsite.sqlite3-wal", "secret-key"]
PRIVATE = dict.fromkeys(FILES, 0o600) | {"uploads": 0o700}


def read_modes(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir() if path.suffix != ".lock"}


def connect(home):
    database = ConnectionHandler({"default": read_database(home)})["default"]
    database.cursor().execute("CREATE TABLE IF NOT EXISTS labels AS SELECT 'a' AS value")
    return closing(database)


@pytest.fixture
def home(tmp_path, monkeypatch, db):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    tmp_path.chmod(0o755)
    return tmp_path


def test_new_files_are_private_and_the_folder_stays_as_it_was(home):
    prepare_home(str(home))
    with connect(home):
        assert read_modes(home) == PRIVATE
    assert stat.S_IMODE(home.stat().st_mode) == 0o755


def test_files_that_were_open_to_all_are_closed_and_keep_their_contents(home):
    (home / "uploads").mkdir()
    (home / "secret-key").write_text("kept")
    with connect(home):
        for name, mode in PRIVATE.items():
            (home / name).chmod(mode | 0o044)
        assert prepare_home(str(home)) == (home, "kept")
        with connect(home) as database:
            assert read_modes(home) == PRIVATE
            assert database.cursor().execute("SELECT value FROM labels").fetchall() == [("a",)]


def test_a_database_outside_the_home_is_private_too(home, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{home}/other.db")
    with connect(home / "home"):
        assert read_modes(home) == dict.fromkeys(["other.db", "other.db-shm", "other.db-wal"], 0o600)
