import os
from pathlib import Path

import pytest
from django.db import connection
from hypothesis import settings

from tests.support.needs import need

pytest_plugins = [f"tests.support.{name}" for name in ("browsers", "judge_server", "workers", "sites")]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Playwright keeps an event loop in the test's thread, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"


@pytest.fixture(scope="session")
def shared_data():
    """Public judge verdicts with people's labels, kept beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    need(folder.is_dir(), "the public data sets in ../shared/data")
    return folder


@pytest.fixture
def postgresql():
    if connection.vendor != "postgresql":
        pytest.skip("runs when DATABASE_URL names a PostgreSQL server")


@pytest.fixture
def admin(django_user_model):
    return django_user_model.objects.create_user("admin", password="test-password", role="admin")


@pytest.fixture
def reviewer(django_user_model):
    return django_user_model.objects.create_user("reviewer", password="test-password", role="reviewer")


@pytest.fixture
def viewer(django_user_model):
    return django_user_model.objects.create_user("viewer", password="test-password", role="viewer")


@pytest.fixture
def admin_client(client, admin):
    client.force_login(admin)
    return client
