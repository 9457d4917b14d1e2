"""Who is asking, and what happens when nobody is signed in."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse

from evalsite.accounts.models import User


def current_user(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def site_url(request: HttpRequest) -> str:
    return settings.EVALSITE_URL or request.build_absolute_uri("/").rstrip("/")


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        if "HX-Request" not in request.headers:
            return super().handle_no_permission(request, view_func)
        # htmx would follow a redirect and put the sign-in page inside the fragment, as if the request had worked.
        path = "".join(request.headers.get("HX-Current-URL", "").split("/", 3)[3:])
        return HttpResponse(status=401, headers={"HX-Redirect": redirect_to_login(f"/{path}").url})
