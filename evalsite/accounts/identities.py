"""Which account a person gets once the OpenID Connect provider has vouched for them."""

import re
from collections.abc import Mapping
from itertools import count
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from evalsite.accounts.invitations import spend_link
from evalsite.accounts.models import Identity, Link, User
from evalsite.accounts.people import check_active, create_account, is_taken
from judging.errors import InputError

Claims = Mapping[str, Any]


def provider_name() -> str:
    """Empty when no provider is set up."""
    return settings.OIDC_NAME if settings.OIDC_ISSUER else ""


@transaction.atomic
def account_for(claims: Claims, invitation: Link | None = None) -> User:
    """Return the identity's account, creating one if it is invited or the site is open to the provider's people.

    An existing account is never matched by name or email address: at many providers people choose those themselves.
    """
    identity = Identity.objects.filter(issuer=claims["iss"], subject=claims["sub"]).select_related("user").first()
    if identity:
        check_active(identity.user)
        return identity.user
    if invitation:
        spend_link(invitation)
    elif not settings.OIDC_ROLE:
        raise InputError(
            _(
                "No account here belongs to that sign-in. Ask an admin for an invitation, or sign in with your "
                "password and connect it on your account page."
            )
        )
    user = create_account(_free_username(claims), invitation.role if invitation else settings.OIDC_ROLE)
    connect_identity(user, claims)
    return user


def connect_identity(user: User, claims: Claims) -> None:
    identity, _new = Identity.objects.get_or_create(
        issuer=claims["iss"], subject=claims["sub"], defaults={"user": user}
    )
    if identity.user != user:
        raise InputError(_("That sign-in already belongs to another account here."))


def _free_username(claims: Claims) -> str:
    wish = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    base = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(wish))[:140]
    return next(name for n in count(1) if not is_taken(name := base if n == 1 else f"{base}-{n}"))
