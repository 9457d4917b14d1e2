"""The dashboard."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from calibration.goals.sentences import describe_goal
from calibration.results.assessment import assess_stored
from calibration.results.headline import write_headline
from calibration.results.notes import describe_coverage
from calibration.results.overview import filter_criteria, list_standings
from calibration.results.series_summary import describe_trend
from calibration.results.timelines import read_trends
from calibration.views.series_charts import draw_timeline
from judging.access import VIEW
from judging.answers.texts import clean_text
from judging.models.batches import DEFAULT_CRITERION

_ROWS_A_PAGE = 20


def dashboard(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perm(VIEW):
        return redirect("queues")
    search, archived = clean_text(request.GET.get("q", ""))[:200].strip(), bool(request.GET.get("archived"))
    standings = list_standings(search, archived)
    page = Paginator(standings, _ROWS_A_PAGE).get_page(request.GET.get("page"))
    results = assess_stored([standing.scope for standing in page])
    trends = read_trends([standing.scope.criterion for standing in page])
    rows = [
        {
            "standing": standing,
            "assessment": found,
            "needs_attention": bool(standing.reasons) and not archived,
            "names_criterion": found.criterion.name != DEFAULT_CRITERION,
            "headline": write_headline(found),
            "coverage": describe_coverage(found.run, found.report) if found.run else "",
            "goal": describe_goal(goal) if (goal := standing.goal) and goal.result in ("pass", "reached") else "",
            "trend": trend and len(trend.points) > 1 and draw_timeline(trend),
            "before": describe_trend(trend) if trend else "",
        }
        for standing, found, trend in zip(page, results, trends, strict=True)
    ]
    context = {
        "page": page,
        "rows": rows,
        "search": search,
        "archived": archived,
        "needing": sum(bool(standing.reasons) for standing in standings),
        "archived_count": filter_criteria(archived=True).values("batch").distinct().count(),
        "is_behind": not all(found.current for found in results),
    }
    return render(request, "calibration/dashboard.html", context)
