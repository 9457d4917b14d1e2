"""API tokens: shown once, stored as a digest, revocable."""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from evalsite.accounts.credentials import digest_of, make_secret
from evalsite.accounts.models import Token, User
from evalsite.accounts.people import check_active
from judging.errors import InputError, NotFoundError
from judging.signals import log_change

# The prefix lets people and secret scanners tell what a leaked string is.
PREFIX = "evalsite_"
_USE_RESOLUTION = timedelta(minutes=1)


def create_token(user: User, name: str) -> str:
    """Return the new token's secret, which cannot be had again."""
    name = name.strip()
    if not 0 < len(name) <= 100:
        raise InputError(_("Give the token a name of 1 to 100 characters."))
    check_active(user)
    secret = PREFIX + make_secret()
    _token, created = user.tokens.get_or_create(name=name, defaults={"digest": digest_of(secret)})
    if not created:
        raise InputError(_("There is a token called “%(name)s”. Revoke it or choose another name.") % {"name": name})
    log_change(gettext_noop("Made an API token"), name, user)
    return secret


def revoke_token(user: User, name: str) -> None:
    deleted, _by_model = user.tokens.filter(name=name).delete()
    if not deleted:
        raise NotFoundError(_("The account has no token called “%(name)s”.") % {"name": name})
    log_change(gettext_noop("Revoked an API token"), name, user)


def authenticate(secret: str) -> User | None:
    """Return the active account that holds this token."""
    token = Token.objects.filter(digest=digest_of(secret), user__is_active=True).select_related("user").first()
    if token is None:
        return None
    now = timezone.now()
    # A write for every call would queue reading clients behind SQLite's one writer.
    if token.used_at is None or now - token.used_at > _USE_RESOLUTION:
        Token.objects.filter(pk=token.pk).update(used_at=now)
    return token.user
