import os

import pytest


def need(present, what):
    """Skip a test whose outside part is missing, except in CI, which must have everything."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
