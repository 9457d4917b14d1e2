"""A user's own prompt, and the placeholders that it may hold."""

import re
from collections.abc import Mapping

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.kinds import SPECS, KindSpec

_PLACEHOLDER = re.compile(r"(?<![\w\\}])\{([a-z][a-z0-9_]+)\}", re.IGNORECASE)
_FOR_ANY_KIND = {"prompt", "question", "answers", "criterion", "guidelines", "reference", "context"}
_FOR_ONE_KIND = [spec.placeholders for spec in SPECS.values()]
_KNOWN = _FOR_ANY_KIND.union(*_FOR_ONE_KIND)
_NAMES = "|".join(sorted(_KNOWN))
# In any case, but \boxed{ANSWER} is LaTeX.
_KNOWN_PLACEHOLDER = re.compile(rf"(?:(?<![\w\\])|(?=\{{[a-z_]+\}}))\{{((?i:{_NAMES}))\}}", re.ASCII)


def list_placeholders(template: str) -> set[str]:
    return {name.lower() for name in _KNOWN_PLACEHOLDER.findall(template)}


def has_own_format(template: str) -> bool:
    """Say whether the prompt sets the format of the reply on every kind of batch, as one that asks for [[A]] does."""
    return all(spec.has_own_format(template) for spec in SPECS.values())


def fill(template: str, parts: Mapping[str, str]) -> str:
    """Fill in one pass, so that an answer which holds a placeholder keeps it as text."""
    return _KNOWN_PLACEHOLDER.sub(lambda found: parts.get(found[1].lower(), ""), template)


def check_template(template: str) -> None:
    if unknown := {name for name in _PLACEHOLDER.findall(template) if name.lower() not in _KNOWN}:
        raise InputError(
            _("The prompt has the unknown placeholder %(name)s. Choose from: %(known)s.")
            % {"name": _braced({min(unknown)}), "known": _braced(_KNOWN)}
        )
    if list_placeholders(template) - _FOR_ANY_KIND not in _FOR_ONE_KIND:
        raise InputError(_("Place both {answer_a} and {answer_b} for pairs, or {answer} alone for single answers."))


def explain_misfit(template: str, spec: KindSpec) -> str:
    """Say why the prompt cannot be used on this kind of batch, if it cannot."""
    if stray := list_placeholders(template) - _FOR_ANY_KIND - spec.placeholders:
        return _(
            "The judge's prompt places %(names)s, which this kind of batch does not have. "
            "Use another judge, or place {answers}, which fits every kind."
        ) % {"names": _braced(stray)}
    return ""


def _braced(names: set[str]) -> str:
    return ", ".join("{" + name + "}" for name in sorted(names))
