"""A series in sentences, and as programs get it. Keys may be added here, but never renamed or removed."""

from dataclasses import dataclass
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from calibration.display.formatting import write_estimate
from calibration.results.headline import is_held_back, write_headline
from calibration.results.summary import ScaleSummary, name_figures, summarise_scale
from calibration.results.timelines import Basis, Break, Point, Timeline, choose_criterion, list_criteria, read_timeline
from calibration.stats.estimates import Estimate
from judging.models import Series
from judging.series.editing import list_series


@dataclass(frozen=True)
class SeriesSummary:
    id: int
    name: str
    every: str | None  # day or week, for a stream
    judge: str | None  # None: the last batch's
    spending_cap: float | None  # a stream's, for each period
    labels: int | None  # likewise
    batches: int
    archived: bool


@dataclass(frozen=True)
class PointSummary:
    batch_id: int
    batch: str
    date: str  # a period's first day, or the day of the upload
    archived: bool
    items: int
    judged: int
    labels: int
    judge: str | None
    judge_version: int | None
    basis: str
    corrected_rate: Estimate | None
    borrowed_rate: Estimate | None
    judge_rate: Estimate | None
    corrected_mean: Estimate | None
    judge_mean: Estimate | None
    simulated: bool
    partial: bool
    breaks: list[str]


@dataclass(frozen=True)
class TimelineSummary(SeriesSummary):
    headline: str
    criteria: list[str]
    criterion: str | None
    scale: ScaleSummary | None
    models: list[str]
    model: str | None
    points: list[PointSummary]


def summarise_series(counted: Any) -> SeriesSummary:
    """Of a row of `list_series`."""
    return SeriesSummary(
        id=counted.pk,
        name=counted.name,
        every=counted.every or None,
        judge=counted.judge and counted.judge.name,
        spending_cap=counted.spending_cap,
        labels=counted.labels if counted.every else None,
        batches=counted.batch_count,
        archived=bool(counted.batch_count) and not counted.current_count,
    )


def read_named_timeline(series: Series, criterion: str | None, model: str) -> Timeline | None:
    """With current figures, as commands and the API always give them. None until the series has a batch."""
    found = choose_criterion(list_criteria(series), criterion)
    return read_timeline(found, model, wait=True) if found else None


def summarise_timeline(series: Series, timeline: Timeline | None) -> TimelineSummary:
    answer, *more = write_answer(timeline)
    return TimelineSummary(
        **vars(summarise_series(list_series().get(pk=series.pk))),
        headline=" ".join([_add_doubts(answer, timeline.leading) if timeline else answer, *more]),
        criteria=[each.name for each in list_criteria(series)],
        criterion=timeline.criterion.name if timeline else None,
        scale=summarise_scale(timeline.criterion.spec) if timeline else None,
        models=timeline.models if timeline else [],
        model=(timeline.model or None) if timeline else None,
        points=list(map(summarise_point, timeline.points)) if timeline else [],
    )


def summarise_point(point: Point) -> PointSummary:
    found, batch, run = point.assessment, point.batch, point.assessment.run
    corrected = point.figure if point.basis == Basis.CORRECTED else None
    judged = point.figure if point.basis == Basis.EXACT else point.judged
    return PointSummary(
        batch_id=batch.pk,
        batch=batch.name,
        date=str(batch.starts_on or timezone.localdate(batch.created_at)),
        archived=batch.archived,
        items=batch.item_count,
        judged=found.report.judged,
        labels=found.report.labels.total,
        judge=run.judge.name if run else None,
        judge_version=run.judge.version if run else None,
        basis=point.basis.value,
        borrowed_rate=point.figure if point.basis == Basis.BORROWED else None,
        **name_figures(found.criterion.spec, corrected=corrected, judge=judged),
        simulated=point.simulated,
        partial=point.partial,
        breaks=[each.value for each in point.breaks],
    )


def write_answer(timeline: Timeline | None) -> list[str]:
    """The newest figure, and then what goes with it. Two intervals side by side are no test, so it claims no change."""
    if timeline is None:
        return [_("The series has no batches yet.")]
    newest = timeline.leading
    if timeline.model and newest.figure:
        said = _("%(model)s has %(figure)s.") % {"model": timeline.model, "figure": describe_figure(newest)}
    else:
        said = write_headline(newest.assessment)
    # Where no model is named, the headline calls its subject by the batch's name.
    named = _("%(batch)s: %(sentence)s") % {"batch": newest.batch.name, "sentence": said}
    sentences = [said if newest.batch.name in said and not (timeline.model or newest.batch.subject) else named]
    sentences += _describe_before([point for point in timeline.points if point.place < newest.place], timeline.model)
    if (last := timeline.current_points[-1]) is not newest:
        sentences.append(_("The newest batch, %(batch)s, has no figure here yet.") % {"batch": last.batch.name})
    return sentences


def describe_trend(trend: Timeline) -> str:
    """The last figure before the newest batch's, if there is one."""
    return "".join(_describe_before(trend.points[:-1], trend.model))


def _describe_before(earlier: list[Point], model: str) -> list[str]:
    if model:
        text = _("Before it, in %(batch)s, %(model)s had %(figure)s.")
    else:
        text = _("Before it, %(batch)s had %(figure)s.")
    last = [point for point in earlier if point.figure][-1:]
    return [
        text % {"batch": point.batch.name, "model": model, "figure": _add_doubts(describe_figure(point), point)}
        for point in last
    ]


def _add_doubts(said: str, point: Point) -> str:
    words = {"figure": said, "doubts": _(", ").join(list_doubts(point))}
    return _("%(figure)s (%(doubts)s)") % words if words["doubts"] else words["figure"]


def describe_figure(point: Point) -> str:
    """Such as "58% (53 to 63) by people's standard"."""
    if point.figure is None:
        return explain_no_figure(point)
    words = {
        Basis.CORRECTED: _("%(figure)s by people's standard"),
        Basis.BORROWED: _("%(figure)s by a borrowed calibration"),
        Basis.JUDGED: _("%(figure)s by the judge alone"),
        Basis.EXACT: "%(figure)s",
    }
    return words[point.basis] % {"figure": write_estimate(point.figure, point.assessment.criterion.spec.style)}


def explain_no_figure(point: Point) -> str:
    report = point.assessment.report
    if is_held_back(point.assessment):
        return _("no random sample yet")
    if not report.judged:
        return _("being worked out") if point.outdated else _("not judged")
    return _("other models") if report.has_verdicts else _("no verdict")


def list_doubts(point: Point) -> list[str]:
    """What keeps its figure from standing for the whole of the real batch as it is now."""
    partial = _("still open") if point.batch.is_open_period else _("partial")
    doubts = {_("simulated"): point.simulated, partial: point.partial, _("out of date"): point.outdated}
    return [word for word, holds in doubts.items() if holds and point.figure]


def name_break(cause: Break) -> str:
    return {
        Break.JUDGE: _("judge changed"),
        Break.WORDING: _("wording changed"),
        Break.OPPONENT: _("opponent changed"),
    }[cause]
