from argparse import ArgumentParser
from typing import Any

from judging.management.base import EvalsiteCommand


class Command(EvalsiteCommand):
    help = "Start the site. Unless REDIS_URL is set, it does the judging too."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: %(default)s)")

    def handle(self, *args: Any, **options: Any) -> None:
        # Imported late because `evalsite --help` loads every command, and this loads the whole site.
        from evalsite.server.web import serve

        serve(options["host"], options["port"])
