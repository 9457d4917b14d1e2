from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from judging.management.base import EvalsiteCommand


class LinkCommand(EvalsiteCommand):
    """A command that prints a one-time link for an account."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--port", type=int, default=8000, help="the site's port, if EVALSITE_URL is not set")

    def site_url(self, options: dict[str, Any]) -> str:
        return settings.EVALSITE_URL or f"http://127.0.0.1:{options['port']}"
