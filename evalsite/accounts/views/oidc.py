"""Signing in through an OpenID Connect provider. Authlib runs the flow and checks the ID token."""

import logging
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from evalsite.accounts.identities import Claims, account_for, connect_identity
from evalsite.accounts.invitations import find_link, open_links
from evalsite.accounts.models import Link
from evalsite.accounts.visitors import current_user, site_url
from judging.errors import InputError
from judging.network import hide_passwords
from judging.signals import log_change

logger = logging.getLogger(__name__)

# The session's note of why the person went to the provider.
_ERRAND = "oidc_errand"


@login_not_required
@never_cache
@require_GET
def sign_in(request: HttpRequest) -> HttpResponse:
    target = request.GET.get("next", "")
    return _leave(
        request, next=target if target.startswith("/") and url_has_allowed_host_and_scheme(target, None) else "/"
    )


@login_not_required
@never_cache
@require_GET
def accept_invitation(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        return _leave(request, next="/", invitation=find_link(secret).pk)
    except InputError as error:
        return _refuse(request, error, 404)


@require_POST
def connect(request: HttpRequest) -> HttpResponse:
    return _leave(request, next=reverse("account"), connect=request.user.pk)


@login_not_required
@never_cache
@require_GET
def come_back(request: HttpRequest) -> HttpResponse:
    client = _client()
    errand = request.session.pop(_ERRAND, {})
    try:
        claims = _fetch_claims(client, request)
        if request.user.is_authenticated and errand.get("connect") == request.user.pk:
            connect_identity(current_user(request), claims)
            log_change(gettext_noop("Connected a sign-in"), request.user)
            messages.success(request, _("You can now sign in with %(provider)s.") % {"provider": settings.OIDC_NAME})
        else:
            invitation = open_links().filter(pk=errand.get("invitation"), purpose=Link.Purpose.INVITATION).first()
            login(request, account_for(claims, invitation))
    except InputError as error:
        return _refuse(request, error, 403)
    return redirect(errand.get("next", "/"))


def _client() -> Any:
    if not settings.OIDC_ISSUER:
        raise Http404
    # Imported here because it is slow to load, and most sites have no provider.
    from authlib.integrations.django_client import OAuth
    from authlib.integrations.requests_client import OAuth2Session

    from judging.http_sessions import secure_session

    client = OAuth().register(
        "oidc",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET or None,
        server_metadata_url=settings.OIDC_ISSUER.rstrip("/") + "/.well-known/openid-configuration",
        client_kwargs={"scope": "openid profile email", "code_challenge_method": "S256", "default_timeout": 10},
    )
    client.client_cls = lambda **options: secure_session(OAuth2Session(**options))
    return client


def _leave(request: HttpRequest, **errand: object) -> HttpResponse:
    client = _client()
    request.session[_ERRAND] = errand
    try:
        return client.authorize_redirect(request, site_url(request) + reverse("oidc-return"))
    except Exception as error:  # as in _fetch_claims
        return _refuse(request, _failure(error), 502)


def _fetch_claims(client: Any, request: HttpRequest) -> Claims:
    try:
        return client.authorize_access_token(request)["userinfo"]
    # Authlib, its JOSE library and requests share no base class, and each of their errors means the same here.
    except Exception as error:
        raise _failure(error) from error


def _failure(error: Exception) -> InputError:
    logger.warning("OpenID Connect sign-in failed: %s", hide_passwords(repr(error)))
    message = _("Signing in with %(provider)s did not work. Try again; if it keeps failing, the server’s log says why.")
    return InputError(message % {"provider": settings.OIDC_NAME})


def _refuse(request: HttpRequest, reason: InputError, status: int) -> HttpResponse:
    return render(request, "accounts/refused.html", {"reason": reason}, status=status)
