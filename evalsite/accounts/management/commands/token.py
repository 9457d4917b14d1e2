from argparse import ArgumentParser
from typing import Any

from evalsite.accounts.people import find_user
from evalsite.accounts.tokens import create_token, revoke_token
from judging.management.base import EvalsiteCommand


class Command(EvalsiteCommand):
    help = "Print a new API token for an account, or revoke one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", help="the account whose role the token has")
        parser.add_argument("--name", required=True, help="what will use the token")
        parser.add_argument("--revoke", action="store_true", help="end the token of that name")

    def handle(self, *args: Any, **options: Any) -> None:
        user = find_user(options["username"])
        if options["revoke"]:
            revoke_token(user, options["name"])
            self.tell("The token no longer works.")
        else:
            self.stdout.write(create_token(user, options["name"]))
