"""What a user's own prompt shows of the scores that it asks for."""

import re

from judging.kinds.scales import HIGHEST, Scale

_NOUN = r"(?:score|rating|grade|评分|分数|得分)"
_FORMAT = re.compile(
    rf"""
      \[\[ | \[result\] | <{_NOUN}> | \\boxed
    | {_NOUN}["'*]{{0,2}}[ ]?[:：][ *]{{0,3}}(?:[<\[{{(_"'“”…0-9]|\.\.\.|[nx]\b|\s{{0,9}}\Z)
    | (?:\b[nx]|[>\]_])[ ]?(?:/|out[ ]of)[ ]?[0-9]
    | \b(?:only|just|nothing[ ]but)[ ](?:with[ ])?(?:an?|the|one|your)[ ](?:\w{{1,9}}[ ])?
        (?:number|integer|digit|score|rating)\b
    | \b(?:number|integer|digit|scores?|rating)[ ](?:only|alone|and[ ]nothing[ ]else)\b
    | \b(?:reply|respond|answer|output|return)[ ](?:with[ ])?(?:a[ ]single|one)[ ](?:number|integer|digit)\b
    | [只仅](?:需|要)?(?:输出|回复|返回|给出)[^。\n]{{0,16}}(?:数字|整数|分数)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_RANGE = re.compile(
    r"(?<![0-9.])([01]) ?(?:[-–~到至]|to|and) ?([0-9]{1,3})"
    r"(?![0-9]|\.[0-9]| ?(?:sentence|word|paragraph|line|句|个|段))",
    re.IGNORECASE,
)
_SCORING = re.compile(rf"{_NOUN}|\brate\b|\bscale\b|打分|[0-9] ?分", re.IGNORECASE)
_OTHER_VERDICTS = re.compile(
    r"\[\[(?:[AB]\b|pass|fail)|(?-i:\bA or B\b)|\bpass\b.{1,80}\bfail\b|不通过", re.I | re.DOTALL
)


def sets_score_format(template: str) -> bool:
    return bool(_FORMAT.search(template))


def list_ranges(template: str) -> list[Scale]:
    return [Scale(int(low), int(high)) for low, high in _RANGE.findall(template) if int(low) < int(high)]


def asks_for_other_verdict(template: str) -> bool:
    return bool(_OTHER_VERDICTS.search(template))


def asks_for_score(template: str) -> bool:
    has_signs = sets_score_format(template) or list_ranges(template)
    return bool(has_signs and _SCORING.search(template)) and not asks_for_other_verdict(template)


def guess_scale(template: str) -> Scale:
    """For an example, where there is no criterion. Prompts that ask for [[rating]] follow MT-Bench's."""
    usual = Scale(1, 10 if "[[" in template else 5)
    return next((scale for scale in list_ranges(template) if scale.high <= HIGHEST), usual)
