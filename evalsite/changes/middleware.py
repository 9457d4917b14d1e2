"""Logging the changes that pages and the API make."""

from collections.abc import Callable
from contextlib import suppress

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, ResolverMatch, resolve

from evalsite.accounts.models import Change
from evalsite.changes.actions import UNWATCHED, word_action
from evalsite.changes.tracking import watch_changes

View = Callable[[HttpRequest], HttpResponse]


def log_changes(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        route = _watched_route(request)
        if route is None:
            return get_response(request)
        with watch_changes() as watch:
            watch.look_up(route.kwargs)
            response = get_response(request)
        if watch.wrote and request.user.is_authenticated and not _refused(request, response):
            channel = Change.Channel.API if route.namespace == "api" else Change.Channel.PAGE
            choices = [request.POST.get("action", ""), *request.POST] if channel == Change.Channel.PAGE else []
            watch.record(request.user.get_username(), channel, word_action(route.view_name, choices))
        return response

    return middleware


def _watched_route(request: HttpRequest) -> ResolverMatch | None:
    # The return from an OpenID Connect provider is the one GET that changes accounts.
    if request.method not in ("GET", "HEAD", "OPTIONS") or request.path_info == "/oidc/return/":
        with suppress(Resolver404):
            route = resolve(request.path_info)
            return None if route.view_name in UNWATCHED else route
    return None


def _refused(request: HttpRequest, response: HttpResponse) -> bool:
    """A page can also refuse by redirecting with an error message."""
    added = getattr(messages.get_messages(request), "_queued_messages", [])
    return response.status_code >= 400 or any(message.level == messages.ERROR for message in added)
