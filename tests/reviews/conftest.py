import pytest

from tests.support.batches import make_pairs
from tests.support.queues import judged


@pytest.fixture
def criterion(db):
    """100 judged pairs: 60 a, 30 b and 10 conflicts."""
    return judged(make_pairs(count=100, models=("secret-new", "secret-old")))


@pytest.fixture
def people(django_user_model):
    return [django_user_model.objects.create_user(name, role="reviewer") for name in ("first", "second", "third")]
