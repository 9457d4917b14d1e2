"""The rubrics that can be applied: those that people saved, and the starters that come with Evalsite."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.translation import get_language, gettext_noop
from django.utils.translation import gettext as _

from judging.errors import InputError, NotFoundError
from judging.formats.faults import quote
from judging.models import Rubric
from judging.rubrics.contents import Contents, read_contents, write_criterion
from judging.rubrics.rubric_files import open_rubric
from judging.signals import log_change

_STARTERS = ("grounded-answers", "support-replies", "summaries", "agent-tasks")
_LANGUAGES = ("en", "zh")


@cache
def _read_starters(language: str) -> tuple[Contents, ...]:
    paths = [Path(__file__).with_name("starters") / f"{stem}-{language}.toml" for stem in _STARTERS]
    return tuple(replace(open_rubric(path), id=path.stem) for path in paths)


def list_starters() -> tuple[list[Contents], list[Contents]]:
    """Those in the reader's language, and the others. Each has a name of its own, which means the same to everyone."""
    first, *others = sorted(_LANGUAGES, key=lambda language: not (get_language() or "").startswith(language))
    return list(_read_starters(first)), [starter for language in others for starter in _read_starters(language)]


def _all_starters() -> list[Contents]:
    return [starter for group in list_starters() for starter in group]


def list_saved() -> list[Contents]:
    return list(map(_read_row, Rubric.objects.all()))


def list_rubrics() -> list[Contents]:
    return [*list_saved(), *_all_starters()]


def offer_rubrics(chosen: str = "") -> list[tuple[str, Any]]:
    """The groups of a menu. A starter in another language is there only if it is the one chosen."""
    own, others = list_starters()
    groups = {
        _("Your rubrics"): list(Rubric.objects.values_list("name", flat=True)),
        _("Starters"): [starter.name for starter in own] + [other.name for other in others if other.name == chosen],
    }
    return [(title, [(name, name) for name in names]) for title, names in groups.items() if names]


def find_rubric(name: str) -> Contents:
    if row := Rubric.objects.filter(name=name).first():
        return _read_row(row)
    if starter := _find_starter(name):
        return starter
    known = ", ".join(rubric.name for rubric in list_rubrics())
    cause = _("There is no rubric called “%(name)s”. There are: %(known)s.")
    raise NotFoundError(cause % {"name": quote(name, 100), "known": quote(known, 500)})


def get_rubric(rubric_id: str) -> Contents:
    if rubric_id.isdecimal() and len(rubric_id) < 10 and (row := Rubric.objects.filter(pk=int(rubric_id)).first()):
        return _read_row(row)
    if starter := next((starter for starter in _all_starters() if starter.id == rubric_id), None):
        return starter
    raise _refuse_missing()


def save_rubric(rubric: Contents, overwrite: bool = False) -> Contents:
    """Saving the very same rubric again returns the one that is there."""
    if (starter := _find_starter(rubric.name)) and starter == rubric:
        return starter
    with transaction.atomic():
        row, made = Rubric.objects.get_or_create(name=rubric.name, defaults=_write_row(rubric))
        saved = _read_row(row)
        if made:
            _check_name(rubric.name)
            log_change(gettext_noop("Added a rubric"), row)
        if saved == rubric:
            return saved
        if not overwrite:
            raise InputError(
                _("Another rubric is called “%(name)s”. Choose another name, or replace that one.")
                % {"name": quote(rubric.name, 100)}
            )
        return change_rubric(saved, rubric)


def change_rubric(saved: Contents, rubric: Contents) -> Contents:
    """No batch changes with it."""
    check_saved(saved)
    if rubric.name != saved.name:
        _check_name(rubric.name)
    try:
        with transaction.atomic():
            if not Rubric.objects.filter(pk=int(saved.id)).update(**_write_row(rubric)):
                raise _refuse_missing()
            if rubric != saved:
                log_change(gettext_noop("Changed a rubric"), " → ".join(dict.fromkeys([saved.name, rubric.name])))
    except IntegrityError:
        cause = _("Another rubric is called “%(name)s”. Choose another name.")
        raise InputError(cause % {"name": quote(rubric.name, 100)}) from None
    return replace(rubric, id=saved.id)


@transaction.atomic
def delete_rubric(saved: Contents) -> None:
    check_saved(saved)
    if Rubric.objects.filter(pk=int(saved.id)).delete()[0]:
        log_change(gettext_noop("Deleted a rubric"), saved)


def check_saved(rubric: Contents) -> None:
    if rubric.starter:
        raise InputError(_("A starter cannot be changed or deleted. Save a copy under another name, and change that."))


def _check_name(name: str) -> None:
    if _find_starter(name):
        raise InputError(_("A starter is called “%(name)s”. Choose another name.") % {"name": name})


def _find_starter(name: str) -> Contents | None:
    return next((starter for starter in _all_starters() if starter.name == name), None)


def _refuse_missing() -> NotFoundError:
    return NotFoundError(_("There is no such rubric. It may have been deleted."))


def _read_row(row: Rubric) -> Contents:
    contents = read_contents({"name": row.name, "description": row.description, "criteria": row.criteria})
    return replace(contents, id=str(row.pk))


def _write_row(rubric: Contents) -> dict[str, Any]:
    criteria = list(map(write_criterion, rubric.criteria))
    return {"name": rubric.name, "description": rubric.description, "criteria": criteria}
