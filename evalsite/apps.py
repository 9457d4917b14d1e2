from importlib import import_module

from django.apps import AppConfig


class EvalsiteConfig(AppConfig):
    name = "evalsite"

    def ready(self) -> None:
        import_module("evalsite.celery")
        import_module("evalsite.changes.recording")
