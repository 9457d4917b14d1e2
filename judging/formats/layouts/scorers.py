"""The scorers in another tool's file: which one answers a criterion, and what its marks say there.

A scorer is whatever marks the items under one name: a scorer, a metric, an assertion, an annotator or a control.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import quote
from judging.formats.readers.columns import list_columns, simplify
from judging.formats.readers.tables import Table
from judging.formats.readers.tools.marks import Mark, Origin
from judging.kinds.scales import Scale, write_score
from judging.kinds.values import FAIL, PASS
from judging.models import Criterion

OF_VERDICTS = (Origin.JUDGE, Origin.PROGRAM, Origin.UNSTATED)
OF_LABELS = (Origin.PERSON, Origin.UNSTATED, Origin.COLUMN)
SHARES = Scale(0, 1)


@dataclass
class Scorer:
    name: str
    origin: Origin
    authors: set[str] = field(default_factory=set)
    compares: bool = False
    has_passes: bool = False
    has_scores: bool = False
    only_passes: bool = True
    only_shares: bool = True
    is_within_one: bool = True

    def add(self, mark: Mark) -> None:
        if mark.author and len(self.authors) < limits.JUDGES:
            self.authors.add(mark.author)
        if mark.origin is Origin.JUDGE:
            self.origin = mark.origin
        self.compares |= mark.compares
        if not mark.failed:
            self.has_passes |= mark.passed is not None
            self.has_scores |= mark.score is not None
            self.only_passes &= mark.passed is not None
            self.only_shares &= mark.is_share
            self.is_within_one &= mark.score is not None and 0 <= mark.score <= 1

    def gave(self, mark: Mark) -> bool:
        return mark.name == self.name and (mark.origin is self.origin or (mark.may_ask and self.origin is Origin.JUDGE))

    def is_called(self, name: str) -> bool:
        return simplify(name) == simplify(self.name) != "" or name == self.name

    def suits(self, criterion: Criterion) -> bool:
        if criterion.spec.has_sides:
            return self.compares
        return self.has_scores if criterion.scale else self.has_passes or (self.has_scores and self.is_within_one)

    def stretches_to(self, scale: Scale | None) -> bool:
        return bool(scale and str(scale) != str(SHARES) and self.only_shares and self.is_within_one)

    def read(self, mark: Mark, criterion: Criterion) -> str:
        """a, b or tie in the row's own order, a score, pass or fail."""
        if mark.objection:
            raise InputError(mark.objection)
        if criterion.spec.has_sides:
            said, cause = mark.side, _("“%(name)s” gives “%(value)s”, which does not say which answer is better.")
        elif scale := criterion.scale:
            score = scale.score_at(mark.score or 0) if self.stretches_to(scale) else mark.score
            said = "" if score is None else write_score(score)
            cause = _("“%(name)s” gives “%(value)s”, which is no score. Import it on a criterion with no scale.")
        else:
            said = "" if mark.passed is None else PASS if mark.passed else FAIL
            cause = _("“%(name)s” gives “%(value)s”, which is neither pass nor fail.")
            if mark.score is not None:
                cause += " " + _("Import it on a criterion with a scale, such as 0-1 or 1-5.")
        if not said:
            raise InputError(cause % {"name": quote(self.name), "value": quote(mark.spelled)})
        return said


def list_scorers(tables: Iterable[Table]) -> list[Scorer]:
    """This reads the files."""
    found: dict[tuple[str, Origin], Scorer] = {}
    for table in tables:
        for record in table.records([], {}):
            for mark in record.tool_row.marks if record.tool_row else ():
                key = mark.name, Origin.JUDGE if mark.may_ask else mark.origin
                found.setdefault(key, Scorer(mark.name, mark.origin)).add(mark)
            if len(found) > limits.COLUMNS:
                raise table.source.refuse(_("A file may have up to %(limit)s scorers.") % {"limit": limits.COLUMNS})
    return list(found.values())


def select(scorers: Iterable[Scorer], origins: Collection[Origin]) -> list[Scorer]:
    """In the order of `origins`, so that of two with one name the judge comes before the program."""
    return [scorer for origin in origins for scorer in scorers if scorer.origin is origin]


def name_scorers(scorers: Iterable[Scorer]) -> str:
    return list_columns(dict.fromkeys(scorer.name for scorer in scorers))


def choose_scorer(scorers: Sequence[Scorer], criterion: Criterion, name: str = "") -> Scorer:
    """The one that is named, or has the criterion's name, or is the only one that could be meant."""
    if name:
        if called := sorted((each for each in scorers if each.is_called(name)), key=lambda each: each.name != name):
            return called[0]
        cause = _("There is no column “%(name)s”. The columns are: %(columns)s.")
        raise InputError(cause % {"name": quote(name), "columns": name_scorers(scorers)})
    certain = [scorer for scorer in scorers if scorer.origin is not Origin.COLUMN]
    likely = [scorer for scorer in certain if scorer.origin is not Origin.PROGRAM] or certain
    suited = [scorer for scorer in likely if scorer.suits(criterion)]
    if not suited and len(certain) < len(scorers):
        cause = _(
            "In this export, people's choices look like the tasks' own data. Name the column that holds the choices "
            "(%(names)s) on the page or with --column, or export the project as JSON."
        )
        raise InputError(cause % {"names": name_scorers(select(scorers, [Origin.COLUMN]))})
    for candidates in ([scorer for scorer in certain if scorer.is_called(criterion.name)], suited, likely):
        if len({scorer.name for scorer in candidates}) == 1:
            return candidates[0]
    cause = _(
        "Several columns could answer “%(criterion)s”: %(names)s. Name one on the page or with --column, or give "
        "the criterion its name."
    )
    raise InputError(cause % {"criterion": quote(criterion.name), "names": name_scorers(suited or likely)})
