"""Evalsite's tables as some set of migrations left them, which may not be as the code has them now."""

from collections.abc import Iterable

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from judging.errors import InputError

FORMAT = "evalsite-backup-1"
END = {"end": True}
# Django's own tables hold only sessions and what `migrate` makes again.
APPS = {"accounts", "calibration", "evalsite", "judging", "reviews"}

Migration = tuple[str, str]


def applied_migrations() -> list[Migration]:
    return sorted(key for key in MigrationLoader(connection).applied_migrations if key[0] in APPS)


def models_at(migrations: Iterable[Migration]) -> dict[str, type[Model]]:
    loader, nodes = MigrationLoader(None), list(migrations)
    for app, name in nodes:
        if (app, name) not in loader.graph.nodes:
            raise InputError(f"The data is from a newer Evalsite (migration {app}.{name}). Upgrade Evalsite first.")
    models = loader.project_state(nodes).apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.app_label in APPS}
