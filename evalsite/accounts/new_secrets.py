"""Showing a new token or link once, on a page that can be reloaded or switched to another language.

The server keeps no copy. A signed cookie carries the secret across one redirect, and the page that shows it deletes
the cookie. That page's language switch posts the secret back, for one more redirect.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import wraps

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

_NAME = "new_secret"  # of the cookie, and of the language switch's field
_REDIRECT_SECONDS = 60


@dataclass(frozen=True)
class NewSecret:
    page: str  # the path that shows it
    text: str
    username: str = ""  # whose password it sets


def redirect_to_secret(request: HttpRequest, secret: NewSecret) -> HttpResponse:
    response = redirect(secret.page)
    _set_cookie(request, response, secret)
    return response


def keep_secret(request: HttpRequest, response: HttpResponse) -> None:
    """Have the redirect in `response` show again the secret that was on the page that posted."""
    if secret := _unsign(request, request.POST.get(_NAME, "")):
        _set_cookie(request, response, secret)


def shows_secret(view: Callable[..., HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Pass a view `new_secret` and `signed_secret` for its template, if the redirect to it carried a secret."""

    @never_cache
    @wraps(view)
    def show(request: HttpRequest) -> HttpResponse:
        signed = request.COOKIES.get(_NAME, "")
        secret = _unsign(request, signed, _REDIRECT_SECONDS)
        response = view(request, new_secret=secret, signed_secret=signed) if secret else view(request)
        if signed:
            response.delete_cookie(_NAME, path=request.path)
        return response

    return show


def _set_cookie(request: HttpRequest, response: HttpResponse, secret: NewSecret) -> None:
    response.set_cookie(
        _NAME,
        _signer(request).sign_object(astuple(secret)),
        max_age=_REDIRECT_SECONDS,
        path=secret.page,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Strict",
    )
    response["Cache-Control"] = "no-store"


def _unsign(request: HttpRequest, signed: str, max_age: int | None = None) -> NewSecret | None:
    try:
        return NewSecret(*_signer(request).unsign_object(signed, max_age=max_age))
    except signing.BadSignature:
        return None


def _signer(request: HttpRequest) -> signing.TimestampSigner:
    # The session's key is in the salt, so that whoever signs in next in this browser is shown nothing.
    return signing.TimestampSigner(salt=f"{_NAME}:{request.session.session_key}")
