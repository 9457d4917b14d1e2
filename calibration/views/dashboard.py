"""The dashboard."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from calibration.goals.sentences import describe_goal
from calibration.results.headline import write_headline
from calibration.results.notes import describe_coverage
from calibration.results.overview import filter_criteria, list_standings, read_stored_results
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
    results = read_stored_results(list(page))
    rows = [
        {
            "standing": standing,
            "assessment": found,
            "needs_attention": bool(standing.reasons) and not archived,
            "names_criterion": found.criterion.name != DEFAULT_CRITERION,
            "headline": write_headline(found),
            "coverage": describe_coverage(found.run, found.report) if found.run else "",
            "goal": describe_goal(goal) if (goal := standing.goal) and goal.result in ("pass", "reached") else "",
        }
        for standing, found in zip(page, results, strict=True)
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
