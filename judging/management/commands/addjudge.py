from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from dataclasses import fields
from pathlib import Path
from typing import Any

from django import forms

from judging.errors import InputError
from judging.judges.forms import ServerForm, SimulatedForm
from judging.judges.providers.parameters import ServerOptions, Simulation
from judging.judges.providers.presets import PRESETS, find_hosted_preset
from judging.judges.versions import save_judge
from judging.management.base import EvalsiteCommand
from judging.management.prompt_files import read_prompt
from judging.models import Judge, Provider

_SETTINGS = {name: field for form in (SimulatedForm, ServerForm) for name, field in form.base_fields.items()}
del _SETTINGS["name"]
_PARAMETERS = {field.name for options in (ServerOptions, Simulation) for field in fields(options)}


class Command(EvalsiteCommand):
    help = "Add a judge, or change the settings that you give of one that exists."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the judge's name")
        start = parser.add_mutually_exclusive_group()
        start.add_argument("--preset", choices=PRESETS, help="start from a well-known server's settings")
        start.add_argument("--simulated", action="store_true", help="call no model; for trying things out")
        parser.add_argument("--prompt-file", type=Path, help="read your own prompt from this UTF-8 file")
        # Known, so that argparse does not print it back as an unknown argument.
        parser.add_argument("--api-key", help=SUPPRESS)
        server, simulation = (parser.add_argument_group(title) for title in ("a server", "a simulated judge"))
        common = parser.add_argument_group("any judge")
        for name, field in _SETTINGS.items():
            served, simulated = name in ServerForm.base_fields, name in SimulatedForm.base_fields
            group = common if served and simulated else server if served else simulation
            group.add_argument("--" + name.replace("_", "-"), default=None, **_describe(field))

    def handle(self, *args: Any, **options: Any) -> None:
        if options["api_key"]:
            raise InputError(
                "Keys are never stored. Put yours in an environment variable whose name ends in _API_KEY, "
                "and give that name with --key-variable."
            )
        if options["prompt_file"]:
            options["prompt"] = read_prompt(options["prompt_file"])
        given = {name: options[name] for name in _SETTINGS if options[name] is not None}
        before = Judge.objects.filter(name=options["name"].strip()).first()
        start = _choose_start(options, is_new=before is None)
        parameters = (before.parameters if before else {}) | start.pop("parameters", {})
        parameters |= {name: given.pop(name) for name in _PARAMETERS & given.keys()}
        judge = save_judge(options["name"], **(start | given), parameters=parameters, by_operator=True)

        kind = "simulated judge" if judge.simulated else "judge"
        if before is None:
            self.stdout.write(f"Added the {kind} {judge}.")
        elif before.pk == judge.pk:
            self.stdout.write(f"Saved the {kind} {judge}.")
        else:
            self.stdout.write(f"Added the {kind} {judge}. Earlier runs keep version {before.version}.")


def _describe(field: forms.Field) -> dict[str, Any]:
    """Values stay text here: the judge's form checks them, and does not repeat a pasted key."""
    described: dict[str, Any] = {"help": f"{field.label}. {field.help_text}"}
    if isinstance(field, forms.BooleanField):
        return described | {"action": BooleanOptionalAction}
    if isinstance(field, forms.ChoiceField):
        return described | {"choices": [value for value, _ in field.widget.choices]}
    return described | {"metavar": "N" if isinstance(field, forms.IntegerField) else "TEXT"}


def _choose_start(options: dict[str, Any], is_new: bool) -> dict[str, Any]:
    if options["simulated"]:
        return {"provider": Provider.SIMULATED}
    if options["preset"]:
        return PRESETS[options["preset"]].judge_fields()
    if is_new and not options["base_url"]:
        raise InputError("Give --base-url and --model, or --preset and --model, or --simulated.")
    # A hosted server's own address is enough to know its format and its usual key variable.
    preset = find_hosted_preset(options["base_url"]) if is_new else None
    return preset.judge_fields() if preset else {}
