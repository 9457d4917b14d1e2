"""Who is asking, and what happens when nobody is signed in."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, parse_cookie

from evalsite.accounts.lookups import SessionStore
from evalsite.accounts.models import User
from evalsite.accounts.tokens import authenticate


def current_user(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def is_known_sender(authorization: str, cookies: str) -> bool:
    """Whether these two headers hold an active account's API token or session."""
    scheme, _space, token = authorization.partition(" ")
    if scheme.lower() == "bearer" and authenticate(token.strip()):
        return True
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME))
    return get_user(request).is_authenticated


def site_url(request: HttpRequest) -> str:
    return settings.EVALSITE_URL or request.build_absolute_uri("/").rstrip("/")


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def process_view(
        self, request: HttpRequest, view_func: Callable[..., Any], view_args: Any, view_kwargs: Any
    ) -> Any:
        # Django looks the session up even for an open page, and the health check must not wait for the database.
        if getattr(view_func, "login_required", True):
            return super().process_view(request, view_func, view_args, view_kwargs)
        return None

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        if "HX-Request" not in request.headers:
            return super().handle_no_permission(request, view_func)
        # htmx would follow a redirect and put the sign-in page inside the fragment, as if the request had worked.
        path = "".join(request.headers.get("HX-Current-URL", "").split("/", 3)[3:])
        return HttpResponse(status=401, headers={"HX-Redirect": redirect_to_login(f"/{path}").url})
