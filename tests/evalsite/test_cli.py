import re
import stat
from importlib.metadata import version

import pytest

from tests.support.installations import closed_port, evalsite


def one_message(done):
    assert (done.returncode, done.stdout) == (2, "")
    assert "Traceback" not in done.stderr
    assert "hunter2" not in done.stderr
    return done.stderr


@pytest.mark.parametrize("arguments", [[], ["--help"]])
def test_help_lists_evalsites_commands_with_a_line_each(tmp_path, arguments):
    listed = dict(re.findall(r"^  (\w+) +(.*)$", evalsite(tmp_path, *arguments).stdout, re.MULTILINE))
    assert {"upload", "report", "adduser", "backup"} <= listed.keys()
    assert not {"runserver", "startapp", "flush"} & listed.keys()
    assert all(listed.values())
    assert list(listed).index("upload") < list(listed).index("report") < list(listed).index("backup")
    assert list(listed)[-1] == "restore"  # A command that has no place in the order would follow it.


def test_the_version_needs_no_home(tmp_path):
    assert evalsite(tmp_path / "home", "--version").stdout == f"evalsite {version('evalsite')}\n"
    assert not (tmp_path / "home").exists()


def test_a_mistyped_command_gets_a_guess(tmp_path):
    assert "Did you mean backup?" in one_message(evalsite(tmp_path, "bakup"))


def test_the_demo_has_a_home_of_its_own(tmp_path):
    evalsite("", "demo", "--help", HOME=str(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == [".evalsite-demo"]


@pytest.mark.slow
def test_a_new_home_is_private_and_keeps_its_key(tmp_path):
    home = tmp_path / "new" / "home"
    assert evalsite(home, "check").returncode == 0
    key = (home / "secret-key").read_text()
    assert evalsite(home, "check").returncode == 0
    assert (home / "secret-key").read_text() == key != ""
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home, home / "secret-key")] == [0o700, 0o600]


def test_a_home_that_cannot_be_made_gets_one_message(tmp_path):
    (tmp_path / "file").touch()
    assert "Set EVALSITE_HOME" in one_message(evalsite(tmp_path / "file" / "home", "signin", "ada"))


def test_a_malformed_database_url_gets_one_message(tmp_path):
    done = evalsite(tmp_path, "signin", "ada", DATABASE_URL="postgress://me:hunter2@127.0.0.1/evalsite")
    assert "DATABASE_URL is not a URL that Evalsite can use" in one_message(done)


@pytest.mark.parametrize("arguments", [["signin", "ada"], ["migrate"]])
def test_a_database_that_refuses_gets_one_message(tmp_path, arguments):
    with closed_port() as port:
        done = evalsite(tmp_path, *arguments, DATABASE_URL=f"postgres://me:hunter2@127.0.0.1:{port}/evalsite")
    assert "The database cannot be used" in one_message(done)


def test_a_file_that_is_no_database_gets_one_message(tmp_path):
    (tmp_path / "evalsite.sqlite3").write_text("These are not the bytes of a database. " * 10)
    assert "not a database" in one_message(evalsite(tmp_path, "signin", "ada"))


def test_a_crash_does_not_exit_like_a_failed_gate(tmp_path):
    done = evalsite(tmp_path, "shell", "--no-imports", "-c", "1 / 0")
    assert done.returncode == 4
    assert "ZeroDivisionError" in done.stderr
