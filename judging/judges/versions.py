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
from judging.judges.providers.api_formats import CALLABLE_PROVIDERS, PROVIDER_NAMES
from judging.judges.providers.api_keys import holds_key
from judging.judges.providers.parameters import options_class
from judging.models import Call, Judge, Provider, Run
from judging.signals import log_change

_VERDICT_FIELDS = ("provider", "base_url", "model", "parameters")
_SERVICE_FIELDS = ("key_variable", "concurrency", "requests_per_minute", "timeout", "input_price", "output_price")


def save_judge(name: str, **fields: Any) -> Judge:
    """Add a judge, or edit the one of that name and return its newest version.

    Fields that are left out keep their values, but a key does not follow the judge to another host unless it is named
    again. `parameters` is replaced as a whole.
    """
    if unknown := fields.keys() - {*_VERDICT_FIELDS, *_SERVICE_FIELDS}:
        raise TypeError(f"Unknown fields of a judge: {sorted(unknown)}")
    try:
        return _save(name.strip(), fields)
    except IntegrityError:  # Someone added this version first, as a double click does. Edit theirs.
        return _save(name.strip(), fields)


@transaction.atomic
def _save(name: str, given: dict[str, Any]) -> Judge:
    newest = Judge.objects.select_for_update().filter(name=name).first()
    kept = {field: getattr(newest, field) for field in (*_VERDICT_FIELDS, *_SERVICE_FIELDS)} if newest else {}
    wanted = Judge(name=name, **(kept | given))
    if newest and "key_variable" not in given and _host_of(wanted) != _host_of(newest):
        wanted.key_variable = ""
    _check_provider(wanted, newest)
    values = _clean(wanted)
    if newest is None:
        newest = Judge.objects.create(name=name, **values)
    elif any(values.get(field, "") != getattr(newest, field) for field in _VERDICT_FIELDS) and is_frozen(newest):
        newest = Judge.objects.create(name=name, version=newest.version + 1, **values)
    else:
        Judge.objects.filter(pk=newest.pk).update(**values)
        newest.refresh_from_db()
    # A run of an older version may still be at work on the same server, and needs the same key and limits.
    same_server = Judge.objects.filter(name=name, base_url=newest.base_url, model=newest.model)
    same_server.update(**{field: getattr(newest, field) for field in _SERVICE_FIELDS})
    log_change(gettext_noop("Saved a judge"), newest)
    return newest


def _host_of(judge: Judge) -> list[str]:
    return str(judge.base_url).strip().split("/")[:3]


def runs_of(judge: Judge) -> QuerySet[Run]:
    """The runs in which this version takes any part."""
    return Run.objects.filter(Q(judge=judge) | Q(second_judge=judge) | Q(pk__in=judge.panel_runs.values("pk")))


def is_frozen(judge: Judge) -> bool:
    """Say whether the version is in use. A run that paused before its first reply can still have its judge mended."""
    runs = runs_of(judge)
    if runs.exclude(state=Run.State.PAUSED).exists():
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
