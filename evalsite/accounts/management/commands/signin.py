from argparse import ArgumentParser
from typing import Any

from evalsite.accounts.invitations import reset_link, sign_in_link
from evalsite.accounts.management.base import LinkCommand
from evalsite.accounts.people import find_user


class Command(LinkCommand):
    help = "Print a one-time link that signs an account in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--reset", action="store_true", help="have the link ask for a new password")

    def handle(self, *args: Any, **options: Any) -> None:
        make_link = reset_link if options["reset"] else sign_in_link
        self.stdout.write(make_link(find_user(options["username"]), self.site_url(options)))
