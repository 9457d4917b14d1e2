import pytest

from tests.support.api import Api


@pytest.fixture
def api(admin):
    return Api(admin)
