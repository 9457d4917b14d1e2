from judging.tasks import engine, uploads  # noqa: F401
