"""Showing users' text on a page."""

from collections.abc import Sequence
from dataclasses import dataclass

from django import template
from django.contrib.humanize.templatetags.humanize import intcomma
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext_lazy as _

from judging.answers.material import Material
from judging.answers.texts import TOOL_CALL, Text, Turn, list_turns
from judging.rendering import Budget, find_differences, render_code, render_plain, render_text
from judging.rendering.differences import NEARLY_SAME
from judging.rendering.json_layout import indent_json, is_json

register = template.Library()

_Marks = Sequence[tuple[int, int]]
_ROLES = {
    "user": _("User"),
    "assistant": _("Assistant"),
    "system": _("System"),
    "tool": _("Tool result"),
    TOOL_CALL: _("Tool call"),
}
_LONG_CHARACTERS, _LONG_LINES = 400, 10


@dataclass(frozen=True)
class Typeset:
    """An item's material as HTML."""

    context: list[tuple[str, SafeString]]
    prompt: SafeString
    reference: SafeString | None
    answers: list[SafeString]


@register.filter
def prose(text: str) -> SafeString:
    return _write_text(text, Budget())


@register.simple_tag
def typeset(material: Material, raw: bool = False) -> Typeset:
    """With `raw`, every character is shown as typed."""
    budget = None if raw else Budget()
    # The answers come first, so that a long prompt cannot leave one of them typeset and the other plain.
    answers = typeset_beside(material.answers, budget)
    prompt = _write_text(material.prompt, budget)
    reference = _write_text(material.reference, budget) if material.reference else None
    context = [(name, _write_text(words, budget)) for name, words in material.context]
    return Typeset(context, prompt, reference, answers)


def typeset_beside(texts: Sequence[Text], budget: Budget | None, most_changed: float = NEARLY_SAME) -> list[SafeString]:
    """Where they are two that are nearly the same, their differences are marked."""
    return [
        _write_text(text, budget, own) for text, own in zip(texts, _mark_differences(texts, most_changed), strict=True)
    ]


def _mark_differences(answers: Sequence[Text], most_changed: float) -> list[Sequence[_Marks]]:
    """For each answer, the ranges to mark in each of its turns."""
    turns = [list_turns(answer) for answer in answers]
    if len(turns) != 2 or len(turns[0]) != len(turns[1]):
        return [() for _answer in answers]
    return list(
        zip(
            *(find_differences(one.words, other.words, most_changed) for one, other in zip(*turns, strict=True)),
            strict=True,
        )
    )


def _write_text(text: Text, budget: Budget | None, marks: Sequence[_Marks] = ()) -> SafeString:
    turns = list_turns(text)
    return mark_safe("".join(_write_turn(turn, budget, marks[at] if marks else ()) for at, turn in enumerate(turns)))


def _write_turn(turn: Turn, budget: Budget | None, marks: _Marks) -> SafeString:
    words = _write_words(turn, budget, marks)
    if not turn.role:
        return format_html('<div class="prose">{}</div>', words)
    speaker = format_html("{} <bdi>{}</bdi>", _ROLES.get(turn.role, turn.role), turn.tool)
    is_long = len(turn.words) > _LONG_CHARACTERS or turn.words.count("\n") > _LONG_LINES
    if turn.role == "tool" and is_long:
        size = _("%(count)s characters") % {"count": intcomma(len(turn.words))}
        fold = '<details class="turn"{}><summary class="speaker">{} · {}</summary><div class="prose">{}</div></details>'
        return format_html(fold, " open" if marks or budget is None else "", speaker, size, words)
    # A long system prompt is the same for most items, so it scrolls in a box of its own.
    box = mark_safe(' boxed-in" tabindex="0' if turn.role == "system" and is_long else "")
    return format_html(
        '<div class="turn"><p class="speaker">{}</p><div class="prose{}">{}</div></div>', speaker, box, words
    )


def _write_words(turn: Turn, budget: Budget | None, marks: _Marks) -> SafeString:
    if not turn.words.strip():
        return format_html('<p class="muted"><em>{}</em></p>', _("(empty)"))
    if budget is None:
        return render_plain(turn.words, marks)
    if turn.role not in ("tool", TOOL_CALL):
        return render_text(turn.words, budget, marks)
    # Colours would treble the size of a trace, most of which is results that stay folded.
    language = "json" if turn.role == TOOL_CALL and is_json(turn.words) else ""
    return render_code(turn.words if marks else indent_json(turn.words), language, budget, marks)
