"""The real settings, in a throwaway home. DATABASE_URL and REDIS_URL choose the team set-up, as they do for users."""

import atexit
import os
import shutil
import sys
import tempfile

os.environ["EVALSITE_HOME"] = tempfile.mkdtemp(prefix="evalsite-test-")
atexit.register(shutil.rmtree, os.environ["EVALSITE_HOME"], ignore_errors=True)
# A developer's own site must not get the tests' alerts or sign-ins.
for _name in list(os.environ):
    if _name.startswith(("EVALSITE_URL", "EVALSITE_ALERT_", "EVALSITE_OIDC_", "EMAIL_URL")):
        del os.environ[_name]

# A test is one of several processes, and starts more: each takes one core, and none compiles the source again.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

from evalsite.settings import *  # noqa: F403
from evalsite.settings import DATABASES, EVALSITE_HOME

# Threads and subprocesses must share the test database, so it is a file; test runs must not, so it is named apart.
_database = DATABASES["default"]
if _database["ENGINE"].endswith("sqlite3"):
    _database["TEST"] = {"NAME": str(EVALSITE_HOME / "test.sqlite3")}
    _database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
else:
    _database["TEST"] = {"NAME": f"evalsite_test_{os.getpid()}"}
_database["CONN_MAX_AGE"] = 0
# Otherwise every test client lists all the static files before its first request.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["tests.support.hashers.QuickHasher"]
