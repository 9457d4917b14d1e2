from argparse import ArgumentParser
from typing import Any

from django.utils.translation import gettext_noop

from evalsite.accounts.invitations import reset_link
from evalsite.accounts.management.base import LinkCommand
from evalsite.accounts.models import Role
from evalsite.accounts.people import create_account
from judging.signals import log_change


class Command(LinkCommand):
    help = "Create an account and print a one-time link that sets its password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--role", choices=Role.values, required=True)

    def handle(self, *args: Any, **options: Any) -> None:
        user = create_account(options["username"], options["role"])
        log_change(gettext_noop("Created an account"), user)
        self.tell(f"Created the {user.role} “{user.username}”. This link sets the password, once, within a day:")
        self.stdout.write(reset_link(user, self.site_url(options)))
