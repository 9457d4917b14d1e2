"""Logging the changes that commands make."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import get_commands, load_command_class

from evalsite.accounts.models import Change
from evalsite.changes.actions import ACTIONS, word_action
from evalsite.changes.tracking import Watch, watch_changes

# These go on to wait for the run, and have made their change however the wait ends.
_WAITING = {"judge", "run"}


@contextmanager
def log_command(name: str, arguments: list[str]) -> Iterator[None]:
    if not any(route.partition(" ")[0] == f"evalsite:{name}" for route in ACTIONS):
        yield
        return
    done = name in _WAITING
    try:
        with watch_changes() as watch:
            yield
        done = True
    finally:
        if done and watch.wrote:
            _record(watch, name, arguments)


def _record(watch: Watch, name: str, arguments: list[str]) -> None:
    parser = load_command_class(get_commands()[name], name).create_parser("evalsite", name)
    given = {option: value for option, value in vars(parser.parse_args(arguments)).items() if value}
    watch.look_up(given)
    try:
        actor = getpass.getuser()
    except (KeyError, OSError):  # A container can run as a number that has no name.
        actor = str(os.getuid())
    watch.record(actor, Change.Channel.COMMAND, word_action(f"evalsite:{name}", [given.get("action", ""), *given]))
