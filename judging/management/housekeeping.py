"""The arguments that the commands `judges` and `criteria` share."""

from argparse import ArgumentParser
from typing import Any

from judging.errors import InputError


def add_actions(parser: ArgumentParser, noun: str, *more: str) -> None:
    actions = ["list", "rename", "archive", "restore", "delete", *more]
    parser.add_argument("action", nargs="?", choices=actions, default="list", help="only an unused one can be deleted")
    parser.add_argument("name", nargs="?", help=f"the {noun}'s name")
    parser.add_argument("new_name", nargs="?", help="rename: its new name")


def read_action(options: dict[str, Any]) -> str:
    action = options["action"]
    usage = {"list": [], "rename": ["NAME", "NEW_NAME"]}.get(action, ["NAME"])
    if sum(bool(options[name]) for name in ("name", "new_name")) != len(usage) or (usage and not options["name"]):
        raise InputError(f"Write it as: {' '.join([action, *usage])}")
    return str(action)
