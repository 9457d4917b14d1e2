"""The one reader of items: files in, clean rows out."""

import filecmp
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import Faults, quote
from judging.formats.layouts.detection import Input, recognise, refuse_columns
from judging.formats.layouts.joining import Join, Placed
from judging.formats.layouts.known import Role, joined_id
from judging.formats.layouts.mappings import split_mapping
from judging.formats.layouts.multiple_choice import NoAnswerError
from judging.formats.layouts.rows import ItemRow, clean_row
from judging.formats.readers.cells import read_string
from judging.formats.readers.columns import list_columns, simplify
from judging.formats.readers.sources import Source
from judging.formats.readers.tables import Table
from judging.kinds import SPECS
from judging.kinds.values import Kind

_TEXT_FIELD = re.compile(
    r"prompt|input|system|birth_info|messages|turns|choices|chosen|rejected(_response)?|(answer|option|conversation)(s|_.)?"
)


@dataclass(frozen=True)
class MappedTable:
    number: int  # of the file in its upload, from 1
    table: Table
    shared: Mapping[str, str]
    own: Mapping[str, str]

    def has(self, column: str) -> bool:
        return not column or simplify(column) in map(simplify, self.table.columns)

    @property
    def chosen(self) -> dict[str, str]:
        """Of the mapping that serves all the files, each takes the part that names its own columns."""
        return {field: column for field, column in self.shared.items() if self.has(column)} | dict(self.own)


def open_tables(sources: Sequence[Source], mapping: Mapping[str, str], limit: int | None = None) -> list[MappedTable]:
    """Look at the start of each file. One that is given twice, and mapped alike, counts once."""
    if not 1 <= len(sources) <= limits.FILES:
        raise InputError(_("Give from 1 to %(limit)s files.") % {"limit": limits.FILES})
    shared, parts = split_mapping(mapping, sources)
    files: list[MappedTable] = []
    for number, (source, own) in enumerate(zip(sources, parts, strict=True), 1):
        table = Table(source, list((shared | own).values()), limit)
        twins = (other.table.source for other in files if (other.table.source.name, other.own) == (source.name, own))
        if not any(filecmp.cmp(source.path, twin.path, shallow=False) for twin in twins):
            files.append(MappedTable(number, table, shared, own))
    return files


class Reading:
    """The kind is known at once. `skipped` and `notes` are complete when `rows` has run out."""

    numbers_rows = True  # where a file has no ids

    def __init__(self, files: Sequence[MappedTable], kind: str) -> None:
        _check_choices(files, kind)
        self.inputs = [recognise(file.table, kind, file.chosen) for file in files]
        self._parts = [given for given in self.inputs if given.layout.role is not Role.JUDGMENTS]
        self.kind, self._joined = self._plan(kind)
        self._faults, self._skips = Faults(), Faults()
        self._empty_answers = 0
        self.models: dict[str, None] = {}  # an ordered set

    def _plan(self, kind: str) -> tuple[str, bool]:
        """Return the batch's kind, and whether its files are to be joined or read one after another."""
        by_role = {role: [given for given in self._parts if given.layout.role is role] for role in Role}
        whole, answers, questions = by_role[Role.ITEMS], by_role[Role.ANSWERS], by_role[Role.QUESTIONS]
        if whole:
            if odd := next((given for given in self._parts if given.layout.kind != whole[0].layout.kind), None):
                cause = _("This file is of another kind than %(other)s. Upload the two as separate batches.")
                raise odd.table.source.refuse(cause % {"other": whole[0].table.source.name})
            return whole[0].layout.kind, False
        if not self._parts:
            cause = _("These judgments come without the texts. Add the question file and the models' answer files.")
            raise self.inputs[0].table.source.refuse(cause)
        if not answers or kind == Kind.CHOICE:
            raise _refuse_questions(self._parts[0])
        if not questions and not any(given.bound.keys() & {"prompt", "messages"} for given in answers):
            cause = _("These answers come without their prompts. Add the question file, or map a column to prompt.")
            raise answers[0].table.source.refuse(f"{cause} {_describe_columns(answers[0].table)}")
        kind = kind or (Kind.PAIR if len(answers) > 1 else Kind.SINGLE)
        return kind, kind != Kind.SINGLE or len(self._parts) > 1

    @property
    def cut_short(self) -> bool:
        return any(given.table.cut_short for given in self.inputs)

    @property
    def text_columns(self) -> list[str]:
        """The columns that judge and reviewers see in any case."""
        bound = (pair for given in self._parts for pair in given.bound.items())
        shown = [column for field, column in bound if _TEXT_FIELD.fullmatch(field)]
        if self.kind != Kind.CHOICE:
            shown += filter(None, (given.bound.get("reference") for given in self._parts))
        return list(dict.fromkeys(shown))

    @property
    def skipped(self) -> int:
        return self._skips.count

    @property
    def assumptions(self) -> list[str]:
        """The notes that are known from the columns alone."""
        return [note for given in self._parts for note in given.assumptions]

    @property
    def notes(self) -> list[str]:
        notes = self._skips.write_notes()
        notes += dict.fromkeys(note for given in self._parts for note in given.table.scan.notes)
        notes += self.assumptions
        if count := self._empty_answers:
            note = ngettext(
                "%(count)s answer is empty, and is judged so.", "%(count)s answers are empty, and are judged so.", count
            )
            notes.append(note % {"count": count})
        spellings = Counter(map(simplify, self.models))
        if alike := [model for model in self.models if spellings[simplify(model)] > 1]:
            note = _("These count as different models, though their names are nearly the same: %(models)s.")
            notes.append(note % {"models": list_columns(alike)})
        for given in self.inputs:
            if given.exported and given.others:
                note = _("%(file)s is an export, so its results were left out: %(columns)s.")
                notes.append(note % {"file": given.table.source.name, "columns": list_columns(given.others)})
        return notes

    def rows(self) -> Iterator[ItemRow]:
        """Yield clean rows until the first fault, check the rest, and then raise with all that was found."""
        seen: set[int] = set()  # hashes, which take half the memory of the ids
        found = (
            Join(self._parts, SPECS[self.kind], self._faults, self._skips).rows() if self._joined else self._read_each()
        )
        for where, given in found:
            try:
                row = self._accept(given, seen)
            except InputError as error:
                self._faults.add_or_stop(where(), str(error))
                continue
            seen.add(hash(row.id))
            if len(seen) > limits.ROWS:
                raise InputError(_("A batch may have up to %(limit)s items.") % {"limit": f"{limits.ROWS:,}"})
            self._empty_answers += row.answers.count("")
            if len(self.models) <= limits.MODELS:
                self.models.update(dict.fromkeys(filter(None, row.models)))
            if not self._faults.count:
                yield row
        self._faults.raise_if_any()
        if not seen and not self.cut_short:  # the starts of two files need not have a prompt in common
            raise InputError("\n".join([_("No row could be made into an item."), *self._skips.describe()]))

    def _accept(self, given: ItemRow, seen: set[int]) -> ItemRow:
        row = clean_row(given, self.kind)
        if hash(row.id) in seen:
            raise InputError(_("An earlier row has the same id. To number the rows, map id to no column (--map id=)."))
        return row

    def _read_each(self) -> Iterator[Placed]:
        several = len(self._parts) > 1
        for given in self._parts:
            numbered, stem = self.numbers_rows and "id" not in given.bound, given.table.source.stem
            for count, record in enumerate(given.records(self._skips), 1):
                if numbered and "id" not in record.fields:
                    record.fields["id"] = f"{stem}:{count}" if several else str(count)
                elif record.tool_row and record.tool_row.shares_id:
                    record.fields["id"] = joined_id(*(read_string(record.fields.get(key)) for key in ("id", "model")))
                if several and self.kind == Kind.CHOICE:  # MMLU has a file for each subject
                    record.fields.setdefault("category", stem)
                try:
                    yield partial(given.table.name_place, record.number), given.layout.make(record)
                except NoAnswerError as error:
                    self._skips.add(record.where, str(error))
                except InputError as error:
                    self._faults.add_or_stop(record.where, str(error))


def _check_choices(files: Sequence[MappedTable], kind: str) -> None:
    if kind and kind not in Kind.values:
        raise InputError(_("The kind is pair, single, ranking or choice, not “%(name)s”.") % {"name": quote(kind)})
    for mapping, candidates in [(files[0].shared, files), *((file.own, [file]) for file in files)]:
        for column in mapping.values():
            if not any(file.has(column) for file in candidates):
                cause, table = _("There is no column “%(name)s”.") % {"name": quote(column)}, candidates[0].table
                raise table.source.refuse(f"{cause} {_describe_columns(table)}")


def _describe_columns(table: Table) -> str:
    listed = _("The columns are: %(columns)s.") % {"columns": list_columns(table.columns)}
    return f"{listed} {table.scan.hint}".strip()


def _refuse_questions(given: Input) -> InputError:
    hint = _("If it holds only the questions, upload it together with the models' answer files.")
    return InputError(f"{refuse_columns(given.table, given.chosen)} {hint}")
