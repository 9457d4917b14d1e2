"""A range of scores, with words for its levels."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from judging.errors import InputError

if TYPE_CHECKING:
    from judging.kinds.spec import KindSpec

LOWEST, HIGHEST = 0, 10
WORD_CHARACTERS = 200
_DECIMALS = 4
_RANGE = re.compile(r"([0-9]{1,3}) ?(?:[-–—~:]|\.\.|to|到|至) ?([0-9]{1,3})", re.IGNORECASE)
_SCORE = re.compile(r"([0-9]{1,3}(?:[.,][0-9]{1,30})?(?:[eE][+-][0-9]{2})?|\.[0-9]{1,30})(?: ?/ ?([0-9]{1,3}))?")
_LEVEL = re.compile(r"([^=＝:：]{1,20})[=＝:：](.*)", re.DOTALL)


@dataclass(frozen=True)
class Scale:
    low: int
    high: int
    words: tuple[tuple[int, str], ...] = ()  # for some or all of the levels, lowest first

    def __str__(self) -> str:
        return f"{self.low}-{self.high}"

    @property
    def levels(self) -> range:
        return range(self.low, self.high + 1)

    @property
    def length(self) -> int:
        return self.high - self.low

    def share_of(self, score: float) -> float:
        """From 0 at the lowest level to 1 at the highest."""
        return (score - self.low) / self.length

    def score_at(self, share: float) -> float:
        return self.low + share * self.length

    def read_score(self, text: str) -> str | None:
        """As it is stored, from “4”, “3,5” or “4/5”. None if it is no number, off the scale or out of another top."""
        if not (found := _SCORE.fullmatch(unicodedata.normalize("NFKC", text).strip())):
            return None
        score, top = float(found[1].replace(",", ".")), int(found[2] or self.high)
        return write_score(score) if self.low <= score <= self.high == top else None


def write_score(score: float) -> str:
    return f"{round(score, _DECIMALS):g}"


def nearest_level(score: float) -> int:
    return math.floor(round(score, _DECIMALS) + 0.5)


def read_scale(text: str, words: Mapping[str, str] | None = None) -> Scale | None:
    """Read a range such as “1-5”, and the words by level. With neither, there is no scale."""
    if not (text := unicodedata.normalize("NFKC", text).strip()):
        if words:
            raise InputError(_("Words for levels need a scale, such as 1-5."))
        return None
    found = _RANGE.fullmatch(text)
    if not (found and LOWEST <= int(found[1]) < int(found[2]) <= HIGHEST):
        raise InputError(_("A scale is two whole numbers from 0 to 10, the lower one first, such as 1-5."))
    bare = Scale(int(found[1]), int(found[2]))
    worded = {_read_level(bare, level): " ".join(said.split()) for level, said in (words or {}).items()}
    if len(worded) < len(words or {}):
        raise InputError(_("A level has words twice. Give each level once."))
    if any(len(said) > WORD_CHARACTERS for said in worded.values()):
        raise InputError(_("A level's words may have up to %(limit)s characters.") % {"limit": WORD_CHARACTERS})
    return Scale(bare.low, bare.high, tuple(sorted((level, said) for level, said in worded.items() if said)))


def _read_level(scale: Scale, text: str) -> int:
    if (score := scale.read_score(text)) is None or "." in score:
        cause = _("“%(level)s” is not a level of the scale. Its levels are the whole numbers %(low)s to %(high)s.")
        raise InputError(
            cause % {"level": "".join(filter(str.isprintable, text[:20])), "low": scale.low, "high": scale.high}
        )
    return int(score)


def read_levels(lines: Iterable[str]) -> dict[str, str]:
    """The words by level, from lines such as “1 = Cannot be followed”."""
    words: dict[str, str] = {}
    for line in filter(None, map(str.strip, lines)):
        if not (found := _LEVEL.fullmatch(line)):
            raise InputError(_("Write a level as its number, “=” and its words, such as 1=Cannot be followed."))
        if (level := found[1].strip()) in words:
            raise InputError(_("A level has words twice. Give each level once."))
        words[level] = found[2].strip()
    return words


def write_levels(scale: Scale | None) -> str:
    return "\n".join(f"{level} = {said}" for level, said in scale.words) if scale else ""


def check_takes_rubric(spec: "KindSpec") -> None:
    if not spec.takes_rubric:
        raise InputError(_("Multiple-choice questions are marked against their right answers, so they take no rubric."))


def fit_scale(spec: "KindSpec", scale: Scale | None) -> Scale | None:
    """What is left of a rubric's scale in a batch with this spec."""
    return scale if spec.takes_scale else None
