"""Storing what `judging.signals.log_change` reports, under the name of whoever is acting."""

import getpass
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from django.contrib.auth.signals import user_logged_in
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_noop

from calibration.models import Alert
from evalsite.accounts.models import Change, Link, User
from judging.models import Criterion, Run
from judging.models.batches import DEFAULT_CRITERION
from judging.signals import changed, log_change

logger = logging.getLogger(__name__)

View = Callable[[HttpRequest], HttpResponse]
# A function, because a request's account is known only once it has signed in. Workers act for nobody.
_actor: ContextVar[tuple[Change.Channel, Callable[[], str]] | None] = ContextVar("actor", default=None)


@contextmanager
def acting(channel: Change.Channel, name: Callable[[], str]) -> Iterator[None]:
    token = _actor.set((channel, name))
    try:
        yield
    finally:
        _actor.reset(token)


def log_changes(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        channel = Change.Channel.API if request.path_info.startswith("/api/") else Change.Channel.PAGE
        with acting(channel, lambda: request.user.get_username()):
            return get_response(request)

    return middleware


def name_system_account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container can run as a number that has no name.
        return str(os.getuid())


@receiver(changed)
def _store_change(action: str, things: Sequence[object], **_details: object) -> None:
    if actor := _actor.get():
        channel, name, subject = actor[0], actor[1]()[:150], _name_things(*things)
        Change.objects.create(actor=name, channel=channel, action=action, subject=subject)
        logger.info("%s (%s): %s %r", name, channel, action, subject)


@receiver(user_logged_in)
def _log_sign_in(user: User, **_details: object) -> None:
    log_change(gettext_noop("Signed in"), user)


def _name_things(*things: object) -> str:
    return " · ".join(filter(None, map(_name_thing, things)))


def _name_thing(thing: object) -> str:
    match thing:
        case Criterion():
            return _name_things(thing.batch, "" if thing.name == DEFAULT_CRITERION else thing.name)
        case Run():
            return _name_things(thing.criterion, str(thing))
        case Alert():
            return _name_things(thing.run, thing.kind)
        case User():
            return f"{thing.username} ({thing.role})"
        case Link():
            return _name_things(thing.user) if thing.user else _name_things(thing.note, thing.role)
    return str(thing)
