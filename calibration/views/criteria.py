"""A batch's criteria side by side."""

from collections.abc import Callable, Mapping

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from calibration.reports.building import Report
from calibration.reports.figures.rates import Rates
from calibration.reports.model_rates import ModelRate
from calibration.results.assessment import Assessment, assess_criteria
from calibration.results.headline import borrowed_rate, write_headline
from calibration.results.notes import describe_coverage
from judging.access import may_view
from judging.batches.scope import Scope, read_scope
from reviews.queue.status import read_statuses

_Part = Rates | ModelRate


@may_view
def criteria(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id)
    found = assess_criteria(scope.batch)
    statuses = read_statuses([each.criterion for each in found], join=False)
    rows = [
        {
            "assessment": each,
            "scope": Scope(scope.batch, each.criterion, each.run),
            "headline": write_headline(each),
            "coverage": describe_coverage(each.run, each.report) if each.run else "",
            "borrowed": borrowed_rate(each.report),
            "status": status,
        }
        for each, status in zip(found, statuses, strict=True)
    ]
    context = {
        "scope": scope,
        "rows": rows,
        "models": _tabulate(found, lambda report: {each.model: each for each in report.models}),
        "categories": _tabulate(found, lambda report: report.categories),
        "queue": next((row["scope"] for row, status in zip(rows, statuses, strict=True) if status.waiting), None),
        "any_run": any(each.run for each in found),
        "is_changing": any(not each.current or (each.run and each.run.has_work) for each in found),
    }
    return render(request, "calibration/criteria.html", context)


def _tabulate(
    found: list[Assessment], read: Callable[[Report], Mapping[str, _Part]]
) -> list[tuple[str, list[tuple[_Part | None, str]]]]:
    """A row for each name, with its figures and their style under each criterion."""
    columns = [(read(each.report), each.criterion.spec.style) for each in found]
    names = dict.fromkeys(name for parts, _style in columns for name in parts)
    return [(name, [(parts.get(name), style) for parts, style in columns]) for name in names]
