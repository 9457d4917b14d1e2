"""Noticing that a request or a command changed something, and naming what."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db import connection
from django.db.models import Model
from django.db.models.signals import post_save
from django.dispatch import receiver

from evalsite.accounts.models import Change
from evalsite.changes.actions import ARGUMENTS, name_of
from judging.answers.texts import make_storable

logger = logging.getLogger(__name__)

# Counting a password attempt and noting a token's last use are bookkeeping, not changes.
_WRITE = re.compile(
    r'(INSERT (OR IGNORE )?INTO|UPDATE|DELETE FROM) "(accounts|calibration|judging|reviews)_'
    r'(?!attempt"|token" SET "used_at")'
)
_MOST_NAMES = 4


@dataclass
class Watch:
    wrote: bool = False
    names: dict[tuple[str, object], list[str]] = field(default_factory=dict)

    def look_up(self, arguments: Mapping[str, Any]) -> None:
        """Notice the things that a route's or a command's arguments name."""
        for argument, value in arguments.items():
            if argument in ARGUMENTS:
                model, column = ARGUMENTS[argument]
                value = make_storable(value) if isinstance(value, str) else value
                # The API checks its arguments only after this has seen them.
                with suppress(ObjectDoesNotExist, ValidationError, ValueError):
                    self.notice(model._default_manager.get(**{column: value}))

    def notice(self, thing: Model) -> None:
        """Names come from stored rows and never from what was posted, which could hold a key or a password."""
        key = (thing._meta.label, thing.pk)
        if (key in self.names or len(self.names) < _MOST_NAMES) and (name := name_of(thing)):
            self.names[key] = [*self.names.get(key, [])[:1], name]

    def record(self, actor: str, channel: Change.Channel, action: str) -> None:
        things = (" → ".join(dict.fromkeys(before_and_after)) for before_and_after in self.names.values())
        subject = " · ".join(dict.fromkeys(" · ".join(things).split(" · ")))
        Change.objects.create(actor=make_storable(actor)[:150], channel=channel, action=action, subject=subject)
        logger.info("%s (%s): %s %r", actor, channel, action, subject)

    def _execute(self, execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
        result = execute(sql, params, many, context)
        # SQLite counts the rows of an insert only once they are fetched.
        if not self.wrote and _WRITE.match(sql) and (sql.startswith("INSERT") or context["cursor"].rowcount):
            connection.on_commit(lambda: setattr(self, "wrote", True))
        return result


_current: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watch_changes() -> Iterator[Watch]:
    """Watch this thread's writes. One that is rolled back, or that touches no row, does not count."""
    watch = Watch()
    token = _current.set(watch)
    try:
        with connection.execute_wrapper(watch._execute):
            yield watch
    finally:
        _current.reset(token)


@receiver(post_save)
def _notice_saved(instance: Model, **_details: object) -> None:
    if watch := _current.get():
        watch.notice(instance)
