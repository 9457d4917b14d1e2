"""The entry point behind both `evalsite` and `manage.py`."""

import os
import sys
import traceback
from difflib import get_close_matches
from importlib.metadata import version
from typing import NoReturn

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import DatabaseError, OperationalError

from evalsite.config.environment import read
from judging.network import hide_passwords

# The order of the work. Commands that are not named here follow, by name.
_ORDER = [
    *("demo", "serve", "upload", "addcriterion", "criteria", "rubric", "addjudge", "judges", "testjudge", "judge"),
    *("run", "goal", "draw", "label", "borrow", "report", "compare", "export", "gate", "status", "series", "archive"),
    *("workbench", "improve", "adduser", "signin", "token", "worker", "beat", "backup", "restore"),
]


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalsite.settings")
    try:
        _run(sys.argv[1:])
        sys.stdout.flush()
    except ImproperlyConfigured as error:
        _stop(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        # SQLite reports a damaged file with the bare class. Its other subclasses mean a bug.
        if type(error) in (DatabaseError, OperationalError):
            _stop(f"The database cannot be used: {error}")
        print(hide_passwords(traceback.format_exc()), end="", file=sys.stderr)
        # Python's own status for a crash is 1, which a pipeline would read as the gate's "fail".
        sys.exit(4)


def _run(arguments: list[str]) -> None:
    if arguments in (["--version"], ["version"]):
        print(f"evalsite {version('evalsite')}")
        return
    if arguments[:1] == ["demo"] and not read("EVALSITE_HOME") and not read("DATABASE_URL"):
        # Sample data and the demo's admin must not land in a real installation.
        os.environ["EVALSITE_HOME"] = "~/.evalsite-demo"
    django.setup()
    if arguments in ([], ["--help"], ["-h"], ["help"]):
        print(_describe_commands())
    elif arguments[0] == "help" or arguments[0] in get_commands():
        # Importing these takes the models, and so must follow the set-up.
        from evalsite.accounts.models import Change
        from evalsite.changes.recording import acting, name_system_account

        with acting(Change.Channel.COMMAND, name_system_account):
            execute_from_command_line(["evalsite", *arguments])
    else:
        guess = "".join(f" Did you mean {name}?" for name in get_close_matches(arguments[0], _own_commands(), n=1))
        _stop(f"There is no command {arguments[0]!r}.{guess} `evalsite --help` lists them.")


def _own_commands() -> dict[str, str]:
    return {name: app for name, app in sorted(get_commands().items()) if not app.startswith("django")}


def _describe_commands() -> str:
    apps = _own_commands()
    names = sorted(apps, key=lambda name: _ORDER.index(name) if name in _ORDER else len(_ORDER))
    width = max(map(len, names))
    lines = [f"  {name:{width}}  {_first_sentence(load_command_class(apps[name], name).help)}" for name in names]
    return "\n".join(
        [
            "Evalsite corrects an LLM judge's rate with a few blind labels from people.",
            "",
            "usage: evalsite COMMAND [options]",
            "",
            *lines,
            "",
            "`evalsite COMMAND --help` explains one. Django's own, such as check and migrate, work too.",
        ]
    )


def _first_sentence(text: str) -> str:
    return " ".join(text.split()).partition(". ")[0].rstrip(".")


def _stop(message: str) -> NoReturn:
    print(f"evalsite: {message}", file=sys.stderr)
    sys.exit(2)
