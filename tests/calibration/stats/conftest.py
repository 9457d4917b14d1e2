import numpy as np
import pytest

from benchmarks.estimators.judges import load_judges


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def judges(shared_data):
    return load_judges(shared_data)
