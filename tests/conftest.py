import gc
import os
from pathlib import Path

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.db import connection
from django.db.models.signals import post_migrate
from hypothesis import HealthCheck, settings

from tests.support.needs import need

pytest_plugins = [
    f"tests.support.{name}"
    for name in (
        "browsers",
        "certificates",
        "files",
        "homes",
        "judge_server",
        "improving",
        "workers",
        "sites",
        "streams",
        "suggestions",
        "versions",
        "webhooks",
    )
]

DATABASE_FIXTURES = {"db", "transactional_db", "postgresql"}

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# Playwright keeps an event loop in the test's thread, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"


def pytest_xdist_auto_num_workers(config):
    """More workers than cores, because many tests wait for a server. None with -s, whose output they would drop."""
    if config.option.capture == "no":
        return 0
    return int(os.environ.get("PYTEST_XDIST_AUTO_NUM_WORKERS") or min(os.cpu_count() + 1, 8))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        uses_database = item.get_closest_marker("django_db") or DATABASE_FIXTURES & set(item.fixturenames)
        # A test on `live_server` is about what the browser does. Those on `site` bring a worker, and count.
        if uses_database and "live_server" not in item.fixturenames:
            item.add_marker("database")


def pytest_collection_finish():
    """Spare the garbage collector the libraries and the tests, which stay to the end."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _quick_flush():
    """Django would write its permissions and content types again after every test that commits. Nothing reads them."""
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)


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
