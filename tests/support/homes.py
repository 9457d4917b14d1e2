"""A home that is migrated once, kept in pytest's cache until a migration changes, and copied."""

import hashlib
import shutil
import sys
from pathlib import Path

import django
import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

from tests.support.installations import evalsite

DATABASE = "evalsite.sqlite3"


def _digest_migrations():
    modules = sorted(migration.__module__ for migration in MigrationLoader(None).disk_migrations.values())
    sources = [(name, Path(sys.modules[name].__file__).read_text()) for name in modules]
    return hashlib.sha256(repr((django.__version__, sources)).encode()).hexdigest()[:16]


@pytest.fixture(scope="session")
def migrated_database(pytestconfig, tmp_path_factory):
    home = tmp_path_factory.mktemp("migrated")
    kept = (pytestconfig.cache.mkdir("migrated") if hasattr(pytestconfig, "cache") else home) / _digest_migrations()
    with FileLock(kept.with_suffix(".lock")):
        if not kept.exists():
            done = evalsite(home, "migrate")
            assert done.returncode == 0, done.stderr
            shutil.copyfile(home / DATABASE, kept.with_suffix(".part")).rename(kept)
    return kept


@pytest.fixture
def migrated_home(migrated_database, tmp_path):
    """An embedded installation with no data, for a command whose first start is not what is tested."""
    (tmp_path / "home").mkdir(mode=0o700)
    return shutil.copyfile(migrated_database, tmp_path / "home" / DATABASE).parent


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings, request):
    """On SQLite, tell pytest-django to use a copy as the test database. It goes with the throwaway home."""
    if connection.vendor != "sqlite":
        return False
    shutil.copyfile(request.getfixturevalue("migrated_database"), connection.settings_dict["TEST"]["NAME"])
    return True
