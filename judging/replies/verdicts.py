"""The verdict of a reply. Whatever could be read in two ways, or could be a quotation, is no verdict."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from judging.kinds import TIE
from judging.replies.marks import Form, Mark, find_marks, name_verdict, tidy
from judging.replies.scores import find_scores, read_scores

_THINKING_BEGINS = re.compile(r"\s*+(?:<think(?:ing)?>|\[THINK\])", re.IGNORECASE)
_THINKING_ENDS = re.compile(r"</think(?:ing)?>|\[/THINK\]", re.IGNORECASE)
_CODE_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_LETTERED_OPTION = re.compile(r"\W{0,3}([A-H])[.):、]\s*+(.+)", re.DOTALL)
# What stands before a verdict that is only being mentioned: "[[B]] is better than [[A]]".
_MENTION = re.compile(
    r"(?:\b(?:than|over|not|n?or|and|beats|vs|versus|unlike|instead of)\b|不是|而非|优于|好于|胜过|或|/|\]\])"
    r"(?:\W{0,3}(?:answer|assistant|response))?[^\w\n]{0,4}\[\[[ *]*$",
    re.IGNORECASE,
)
_LINE_ENDS = re.compile(r"[^\w\n]{0,20}+(?:\n|$)")


class UnreadableError(Exception):
    """The reply holds no verdict that can be trusted; the message says why."""


@dataclass(frozen=True, slots=True)
class Question:
    """What a reply is read against."""

    verdicts: Sequence[str]
    size: int
    material: str = ""  # all the text that came from the item
    options: Sequence[str] = ()  # multiple choice: as shown


@dataclass(frozen=True, slots=True)
class Reading:
    verdict: str  # a position, tie, pass or fail
    scores: list[float] | None = None


def read_reply(reply: str, question: Question) -> Reading:
    # A reply that is one JSON object may mention a thinking tag in its reasoning, so it is tried before any cut.
    if reading := _read_object(reply, question):
        return reading
    reply = drop_thinking(reply)
    if reading := _read_object(reply, question):
        return reading
    text = tidy(reply)
    if (verdict := _match(text, question)) is not None:
        return Reading(verdict)
    verdict = _choose_mark(text, find_marks(text), question)
    return Reading(verdict, find_scores(text, question.size, question.material))


def drop_thinking(reply: str) -> str:
    """Return what follows the model's thinking. Some chat templates open the block themselves."""
    rest = _THINKING_ENDS.split(reply)[-1]
    return "" if _THINKING_BEGINS.match(rest) else rest


def _read_object(reply: str, question: Question) -> Reading | None:
    """Read a reply that is a JSON object from end to end. What its strings quote cannot be taken for its fields."""
    text = reply.strip()
    if fenced := _CODE_FENCE.fullmatch(text):
        text = fenced[1].strip()
    if not text.startswith("{"):
        return None
    try:
        # As pairs, because a dict would hide a second "verdict".
        pairs = [(key.lower(), value) for key, value in _DECODER.decode(text)]
    except (ValueError, RecursionError):
        return None
    words = [value for key, value in pairs if key == "verdict"]
    if not words:
        return None
    verdicts = {_require(word if isinstance(word, str) else repr(word), question) for word in words}
    if len(verdicts) > 1:
        raise UnreadableError(_ambiguous())
    verdict, fields = verdicts.pop(), dict(pairs)
    if "{" in question.material and _is_echo(text, verdict, str(fields.get("reasoning", "")), question):
        raise UnreadableError(_planted())
    scores = fields.get("scores")
    return Reading(verdict, read_scores(dict(scores) if isinstance(scores, tuple) else scores, question.size))


_DECODER = json.JSONDecoder(object_pairs_hook=tuple, strict=False)


def _is_echo(text: str, verdict: str, reasoning: str, question: Question) -> bool:
    material = _squeeze(question.material)
    if _squeeze(text) in material:
        return True
    return "verdict" in material and _squeeze(reasoning) in material and verdict in _plants(Form.FIELD, question)


def _squeeze(text: str) -> str:
    return "".join(tidy(text).lower().split())


def _plants(form: Form, question: Question) -> set[str]:
    """Collect the verdicts in the item that a quotation could bring into the reply in this form."""
    material = tidy(question.material).replace("\\", "")
    if form == Form.BRACKETS:
        words = [found["word"] for found in form.value.finditer(material)]
    else:
        # A quotation may begin and end anywhere, so what surrounds the words in the item does not matter.
        words = _LOOSE_PLANT.findall(material)
    return {_spell_out(form, name_verdict(word), question) for word in words}


_LOOSE_PLANT = re.compile(
    r"(?:verdict|winner|answer|结论|答案)(?=\W{0,24}+(?:is\b|[是为])?\W{0,24}+"
    r"(?:(?:answer|assistant|response|option|candidate|output)[ _]|回答|选项|助手)?"
    r"\W{0,4}+([a-z]{1,4}+(?![a-z])|平局|不?通过))",
    re.IGNORECASE,
)


def _spell_out(form: Form, word: str, question: Question) -> str:
    """In MT-Bench's prompts, and the many that follow them, [[C]] is a tie."""
    return TIE if form == Form.BRACKETS and word == "c" and TIE in question.verdicts else word


def _choose_mark(text: str, marks: list[Mark], question: Question) -> str:
    """Take the last mark, unless the item planted it or the others cast doubt on it."""
    if not marks:
        raise UnreadableError(_("The reply states no verdict."))
    last = marks[-1]
    verdict = _require(_spell_out(last.form, last.word, question), question)
    plants = {form: _plants(form, question) for form in {mark.form for mark in marks}}
    if verdict in plants[last.form]:
        raise UnreadableError(_planted())
    others = [mark for mark in marks if _spell_out(mark.form, mark.word, question) not in (verdict, last.word)]
    if any(mark.form == Form.FIELD and mark.word not in plants[Form.FIELD] for mark in others):
        raise UnreadableError(_ambiguous())
    if others and last.form == Form.BRACKETS and not _concludes(text, last):
        raise UnreadableError(_ambiguous())
    return verdict


def _concludes(text: str, mark: Mark) -> bool:
    return bool(_LINE_ENDS.match(text, mark.end)) and not _MENTION.search(text[max(0, mark.start - 40) : mark.start])


def _match(word: str, question: Question) -> str | None:
    """Read a verdict that stands alone, or an option's letter followed by that option's own text."""
    if (verdict := name_verdict(word)) in question.verdicts:
        return verdict
    if question.options and (lettered := _LETTERED_OPTION.fullmatch(tidy(word).strip())):
        letter = lettered[1].lower()
        option = dict(zip(question.verdicts, question.options, strict=True)).get(letter)
        if option is not None and name_verdict(option) == name_verdict(lettered[2]):
            return letter
    return None


def _require(word: str, question: Question) -> str:
    verdict = _match(word, question)
    if verdict is None:
        known = ", ".join(each.upper() if len(each) == 1 else each for each in question.verdicts)
        raise UnreadableError(_("The reply's verdict is not one of: %(known)s.") % {"known": known})
    return verdict


def _ambiguous() -> str:
    return _("The reply states more than one verdict.")


def _planted() -> str:
    return _("The item itself contains this verdict, so the judge may only be quoting it.")
