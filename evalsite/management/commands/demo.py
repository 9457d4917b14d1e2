from typing import Any

from evalsite.management.commands import serve

_VISITOR = "demo"


class Command(serve.Command):
    help = "Start the site with sample data, simulated judges and a queue to review."

    def handle(self, *args: Any, **options: Any) -> None:
        # Imported late because `evalsite --help` loads every command, and these load the whole site.
        from evalsite.accounts.invitations import sign_in_link
        from evalsite.accounts.models import Role, User
        from evalsite.accounts.people import create_account
        from evalsite.demo.site import fill_site
        from evalsite.server.web import serve

        fill_site(self.tell)
        visitor = User.objects.filter(username=_VISITOR).first() or create_account(_VISITOR, Role.ADMIN)
        serve(options["host"], options["port"], lambda address: sign_in_link(visitor, address))
