"""A series' page."""

import shlex
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from calibration.results.loose_ends import describe_loose_ends, list_loose_ends
from calibration.results.overview import filter_criteria
from calibration.results.series_advice import choose_series_step, link_upload
from calibration.results.series_summary import explain_no_figure, list_doubts, name_break, write_answer
from calibration.results.timelines import Point, Timeline, list_criteria, name_line, read_timeline
from calibration.views.series_charts import draw_timeline, write_legend
from judging.access import may_view
from judging.answers.texts import clean_text
from judging.batches.scope import Scope
from judging.errors import NotFoundError
from judging.models import Criterion, Series
from judging.series.editing import list_series

_ROWS_A_PAGE = 20
_OPEN_A_PAGE = 5


@may_view
def show_series(request: HttpRequest, series_id: int) -> HttpResponse:
    series = get_object_or_404(list_series(), pk=series_id)
    criteria = list_criteria(series)
    context: dict[str, Any] = {"series": series, "criteria": criteria, "upload_url": link_upload(series)}
    if criteria:
        try:
            timeline = read_timeline(_read_criterion(request, criteria), clean_text(request.GET.get("model", "")))
        except NotFoundError:
            raise Http404 from None
        context |= _describe(request, series, timeline)
    else:
        context["command"] = shlex.join(
            ["evalsite", "upload", "FILE", "--series", series.name, "--every", series.every]
        )
    return render(request, "series/series.html", context)


def _read_criterion(request: HttpRequest, criteria: list[Criterion]) -> Criterion:
    """`?criterion=` may name it on any batch of the series."""
    try:
        pk = int(request.GET.get("criterion") or criteria[0].pk)
    except ValueError:
        raise Http404 from None
    named = get_object_or_404(Criterion, pk=pk, batch__series=criteria[0].batch.series_id, batch__ready=True)
    return next((each for each in criteria if name_line(each) == name_line(named)), named)


def _describe(request: HttpRequest, series: Series, timeline: Timeline) -> dict[str, Any]:
    before: list[Point | None] = [None, *timeline.points]
    page = Paginator(list(zip(timeline.points, before, strict=False))[::-1], _ROWS_A_PAGE).get_page(
        request.GET.get("page")
    )
    newest = timeline.current_points[-1].assessment
    baseline = before[timeline.points.index(timeline.leading)]
    ends = list_loose_ends(filter_criteria(archived=False).filter(batch__series=series))
    open_page = Paginator(ends, _OPEN_A_PAGE).get_page(request.GET.get("open"))
    step, (headline, *more) = choose_series_step(series, timeline), write_answer(timeline)
    return {
        "timeline": timeline,
        "spec": timeline.criterion.spec,
        "headline": headline,
        "more": more,
        "doubts": list_doubts(timeline.leading),
        "comparison": baseline and _link_comparison(timeline.leading, baseline, timeline.model),
        "step": step,
        "newest": Scope(newest.batch, newest.criterion),
        "may_step": step.url and request.user.has_perm(step.permission),
        "ends": open_page,
        "notices": describe_loose_ends(list(open_page)),
        "chart": draw_timeline(timeline),
        "legend": write_legend(timeline),
        "page": page,
        "rows": [_describe_row(point, baseline, timeline.model) for point, baseline in page],
        "is_behind": any(point.outdated for point in timeline.points),
    }


def _describe_row(point: Point, baseline: Point | None, model: str) -> dict[str, Any]:
    return {
        "point": point,
        "missing": "" if point.figure else explain_no_figure(point),
        "doubts": list_doubts(point),
        "breaks": list(map(name_break, point.breaks)),
        "comparison": _link_comparison(point, baseline, model) if baseline else "",
    }


def _link_comparison(point: Point, baseline: Point, model: str) -> str:
    """Periods hold different prompts, so only versions get one."""
    criterion = point.assessment.criterion
    comparable = "versions" not in criterion.spec.hidden_tabs and criterion.asks_the_same(baseline.assessment.criterion)
    if point.batch.is_period or not comparable:
        return ""
    query: dict[str, object] = {"criterion": criterion.pk, "baseline": baseline.batch.pk}
    if model in point.batch.model_names:
        query["model"] = model
    return f"{reverse('versions', args=[point.batch.pk])}?{urlencode(query)}"
