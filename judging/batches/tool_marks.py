"""The verdicts or the labels in another tool's file, as rows about a batch's own items."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from django.utils.translation import gettext as _

from judging.batches.text_matching import MATCHED_FIELDS, Match, Matcher
from judging.errors import InputError
from judging.formats.faults import Faults, quote
from judging.formats.layouts.scorers import (
    OF_LABELS,
    OF_VERDICTS,
    Scorer,
    choose_scorer,
    list_scorers,
    name_scorers,
    select,
)
from judging.formats.layouts.verdicts_and_labels import FileRows, LabelRow, VerdictRow, read_verdicts
from judging.formats.readers.cells import read_name
from judging.formats.readers.sources import Source
from judging.formats.readers.tables import Record, Table
from judging.formats.readers.tools.marks import Mark, Origin
from judging.kinds.asking import ERROR
from judging.kinds.values import UNSURE
from judging.models import Criterion

_Row = TypeVar("_Row")

_OTHER_SIDE = {"a": "b", "b": "a"}
_PLACES = {"a": "first", "b": "second"}
_ON_A_SHEET = {"a": "left", "b": "right"}


class MappedFile(NamedTuple):
    table: Table
    chosen: Mapping[str, str]


class _MarkRows(Generic[_Row]):
    """One scorer's marks, which are read from the files as they are asked for."""

    def __init__(self, files: Sequence[MappedFile], scorer: Scorer, criterion: Criterion) -> None:
        self._files, self._scorer, self._criterion = files, scorer, criterion
        self._matcher = Matcher(criterion.batch)
        self.skips = Faults()

    def __iter__(self) -> Iterator[_Row]:
        faults, matched = Faults(), 0
        for record, place, marks in self._read():
            try:
                if match := self._find(record, place):
                    matched += 1
                    yield from [self._make(record, match, mark) for mark in marks]
                else:
                    self.skips.add(record.where, _("The batch has no item with this prompt and answer."))
            except InputError as error:
                faults.add_or_stop(record.where, str(error))
        faults.raise_if_any()
        if not matched:
            cause = _("No item of the batch has a prompt and answer from this file. Upload it as a batch of its own.")
            raise self._files[0].table.source.refuse(cause)

    def _read(self) -> Iterator[tuple[Record, int, list[Mark]]]:
        for table, chosen in self._files:
            place = 0
            for record in table.records(MATCHED_FIELDS, chosen):
                assert record.tool_row, "only tools' files are read here"
                place += not (record.tool_row.error or record.tool_row.is_repeat)
                if record.tool_row.remark and self._scorer.origin is Origin.PERSON:
                    self.skips.add(record.where, record.tool_row.remark)
                if marks := list(filter(self._scorer.gave, record.tool_row.marks)):
                    yield record, place, marks

    def _find(self, record: Record, place: int) -> Match | None:
        return self._matcher.find(record, place)

    def _say(self, match: Match, mark: Mark) -> str:
        said = self._scorer.read(mark, self._criterion)
        return _OTHER_SIDE.get(said, said) if match.is_reversed else said

    def _make(self, record: Record, match: Match, mark: Mark) -> _Row:
        raise NotImplementedError

    @property
    def assumptions(self) -> list[str]:
        names = {"name": quote(self._scorer.name), "scale": self._criterion.scale}
        note = _("The scores of “%(name)s” run from 0 to 1, and were stretched to the scale %(scale)s.")
        return [note % names] * self._scorer.stretches_to(self._criterion.scale)

    @property
    def notes(self) -> list[str]:
        read = _("The column “%(name)s” was read.") % {"name": quote(self._scorer.name)}
        return [read, *self.assumptions, *self._files[0].table.scan.notes, *self.skips.write_notes()]


class ToolVerdicts(_MarkRows[VerdictRow]):
    def _make(self, record: Record, match: Match, mark: Mark) -> VerdictRow:
        """No tool records the order in which its judge saw a pair, so the verdict is given for the item's own."""
        said = ERROR if mark.failed else self._say(match, mark)
        chance = 1 - mark.chance if mark.chance is not None and match.is_reversed else mark.chance
        order = "ab" if self._criterion.spec.has_sides else ""
        return VerdictRow(record.where, match.id, order, _PLACES.get(said, said), mark.comment, probability=chance)


class ToolLabels(_MarkRows[LabelRow]):
    def _read(self) -> Iterator[tuple[Record, int, list[Mark]]]:
        for record, place, marks in super()._read():
            if given := [mark for mark in marks if not mark.failed]:
                yield record, place, given

    def _find(self, record: Record, place: int) -> Match | None:
        """A blind sheet's row is known by its ticket."""
        return Match("") if record.fields.get("ticket") else super()._find(record, place)

    def _make(self, record: Record, match: Match, mark: Mark) -> LabelRow:
        ticket = read_name(record.fields.get("ticket"))
        said = UNSURE if mark.spelled.lower() in (UNSURE, "cannot tell") else self._say(match, mark)
        said = _ON_A_SHEET.get(said, said) if ticket else said
        return LabelRow(record.where, match.id, said, mark.author, mark.comment, ticket)

    @property
    def assumptions(self) -> list[str]:
        note = _("Left was read as the first of the task's two answers, such as answer_a or answer1.")
        tool = self._files[0].table.tool
        return super().assumptions + [note] * bool(self._scorer.compares and tool and tool.shows_sides)


def read_verdict_file(criterion: Criterion, source: Source, column: str = "") -> FileRows[VerdictRow] | ToolVerdicts:
    """Any file of verdicts. `column` chooses among the scorers of another tool's."""
    table = Table(source)
    if not table.tool:
        if column:
            cause = _("A column can be named only for another tool's file. In this one, it must be called verdict.")
            raise source.refuse(cause)
        return read_verdicts(source)
    if not (scorers := select(found := list_scorers([table]), OF_VERDICTS)):
        cause = _("The file has people's labels, but no judge's verdicts. Import it as labels.")
        raise source.refuse(cause if found else _("The file has no verdicts."))
    _check_sides(scorers, criterion)
    return ToolVerdicts([MappedFile(table, {})], choose_scorer(scorers, criterion, column), criterion)


def read_tool_labels(criterion: Criterion, table: Table, columns: Sequence[str]) -> dict[Criterion, ToolLabels]:
    """Columns with criteria's names go to those criteria. Failing that, one goes to `criterion`."""
    if not (scorers := select(found := list_scorers([table]), OF_LABELS)):
        cause = _("The file has a judge's or a program's verdicts (%(names)s), but no labels by people.")
        raise table.source.refuse(cause % {"names": name_scorers(found)} if found else _("The file has no labels."))
    if len(columns) > 1:
        raise table.source.refuse(_("This file names its reviewers itself, so give one column only."))
    _check_sides(scorers, criterion)
    chosen = {
        each: scorer
        for each in ([] if columns else criterion.batch.criteria.filter(archived=False))
        for scorer in select(scorers, [Origin.PERSON])
        if scorer.is_called(each.name)
    }
    if not chosen:
        chosen = {criterion: choose_scorer(scorers, criterion, *columns)}
    return {each: ToolLabels([MappedFile(table, {})], scorer, each) for each, scorer in chosen.items()}


def _check_sides(scorers: Sequence[Scorer], criterion: Criterion) -> None:
    if not criterion.spec.has_rate:
        raise InputError(_("Another tool's verdicts and labels can be imported for pairs and single answers only."))
    if criterion.spec.has_sides and not any(scorer.compares for scorer in scorers):
        raise InputError(_("The file scores single answers. Upload the answer files as a batch of single answers."))
