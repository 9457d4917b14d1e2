"""The verdict of a reply. Whatever could be read in two ways, or could be a quotation, is no verdict."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from django.utils.translation import gettext as _

from judging.judges.replies.logprobs import read_probabilities
from judging.judges.replies.scores import find_scores, read_scores
from judging.judges.replies.verdict_patterns import (
    Form,
    Mark,
    Phrasing,
    find_marks,
    find_plants,
    lead_in,
    name_verdict,
    tidy,
)
from judging.kinds.values import TIE

_THINKING_BEGINS = re.compile(r"\s*+(?:<(?:think|thinking|thought)>|\[THINK\])", re.IGNORECASE)
_THINKING_ENDS = re.compile(r"</(?:think|thinking|thought)>|\[/THINK\]", re.IGNORECASE)
_CODE_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_LETTERED_OPTION = re.compile(r"\W{0,3}([A-Z])[.):、]\s*+(.+)", re.DOTALL | re.IGNORECASE)
# What stands before a verdict that is only being mentioned: "[[B]] is better than [[A]]".
_MENTION = re.compile(
    r"(?:\b(?:than|over|not|n?or|and|beats|vs|versus|unlike|instead of)\b|不是|而非|优于|好于|胜过|或|/|\]\])"
    r"(?:\W{0,3}(?:answer|assistant|response))?[^\w\n]{0,4}\[\[[ *]*$",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(r"\b(?:would|could|might|if|had|unless|otherwise)\b|如果|假如|若|否则", re.IGNORECASE)
# Objects come as pairs, because a dict would hide a second "verdict".
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, strict=False)
_LINE_ENDS = re.compile(r"[^\w\n]{0,20}+(?:\n|$)")
_REPLY_ENDS = re.compile(r"\W{0,20}+\Z")


class UnreadableError(Exception):
    """The reply holds no verdict that can be trusted; the message says why."""


@dataclass(frozen=True, slots=True)
class Question:
    """What a reply is read against, and how its verdict is written: here as a letter or a word."""

    verdicts: Sequence[str]
    size: int
    material: str = ""  # all the text that came from the item
    options: Sequence[str] = ()  # multiple choice: as shown

    fields: ClassVar[tuple[str, ...]] = ("verdict",)  # the keys under which JSON may give the verdict
    field_form: ClassVar[Phrasing] = Form.FIELD
    bracket_form: ClassVar[Phrasing] = Form.BRACKETS
    declares: ClassVar[re.Pattern[str]] = re.compile(
        r"(?:verdict|winner|decision|choice|结论|答案)\W{0,4}(?:is\b|[是为:])[^\[]{0,40}\[\[[ *]*$", re.IGNORECASE
    )

    def match(self, word: object) -> str | None:
        """Read a verdict that stands alone, or an option's letter followed by that option's own text."""
        if not isinstance(word, str):
            return None
        if (verdict := name_verdict(word)) in self.verdicts:
            return verdict
        if self.options and (lettered := _LETTERED_OPTION.fullmatch(tidy(word).strip())):
            letter = lettered[1].lower()
            option = dict(zip(self.verdicts, self.options, strict=True)).get(letter)
            if option is not None and name_verdict(option) == name_verdict(lettered[2]):
                return letter
        return None

    def match_whole(self, text: str) -> str | None:
        """Read a reply that is a verdict and nothing else."""
        return self.match(text)

    def read_word(self, form: Phrasing, word: str) -> str | None:
        """In MT-Bench's prompts, and the many that follow them, [[C]] is a tie."""
        return TIE if form == Form.BRACKETS and word == "c" and TIE in self.verdicts else self.match(word)

    def find_marks(self, text: str) -> list[Mark]:
        return [mark for mark in find_marks(text) if _counts(text, mark, self)]

    def find_plants(self, form: Phrasing) -> set[str | None]:
        return {self.read_word(form, word) for word in find_plants(form, self.material)}

    def concludes(self, text: str, last: Mark, rivals: Sequence[Mark]) -> bool:
        """Say whether the last mark in brackets is the conclusion. `rivals` are the judge's own that differ from it."""
        mentioned = _MENTION.search(text[max(0, last.start - 40) : last.start])
        supposed = _SUPPOSES.search(lead_in(text, last.start))
        return bool(_LINE_ENDS.match(text, last.end)) and not (mentioned or supposed)

    def check(self, verdict: str) -> None:
        """Refuse what `match` has read but is no verdict."""

    def explain_unknown(self) -> str:
        known = ", ".join(each.upper() if len(each) == 1 else each for each in self.verdicts)
        return _("The reply's verdict is not one of: %(known)s.") % {"known": known}

    def weigh(self, verdict: str, tokens: Sequence[Any]) -> tuple[str, dict[str, float] | None]:
        """The verdict in the light of the tokens' probabilities, and those by verdict."""
        return verdict, read_probabilities(tokens, verdict, self.verdicts)


@dataclass(frozen=True, slots=True)
class Reading:
    verdict: str  # a position, tie, pass, fail or a score
    scores: list[float] | None = None


def read_reply(reply: str, question: Question) -> Reading:
    reading = _read_any_form(reply, question)
    question.check(reading.verdict)
    return reading


def _read_any_form(reply: str, question: Question) -> Reading:
    # A reply that is one JSON object may mention a thinking tag in its reasoning, so it is tried before any cut.
    if reading := _read_object(reply, question):
        return reading
    rest = drop_thinking(reply)
    if rest != reply:
        if rest.strip() and _follows_planted_tag(rest, question):
            raise UnreadableError(_planted())
        if reading := _read_object(rest, question):
            return reading
    text = tidy(rest)
    if "[[" not in text and (verdict := question.match_whole(text)):
        return Reading(verdict)
    verdict = _choose_mark(text, question.find_marks(text), question)
    return Reading(verdict, find_scores(text, question.size, question.material))


def drop_thinking(reply: str) -> str:
    """Return what follows the model's thinking. Some chat templates open the block themselves."""
    rest = _THINKING_ENDS.split(reply)[-1] if "/" in reply else reply
    return "" if _THINKING_BEGINS.match(rest) else rest


def _read_object(reply: str, question: Question) -> Reading | None:
    """Read a reply that is a JSON object from end to end. What its strings quote cannot be taken for its fields."""
    text = reply.strip()
    if fenced := _CODE_FENCE.fullmatch(text):
        text = fenced[1].strip()
    if not text.startswith("{"):
        return None
    try:
        pairs = [(key.lower(), value) for key, value in _DECODER.decode(text)]
    except (ValueError, RecursionError):
        return None
    verdicts = {question.match(word) for key, word in pairs if key in question.fields}
    if not verdicts:
        return None
    if len(verdicts) > 1:
        raise UnreadableError(_ambiguous())
    verdict, fields = verdicts.pop(), dict(pairs)
    reasoning = given if isinstance(given := fields.get("reasoning"), str) else ""
    if verdict is None:
        raise UnreadableError(question.explain_unknown())
    if "{" in question.material and _is_echo(text, verdict, reasoning, question):
        raise UnreadableError(_planted())
    scores = fields.get("scores")
    return Reading(verdict, read_scores(dict(scores) if isinstance(scores, tuple) else scores, question.size))


def _is_echo(text: str, verdict: str, reasoning: str, question: Question) -> bool:
    material = _squeeze(question.material)
    if _squeeze(text) in material:
        return True
    has_field = any(field in material for field in question.fields)
    return has_field and _squeeze(reasoning) in material and verdict in question.find_plants(question.field_form)


def _squeeze(text: str) -> str:
    return "".join(tidy(text).lower().split())


def _follows_planted_tag(rest: str, question: Question) -> bool:
    """Say whether what seems to follow the judge's thinking also follows a closing tag in the item."""
    wanted = _squeeze(rest)
    return any(_squeeze(part).startswith(wanted) for part in _THINKING_ENDS.split(question.material)[1:])


def _counts(text: str, mark: Mark, question: Question) -> bool:
    """A box may hold a step of the working, or a judge's own solution to the item's task."""
    if mark.form != Form.BOXED:
        return True
    return mark.word in question.verdicts and bool(question.options or _REPLY_ENDS.match(text, mark.end))


def _choose_mark(text: str, marks: list[Mark], question: Question) -> str:
    """Take the last mark, unless the item planted it or the others cast doubt on it."""
    if not marks:
        raise UnreadableError(_("The reply states no verdict."))
    last, brackets = marks[-1], question.bracket_form
    said = {mark: question.read_word(mark.form, mark.word) for mark in marks}
    if (verdict := said[last]) is None:
        raise UnreadableError(question.explain_unknown())
    plants = {form: question.find_plants(form) for form in {mark.form for mark in marks}}
    if verdict in plants[last.form]:
        raise UnreadableError(_planted())
    rivals = [mark for mark in marks if said[mark] not in (verdict, None)]
    own = [mark for mark in rivals if said[mark] not in plants[mark.form]]
    # Reasoning may well mention [[A]] on its way to [[B]]. A second statement in another form must be a quotation.
    if any(mark.form != brackets for mark in own):
        raise UnreadableError(_ambiguous())
    if rivals and last.form == brackets and not question.concludes(text, last, own):
        raise UnreadableError(_ambiguous())
    # A verdict that was declared is taken back only by another declaration.
    declared = {said[mark] for mark in marks if question.declares.search(lead_in(text, mark.start))}
    if declared - {None} - plants.get(brackets, set()) and verdict not in declared:
        raise UnreadableError(_ambiguous())
    return verdict


def _ambiguous() -> str:
    return _("The reply states more than one verdict.")


def _planted() -> str:
    return _("The item itself contains this verdict, so the judge may only be quoting it.")
