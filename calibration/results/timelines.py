"""A series' figure over time, from the stored reports. The queries do not grow with the batches."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from calibration.reports.building import Report
from calibration.reports.cache import read_report
from calibration.results.assessment import Assessment, assess_stored
from calibration.results.headline import borrowed_rate
from calibration.stats.estimates import Estimate
from judging.batches.lookups import annotate_failures, choose_run, not_archived
from judging.batches.scope import Scope
from judging.errors import NotFoundError
from judging.models import Batch, Criterion, Run, Series
from judging.series.membership import list_earlier

# A page works out this many of the newest outdated reports itself, and leaves the others to a worker.
_RENEWED_BY_A_PAGE = 2
_TREND_LENGTH = 8
# Decoding the other columns of hundreds of rows would take much of a page's time.
_RUN_COLUMNS = (
    *("criterion", "judge", "second_judge", "strategy", "selection"),
    *("state", "live", "last_item", "total", "concluded"),
)
_UNREAD_COLUMNS = ("notes", "categories", "extra_columns", "text_columns", "context_columns", "touched_at", "closes_at")

# Criteria are drawn on one line if they were asked under the same name, and on the same scale.
Line = tuple[str, int | None, int | None]


class Basis(StrEnum):
    """What a figure rests on."""

    CORRECTED = "corrected"  # the batch's own labels
    BORROWED = "borrowed"
    JUDGED = "judged"  # the judge alone
    EXACT = "exact"  # known right answers
    NONE = "none"


class Break(StrEnum):
    """Why a figure may have moved since the one before, even if the answers are as good."""

    JUDGE = "judge"  # another judge, version or strategy
    WORDING = "wording"  # of the question or the guidelines
    OPPONENT = "opponent"


@dataclass(frozen=True, eq=False)
class Point:
    assessment: Assessment
    place: int  # along the time axis. A stream's periods without rows leave theirs free.
    basis: Basis
    figure: Estimate | None  # the best that there is
    judged: Estimate | None
    breaks: list[Break]

    @property
    def batch(self) -> Batch:
        return self.assessment.batch

    @property
    def simulated(self) -> bool:
        loan = self.assessment.report.borrowed
        return self.assessment.is_simulated or bool(self.basis == Basis.BORROWED and loan and loan.simulated)

    @property
    def partial(self) -> bool:
        """Some of its items are not judged, or are still to come."""
        return 0 < self.assessment.report.judged < self.batch.item_count or self.batch.is_open_period

    @property
    def outdated(self) -> bool:
        return not self.assessment.current


@dataclass(frozen=True)
class Timeline:
    criterion: Criterion  # on the newest batch that has it
    model: str  # whose figure it follows; empty for each batch's own
    points: list[Point]  # oldest first

    @cached_property
    def current_points(self) -> list[Point]:
        """Those of the batches that are not archived, unless all are."""
        return [point for point in self.points if not point.batch.archived] or self.points

    @property
    def leading(self) -> Point:
        """The newest current one that has a figure, or else the newest."""
        return next((point for point in reversed(self.current_points) if point.figure), self.current_points[-1])

    @cached_property
    def models(self) -> list[str]:
        """Those that have a figure of their own beside others in a batch."""
        return sorted({each.model for point in self.points for each in point.assessment.report.models})


def list_criteria(series: Series) -> list[Criterion]:
    """The newest batch's criteria, then those that only earlier batches have."""
    rows = _filter_criteria(series.pk).order_by("batch__archived", "-batch__starts_on", "-batch_id", "archived", "pk")
    newest = {line: pk for pk, _series, line in reversed(list_lines(rows))}
    return list(rows.filter(pk__in=newest.values()))


def choose_criterion(criteria: Sequence[Criterion], name: str | None) -> Criterion | None:
    """By name, or else the first. A series with no batch has none."""
    found = next((each for each in criteria if not name or each.name == name), None)
    if name and found is None:
        known = ", ".join(each.name for each in criteria) or _("none")
        raise NotFoundError(
            _("The series has no criterion “%(name)s”. It has: %(known)s.") % {"name": name, "known": known}
        )
    return found


def name_line(criterion: Criterion) -> Line:
    return criterion.asked_name, criterion.scale_low, criterion.scale_high


def list_lines(criteria: QuerySet[Criterion]) -> list[tuple[int, int | None, Line]]:
    """Each one's id, its series' id and its line."""
    rows = criteria.values_list("pk", "batch__series", "name", "asked_as", "scale_low", "scale_high")
    return [(pk, series_id, (asked_as or name, low, high)) for pk, series_id, name, asked_as, low, high in rows]


def read_timeline(criterion: Criterion, model: str = "", *, wait: bool = False) -> Timeline:
    """For a criterion of a batch in a series. With `wait`, every figure is current."""
    named = Q(name=criterion.asked_name) | Q(asked_as=criterion.asked_name)
    found = _assess(_pick_alike(criterion, _filter_criteria(criterion.batch.series_id).filter(named)))
    outdated = [place for place, each in enumerate(found) if not each.current]
    for place in outdated if wait else outdated[-_RENEWED_BY_A_PAGE:]:
        found[place] = _renew(found[place], wait)
    timeline = _line_up(criterion, found, model)
    if model and model not in timeline.models:
        known = ", ".join(timeline.models) or _("none")
        cause = _("The series has no figures for the model “%(name)s”. It has them for: %(known)s.")
        raise NotFoundError(cause % {"name": model, "known": known})
    return timeline


def find_last_closed(criterion: Criterion) -> Criterion | None:
    """Of a period: the criterion itself or, while its period is open, that of the last one that has closed."""
    if not criterion.batch.is_open_period:
        return criterion
    closed = list_earlier(criterion.batch).filter(live=False).values("pk")[:1]
    current = _filter_criteria(criterion.batch.series_id).filter(not_archived(), batch__in=closed)
    return next(iter(_pick_alike(criterion, current)), None)


def read_trends(criteria: Sequence[Criterion], *, wait: bool = False) -> list[Timeline | None]:
    """For each criterion the last few figures up to its own, or None if its batch is in no series."""
    recent: dict[Batch, list[Criterion]] = {}
    for batch in {each.batch for each in criteria if each.batch.series_id}:
        batches = list_earlier(batch).values("pk")[: _TREND_LENGTH - 1]
        recent[batch] = [*_filter_criteria(batch.series_id).filter(batch__in=batches)]
    lines = {each: [*_pick_alike(each, recent[each.batch]), each] for each in criteria if each.batch in recent}
    stored = _assess(list({each for line in lines.values() for each in line}))
    found = {each.criterion: _renew(each, wait) if wait else each for each in stored}
    return [_line_up(each, [found[one] for one in lines[each]], "") if each in lines else None for each in criteria]


def _renew(stored: Assessment, wait: bool) -> Assessment:
    if stored.current or stored.run is None:
        return stored
    reading = read_report(stored.run, wait=wait)
    return replace(stored, report=reading.report or Report(), current=reading.current)


def _filter_criteria(series_id: int | None) -> QuerySet[Criterion]:
    criteria = Criterion.objects.filter(batch__series=series_id, batch__ready=True).select_related("batch")
    return criteria.defer(*(f"batch__{name}" for name in _UNREAD_COLUMNS))


def _pick_alike(criterion: Criterion, among: Iterable[Criterion]) -> list[Criterion]:
    """One of each batch, oldest first."""
    line = name_line(criterion)
    alike = sorted((each for each in among if name_line(each) == line), key=lambda each: each.name == criterion.name)
    return sorted({each.batch_id: each for each in alike}.values(), key=lambda each: each.batch.place_in_series)


def _assess(criteria: Sequence[Criterion]) -> list[Assessment]:
    by_id, runs = {each.pk: each for each in criteria}, defaultdict(list)
    evaluations = Run.objects.filter(criterion__in=by_id, purpose=Run.Purpose.EVALUATION).prefetch_related("judge")
    for run in annotate_failures(evaluations.only(*_RUN_COLUMNS)):
        run.criterion = by_id[run.criterion_id]
        runs[run.criterion_id].append(run)
    return assess_stored([Scope(each.batch, each, choose_run(runs[each.pk])) for each in criteria], outline=True)


def _line_up(criterion: Criterion, assessments: Sequence[Assessment], model: str) -> Timeline:
    """Where the newest result is a figure for each model, follow its best model unless another is named."""
    newest = next((each.report for each in reversed(assessments) if each.report.judged), None)
    model = model or (newest.models[0].model if newest and not newest.leads_with_whole else "")
    points: list[Point] = []
    last: dict[Break, object] = {}
    days = 7 if criterion.batch.series and criterion.batch.series.every == Series.Every.WEEK else 1
    for number, found in enumerate(assessments):
        place = found.batch.starts_on.toordinal() // days if found.batch.starts_on else number
        basis, figure, judged = _read_figures(found, model)
        now = _read_conditions(found, model) if figure else last
        points.append(Point(found, place, basis, figure, judged, [name for name in last if last[name] != now[name]]))
        last = now
    return Timeline(criterion, model, points)


def _read_figures(found: Assessment, model: str) -> tuple[Basis, Estimate | None, Estimate | None]:
    report, borrowed = found.report, None
    if own := next((each for each in report.models if each.model == model), None):
        corrected, judged = own.corrected, own.judged
    elif model == found.batch.subject if model else report.leads_with_whole:
        corrected, judged, borrowed = report.rates.corrected, report.rates.judged, borrowed_rate(report)
    else:
        corrected = judged = None
    if judged and found.criterion.spec.exact_match:
        return Basis.EXACT, judged, None
    ranked = [(Basis.BORROWED, borrowed), (Basis.CORRECTED, corrected), (Basis.JUDGED, judged)]
    return next(((basis, figure, judged) for basis, figure in ranked if figure), (Basis.NONE, None, None))


def _read_conditions(found: Assessment, model: str) -> dict[Break, object]:
    run, criterion, batch = found.run, found.criterion, found.batch
    competes = criterion.spec.has_sides or criterion.spec.ranks
    return {
        Break.JUDGE: run and (run.judge_id, run.second_judge_id, run.strategy),
        Break.WORDING: (criterion.question, criterion.guidelines, criterion.levels),
        Break.OPPONENT: competes and set(batch.model_names) - {model or batch.subject},
    }
