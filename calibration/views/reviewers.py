"""The page about a batch's reviewers."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from calibration.analysis.reviewers import assess_team
from judging.access import may_view
from judging.batches.scope import read_scope


@may_view
def reviewers(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "labelling")
    return render(
        request, "calibration/reviewers.html", {"scope": scope, "team": assess_team(scope.criterion, scope.run)}
    )
