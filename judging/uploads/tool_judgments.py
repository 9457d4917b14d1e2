"""The verdicts that come with an upload of other tools' files."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from judging.batches.definitions import Definition
from judging.batches.saving import subject_choices
from judging.batches.tool_marks import MappedFile, ToolVerdicts
from judging.errors import InputError, NotFoundError
from judging.formats import limits
from judging.formats.faults import quote
from judging.formats.layouts.detection import Input
from judging.formats.layouts.scorers import SHARES, Scorer, list_scorers, name_scorers, select
from judging.formats.readers.cells import read_name
from judging.formats.readers.tools.marks import Origin
from judging.kinds import KindSpec
from judging.models import Batch, Criterion
from judging.runs.recorded import record_verdicts


class ToolJudgments:
    """Only what is surely a judge's is stored. The notes say how to import the rest, and the items are kept."""

    def __init__(self, inputs: Sequence[Input], spec: KindSpec) -> None:
        self._inputs, self._spec = [given for given in inputs if given.table.tool], spec
        self._scorers = list_scorers(given.table for given in self._inputs)
        judges = select(self._scorers, [Origin.JUDGE])
        suited = [judge for judge in judges if spec.has_rate and judge.compares == spec.has_sides]
        self._judges = suited[: limits.JUDGES]
        self._unsuited = [judge for judge in judges if judge not in suited]
        self._surplus = suited[limits.JUDGES :]

    @property
    def names(self) -> list[str]:
        return list(map(_name_judge, self._judges))

    def choose_subject(self, batch: Batch) -> str:
        """The model whose rate the tool itself reports, if it can be the subject."""
        for given in self._inputs[:1]:
            if given.table.tool and (column := given.bound.get(given.table.tool.subject_field)):
                model = read_name(given.table.first.get(column))
                return model if model in subject_choices(batch) else batch.subject
        return batch.subject

    def make_criteria(self, batch: Batch) -> None:
        """For a hidden batch that was given no criteria: one for each judge of single answers."""
        if self._judges and not self._spec.has_sides:
            batch.criteria.all().delete()
            for judge in self._judges:
                scale = SHARES if judge.is_within_one and not judge.only_passes else None
                wanted = Definition(quote(judge.name, 99)) if len(self._judges) > 1 else Definition()
                batch.criteria.get_or_create(name=wanted.name, defaults=wanted._replace(scale=scale).columns)

    def record(self, batch: Batch, asked: str) -> list[str]:
        """Store a run for each judge that has a criterion, and return notes. `asked` names the upload's own."""
        notes, homeless = [], list(self._surplus)
        criteria = list(batch.criteria.filter(archived=False))
        for judge in self._judges:
            if criterion := self._find_criterion(judge, criteria, asked):
                notes += self._record(judge, criterion)
            else:
                homeless.append(judge)
        note = _("Not stored, because no criterion has their name: %(names)s. Import the file as verdicts to add one.")
        return notes + [note % {"names": name_scorers(homeless)}] * bool(homeless) + self.describe_rest()

    def _find_criterion(self, judge: Scorer, criteria: list[Criterion], asked: str) -> Criterion | None:
        found = [each for each in criteria if judge.is_called(each.name)]
        if not found and (len(self._judges) == 1 or self._spec.has_sides):
            found = criteria if len(criteria) == 1 else [each for each in criteria if each.name == asked]
        return next(iter(found), None)

    def _record(self, judge: Scorer, criterion: Criterion) -> list[str]:
        rows = ToolVerdicts([MappedFile(given.table, given.chosen) for given in self._inputs], judge, criterion)
        names = {"column": quote(judge.name), "judge": _name_judge(judge), "criterion": criterion.name}
        try:
            run = record_verdicts(criterion, names["judge"], rows, rows.skips)
        except NotFoundError:
            raise
        except InputError as error:
            note = _("The items were stored without the verdicts of “%(column)s”. %(cause)s")
            return [note % {**names, "cause": " ".join(str(error).splitlines()[1:3]) or error}]
        note = _("“%(column)s” was stored as a run of the judge “%(judge)s” on “%(criterion)s”. Items: %(count)s.")
        return [note % {**names, "count": run.total}, *rows.assumptions, *rows.skips.write_notes()]

    def describe_judges(self) -> list[str]:
        note = _("A judge's verdicts come with the items: %(names)s.")
        return [note % {"names": name_scorers(self._judges)}] * bool(self._judges)

    def describe_rest(self) -> list[str]:
        single = _("Not stored, because they are about single answers: %(names)s. For those, choose the kind single.")
        paired = _("Not stored, because they are about pairs: %(names)s. For those, choose the kind pair.")
        groups = [
            (single, [judge for judge in self._unsuited if not judge.compares]),
            (paired, [judge for judge in self._unsuited if judge.compares]),
            (
                _("Not stored, because no model gave them: %(names)s. To add one, import the file as verdicts."),
                select(self._scorers, [Origin.PROGRAM]),
            ),
            (
                _("The file does not say whether a judge or people gave “%(names)s”. Import it as verdicts or labels."),
                select(self._scorers, [Origin.UNSTATED]),
            ),
            (
                _("The file also has people's labels: %(names)s. To store them, import it as labels."),
                select(self._scorers, [Origin.PERSON]),
            ),
        ]
        return [note % {"names": name_scorers(scorers)} for note, scorers in groups if scorers]


def _name_judge(judge: Scorer) -> str:
    """A judge's calibration carries over to other batches, so another model or another scorer is another judge."""
    parts = dict.fromkeys([judge.name, *sorted(judge.authors)])
    return f"{quote('-'.join(parts), 180)}-recorded"
