from tests.support.files import save  # noqa: F401
