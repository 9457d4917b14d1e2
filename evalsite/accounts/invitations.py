"""One-time links: the first admin, invitations, password resets and signing in."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from evalsite.accounts.credentials import digest_of, make_secret
from evalsite.accounts.models import Link, Role, User
from evalsite.accounts.people import active_admins, check_active, check_role, create_account, set_password
from judging.errors import NotFoundError
from judging.signals import log_change

_LIFETIMES = {
    Link.Purpose.FIRST_ADMIN: timedelta(days=1),
    Link.Purpose.INVITATION: timedelta(days=7),
    Link.Purpose.RESET: timedelta(days=1),
    Link.Purpose.SIGN_IN: timedelta(days=1),
}


def first_start_link(base_url: str) -> str | None:
    """Return a link that creates the first admin, or None once there is one."""
    if active_admins().exists():
        return None
    return _issue(base_url, Link.Purpose.FIRST_ADMIN, role=Role.ADMIN)


def invitation_link(role: str, base_url: str, *, note: str = "", created_by: User | None = None) -> str:
    check_role(role)
    log_change(gettext_noop("Made an invitation"), note[:100], role)
    return _issue(base_url, Link.Purpose.INVITATION, role=role, note=note[:100], created_by=created_by)


@transaction.atomic
def reset_link(user: User, base_url: str, *, created_by: User | None = None) -> str:
    """Return a link that sets the account's password, in place of any earlier such link."""
    check_active(user)
    user.links.filter(purpose=Link.Purpose.RESET).delete()
    log_change(gettext_noop("Made a password link"), user)
    return _issue(base_url, Link.Purpose.RESET, user=user, created_by=created_by)


def sign_in_link(user: User, base_url: str) -> str:
    check_active(user)
    log_change(gettext_noop("Made a sign-in link"), user)
    return _issue(base_url, Link.Purpose.SIGN_IN, user=user)


def open_links() -> QuerySet[Link]:
    links = Link.objects.filter(expires_at__gt=timezone.now())
    return links.exclude(purpose=Link.Purpose.FIRST_ADMIN) if active_admins().exists() else links


def find_link(secret: str) -> Link:
    link = open_links().filter(digest=digest_of(secret)).first()
    if link is None:
        raise _spent()
    return link


def spend_link(link: Link) -> None:
    """Use a link up, inside the transaction that does what it allows. Of two at once, one raises."""
    # Every start prints a first-admin link, and they are all spent together.
    first = link.purpose == Link.Purpose.FIRST_ADMIN
    same = open_links().filter(purpose=link.purpose) if first else open_links().filter(pk=link.pk)
    if link.pk not in same.select_for_update().values_list("pk", flat=True):
        raise _spent()
    same.delete()


@transaction.atomic
def accept_invitation(link: Link, username: str, password: str) -> User:
    spend_link(link)
    user = create_account(username, link.role)
    set_password(user, password)
    return user


@transaction.atomic
def use_account_link(link: Link, password: str | None = None) -> User:
    """Spend a sign-in link, or a reset link with the new password, and return its account."""
    assert link.user is not None
    spend_link(link)
    if link.purpose == Link.Purpose.RESET:
        set_password(link.user, password or "")
    return link.user


def _issue(base_url: str, purpose: Link.Purpose, **fields: object) -> str:
    secret, now = make_secret(), timezone.now()
    Link.objects.filter(expires_at__lte=now).delete()
    Link.objects.create(digest=digest_of(secret), purpose=purpose, expires_at=now + _LIFETIMES[purpose], **fields)
    return base_url.rstrip("/") + reverse("link", args=[secret])


def _spent() -> NotFoundError:
    return NotFoundError(_("This link has expired or has been used. Ask an admin for a new one."))
