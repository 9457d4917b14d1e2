"""Ratings and the win matrix of three or more models."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from calibration.display.charts import fit_estimates
from calibration.reports.figures.leaderboards import Board
from calibration.results.assessment import assess
from calibration.results.notes import write_caveats
from calibration.stats.estimates import Estimate
from judging.access import may_view
from judging.batches.scope import read_scope

_COLUMNS_A_PAGE = 50


@may_view
def leaderboard(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "leaderboard")
    found = assess(scope.criterion, scope.run)
    views = {
        "corrected": _("By people's standard"),
        "judged": _("As the judge sees it"),
        "controlled": _("The judge, at equal length and style"),
    }
    boards = found.report.leaderboards
    view = request.GET.get("view", "")
    if view not in views:
        view = "corrected" if boards and boards.corrected else "judged"
    context = {
        "scope": scope,
        "assessment": found,
        "views": views,
        "view": view,
        "caveats": write_caveats(found),
    }
    if board := getattr(boards, view, None):
        context |= _lay_out(board, request.GET.get("page"))
    return render(request, "calibration/leaderboard.html", context)


def _lay_out(board: Board, number: str | None) -> dict[str, Any]:
    models = [standing.model for standing in board.standings]
    page = Paginator(models, _COLUMNS_A_PAGE).get_page(number)
    rates = {model: [board.matchups.get(model, {}).get(other) for other in page] for model in models}
    return {
        "standings": board.standings,
        "grouped": len({standing.group for standing in board.standings}) > 1,
        "scale": fit_estimates((standing.rating for standing in board.standings), 10),
        "page": page,
        "matrix": [(model, [(rate, _lean(rate)) for rate in row]) for model, row in rates.items()],
    }


def _lean(rate: Estimate | None) -> str:
    if rate and rate.low > 0.5:
        return "ahead"
    return "behind" if rate and rate.high < 0.5 else ""
