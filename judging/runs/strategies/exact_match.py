"""Multiple choice: the model under test answers, and exact match marks it."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from judging.answers.texts import own_words
from judging.kinds.orders import Vote, uploaded_order, write_trail
from judging.kinds.values import CONFLICT, FAIL, FAILED, LETTERS, PASS
from judging.models import Call, Item, Run
from judging.runs.strategies.steps import Ask, Conclusion, Step, still_to_ask

_NAMES_A_PLACE = r"""
      \b(?:all|none|both|neither|either|any|one|two|three|each|some)\s+(?:of\s+)?(?:the\s+)?
        (?:(?:options?|answers?|choices?|statements?|these|those)\s+)?(?:(?:listed|mentioned|given)\s+)?
        (?:above|below|preceding|foregoing|previous|aforementioned)
        (?=\W*$|\s*[,;(]|\s+(?:are|is|can|may|will|would|apply|except|options?|answers?|choices?|statements?)\b)
    | \b(?:options?|choices?|answers)\s+\(?(?-i:[A-H])\b
    | (?:^|[^\w])(?:以上|上述|前述|上面|以下|下列)
        (?:[两二三四各几]?[项者个种]|选项|答案|说法|情况|内容|描述|的|所有)*(?:都|均|皆|全|无一)
    | ^(?:所有|全部)?(?:以上|上述)(?:所有|各项|选项|$)
    | ^前[两二三四][项者]
    | (?:选项|選項)\s*(?-i:[A-H])
    """
# An option made of nothing but other options' letters: "Both A and B", "(a) or (c)", "A、B都对".
_LISTS_LETTERS = r"""
    (?:(?:both|either|neither|only|all\s+of|none\s+of)\s+|只有|仅)?
    (?: \(?[a-h]\)? (?:\s*(?:,\s*(?:and|or)\b|\b(?:and|or|nor|but\s+not)\b|[,&、和与與及或])\s*\(?[a-h]\)?)+
      | (?-i:[A-H]{2,})(?=[都均皆]) )
    (?:\s+(?:only|both|above|(?:are|is)\s+\w+(?:\s+\w+)?)|\s*(?:[两二三][者项])?[都均皆]\w{1,4}|\s*正确)?
    [.。]?
    """
_ORDINAL = r"(?:the\s+)?(?:first|second|third|fourth|fifth|last|former|latter|previous|preceding|next)"
# One made of other options' places: "The first two", "Both the first and the third", "第一项和第三项".
_LISTS_PLACES = rf"""
    (?:(?:both|either|neither|only|all|none)\s+(?:of\s+)?)?
    (?: {_ORDINAL} (?:(?:,|,?\s+(?:and|or|nor))\s+{_ORDINAL})+ (?:\s+(?:options?|answers?|choices?))?
      | {_ORDINAL} \s+ (?:(?:two|three|four|[2-4])(?:\s+(?:options|answers|choices))? | options? | answers? | choices?))
    (?:\s+(?:only|above|of\s+these|(?:are|is)\s+\w+(?:\s+\w+)?))? \.?
    | (?:只有|仅)?(?:[前后][两二三四][项者个]|第[一二三四][项个]?(?:[、和与及]第?[一二三四][项个]?)+)
      (?:选项|[都均皆]\w{{1,4}}|正确)?。?
    """


@cache
def _compile_references(size: int) -> re.Pattern[str]:
    """Letters past H name options only where there are so many: elsewhere “x and y” is algebra."""
    last = LETTERS[max(size, 8) - 1]
    pattern = rf"{_NAMES_A_PLACE} | ^(?:{_LISTS_LETTERS})$ | ^(?:{_LISTS_PLACES})$"
    return re.compile(pattern.replace("a-h", f"a-{last}").replace("A-H", f"A-{last.upper()}"), re.I | re.VERBOSE)


def refers_to_others(option: str, size: int = 4) -> bool:
    """Say whether an option, such as "all of the above", would change its meaning if the options moved."""
    text = " ".join(unicodedata.normalize("NFKC", option).split())
    return bool(_compile_references(size).search(text))


def count_kept_in_order(run: Run) -> int:
    """Count the questions so far that the run would have shuffled, had an option not referred to the others."""
    if not run.criterion.spec.exact_match or run.strategy == "single":
        return 0
    orders = map(uploaded_order, range(2, len(LETTERS) + 1))
    asked_once_as_uploaded = [write_trail([Vote(order, verdict)]) for order in orders for verdict in ["", *order]]
    return run.outcomes.filter(trail__in=asked_once_as_uploaded).count()


def ask_question(item: Item, calls: Sequence[Call], orders: Sequence[str]) -> Step:
    options = [own_words(option).strip() for option in item.text.answers]
    if any(refers_to_others(option, item.size) for option in options):
        orders = [uploaded_order(item.size)]
    if asks := still_to_ask(map(Ask, orders), calls):
        return asks
    # Options are compared by their text, so that a duplicate of the right one is right.
    picks = [options[LETTERS.index(call.verdict)] for call in calls if call.verdict]
    right = picks.count(options[LETTERS.index(item.text.correct)])
    if len(picks) < len(calls):
        return Conclusion(FAILED, score=right / len(calls))
    value = PASS if right == len(calls) else CONFLICT if right else FAIL
    return Conclusion(value, flipped=len(set(picks)) > 1, score=right / len(calls))
