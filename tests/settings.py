"""The real settings, in a throwaway home. DATABASE_URL and REDIS_URL choose the team set-up, as they do for users."""

import atexit
import os
import shutil
import tempfile

os.environ["EVALSITE_HOME"] = tempfile.mkdtemp(prefix="evalsite-test-")
atexit.register(shutil.rmtree, os.environ["EVALSITE_HOME"], ignore_errors=True)
# A developer's own site must not get the tests' alerts or sign-ins.
for _name in list(os.environ):
    if _name.startswith(("EVALSITE_URL", "EVALSITE_ALERT_", "EVALSITE_OIDC_", "EMAIL_URL")):
        del os.environ[_name]

from evalsite.settings import *  # noqa: F403
from evalsite.settings import DATABASES, EVALSITE_HOME

# Threads and subprocesses must share the test database, so it is a file; test runs must not, so it is named apart.
DATABASES["default"]["TEST"] = {
    "NAME": str(EVALSITE_HOME / "test.sqlite3")
    if DATABASES["default"]["ENGINE"].endswith("sqlite3")
    else f"evalsite_test_{os.getpid()}"
}
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["tests.support.hashers.QuickHasher"]
