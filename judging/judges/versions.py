"""Adding and editing judges. What a judge has said stays with the version that said it."""

import json
from dataclasses import fields as dataclass_fields
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.errors import InputError
from judging.judges.forms import form_class, list_settings
from judging.judges.median_lengths import find_median
from judging.judges.prompts.building import write_editable
from judging.judges.providers.api_formats import CALLABLE_PROVIDERS, PROVIDER_NAMES
from judging.judges.providers.api_keys import holds_key
from judging.judges.providers.key_destinations import check_destination, name_origin
from judging.judges.providers.parameters import options_class
from judging.judges.spending_caps import find_uncounted
from judging.kinds import KindSpec
from judging.models import Call, Judge, Provider, Run
from judging.signals import log_change, prompt_edited

_VERDICT_FIELDS = ("provider", "base_url", "model", "parameters")
_SERVICE_FIELDS = (
    "key_variable",
    "concurrency",
    "requests_per_minute",
    "timeout",
    "input_price",
    "output_price",
    "cache_write_price",
)


def save_judge(name: str, *, by_operator: bool = False, **fields: Any) -> Judge:
    """Add a judge, or edit the one of that name and return its newest version.

    Fields that are left out keep their values, but a key does not follow the judge to another host unless it is named
    again. `parameters` is replaced as a whole. `by_operator` is for a caller who controls this process's environment.
    """
    if unknown := fields.keys() - {*_VERDICT_FIELDS, *_SERVICE_FIELDS}:
        raise TypeError(f"Unknown fields of a judge: {sorted(unknown)}")
    try:
        return _save(name.strip(), fields, by_operator)
    except IntegrityError:  # Someone added this version first, as a double click does. Edit theirs.
        return _save(name.strip(), fields, by_operator)


def read_fields(judge: Judge) -> dict[str, Any]:
    """All that `save_judge` takes."""
    return {field: getattr(judge, field) for field in (*_VERDICT_FIELDS, *_SERVICE_FIELDS)}


def read_instructions(judge: Judge, spec: KindSpec) -> str:
    """The version's prompt as text to edit or compare, also where it is the built-in one."""
    return write_editable(options_class(judge.provider)(**judge.parameters), spec)


def restore_version(earlier: Judge) -> Judge:
    """Make the newest version ask as this one did. Limits and prices stay as they are now, on the same server."""
    newest = Judge.objects.filter(name=earlier.name)[0]
    if earlier.provider == Provider.RECORDED:
        raise InputError(_("A judge that only holds imported verdicts has no settings."))
    moves = (earlier.base_url, earlier.model) != (newest.base_url, newest.model)
    fields = {name: value for name, value in read_fields(earlier).items() if moves or name in _VERDICT_FIELDS}
    return save_judge(earlier.name, **fields)


@transaction.atomic
def _save(name: str, given: dict[str, Any], by_operator: bool) -> Judge:
    newest = Judge.objects.select_for_update().filter(name=name).first()
    kept = read_fields(newest) if newest else {}
    wanted = Judge(name=name, **(kept | given))
    same_host = newest and name_origin(wanted.base_url) == name_origin(newest.base_url)
    if not (same_host or "key_variable" in given):
        wanted.key_variable = ""
    _check_provider(wanted, newest)
    values = _clean(wanted)
    if (variable := values.get("key_variable")) and not (same_host and variable == kept["key_variable"]):
        check_destination(variable, values["base_url"], by_operator)

    if newest is None:
        newest = Judge.objects.create(name=name, **values)
    elif _needs_new_version(newest, values):
        shared = {"archived": newest.archived, "based_on_id": newest.based_on_id}
        newest = Judge.objects.create(name=name, version=newest.version + 1, **shared, **values)
    else:
        Judge.objects.filter(pk=newest.pk).update(**values)
        newest.refresh_from_db()
        for run in _unfinished_runs(newest).filter(median_length=None):  # They stalled before its first reply.
            Run.objects.filter(pk=run.pk).update(median_length=find_median(run, [newest]))
    # A run of an older version may still be at work on the same server, and needs the same key and limits.
    same_server = Judge.objects.filter(name=name, base_url=newest.base_url, model=newest.model)
    same_server.update(**{field: getattr(newest, field) for field in _SERVICE_FIELDS})
    for version in Judge.objects.filter(name=name):
        if version.base_url == kept.get("base_url") and _is_stuck(version):
            follow_newest(version)
        _check_caps(version)
    if kept and kept["parameters"].get("prompt") != newest.parameters.get("prompt"):
        prompt_edited.send(None, judge=newest)
    log_change(gettext_noop("Saved a judge"), newest)
    return newest


def _needs_new_version(judge: Judge, values: dict[str, Any]) -> bool:
    changed = {field for field in _VERDICT_FIELDS if values.get(field, "") != getattr(judge, field)}
    return bool(changed) and is_frozen(judge) and not (changed == {"base_url"} and _is_stuck(judge))


def follow_newest(stuck: Judge) -> None:
    """Give a version whose server does not answer the address and key of the newest, if that has the same model."""
    newest = Judge.objects.filter(name=stuck.name)[0]
    same_model = Judge.objects.filter(pk=stuck.pk, provider=newest.provider, model=newest.model)
    same_model.update(base_url=newest.base_url, key_variable=newest.key_variable)


def _check_caps(judge: Judge) -> None:
    for run in _unfinished_runs(judge).filter(state=Run.State.RUNNING, spending_cap__isnull=False):
        if find_uncounted(run.judges) == judge:
            cause = _("Run %(run)s has a spending cap, which needs this judge’s prices. Set them, or remove the cap.")
            raise InputError(cause % {"run": run.pk})


def _unfinished_runs(judge: Judge) -> QuerySet[Run]:
    return runs_of(judge).filter(state__in=[Run.State.RUNNING, Run.State.PAUSED])


def _is_stuck(judge: Judge) -> bool:
    return any(str(judge.pk) in faults for faults in _unfinished_runs(judge).values_list("faults", flat=True))


def runs_of(judge: Judge) -> QuerySet[Run]:
    """The runs in which this version takes any part."""
    return Run.objects.filter(Q(judge=judge) | Q(second_judge=judge) | Q(pk__in=judge.panel_runs.values("pk")))


def is_frozen(judge: Judge) -> bool:
    """Say whether the version is in use. A run that stalled before its first reply can still have its judge mended."""
    runs = runs_of(judge)
    active = runs.exclude(state=Run.State.PAUSED).values_list("faults", flat=True)
    if any(str(judge.pk) not in faults for faults in active):
        return True
    return Call.objects.filter(run__in=runs, judge=judge).exclude(state=Call.State.PENDING).exists()


def _check_provider(wanted: Judge, newest: Judge | None) -> None:
    if newest and (newest.provider == Provider.RECORDED or newest.simulated != wanted.simulated):
        raise InputError(
            _("The name “%(name)s” belongs to a judge of another kind (%(kind)s). Choose another name.")
            % {"name": newest.name, "kind": PROVIDER_NAMES[newest.provider]}
        )
    if wanted.provider not in CALLABLE_PROVIDERS:
        raise InputError(_("The provider must be one of: %(known)s.") % {"known": ", ".join(CALLABLE_PROVIDERS)})
    if wanted.simulated and (wanted.base_url or wanted.key_variable):
        raise InputError(_("A simulated judge calls no server. Leave out the base URL and the key variable."))


def _clean(judge: Judge) -> dict[str, Any]:
    form_type = form_class(judge.provider)
    known = [field.name for field in dataclass_fields(options_class(judge.provider))]
    known = [name for name in known if name in form_type.base_fields]
    if not isinstance(judge.parameters, dict):
        raise InputError(_("The parameters must be a JSON object."))
    if unknown := judge.parameters.keys() - set(known):
        name = min(unknown)
        raise InputError(
            _("This kind of judge has no parameter “%(name)s”. It has: %(known)s.")
            % {"name": "…" if holds_key(name) else name[:40], "known": ", ".join(known)}
        )
    defaults = options_class(judge.provider)()
    for name, value in judge.parameters.items():
        if isinstance(getattr(defaults, name), bool) and not isinstance(value, bool):
            raise InputError(_("The parameter “%(name)s” must be true or false.") % {"name": name})
    # As text, the way a page sends them.
    form = form_type({name: _write_value(value) for name, value in list_settings(judge).items()})
    if not form.is_valid():
        raise InputError("\n".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    return form.judge_fields()


def _write_value(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)
