"""A batch beside a baseline, and what an admin does from there."""

from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from calibration.display.charts import fit_estimates
from calibration.versions import comparison_goals, drop_rules, wording
from calibration.versions.json_summary import summarise_drop_goal
from calibration.versions.measuring import Measurement, measure_difference
from calibration.views.changed_items import describe_changes
from calibration.views.comparison_actions import acting_on, list_offline_routes, read_form
from calibration.views.version_forms import DropForm, SidesForm
from judging.access import may_view
from judging.answers.texts import first_question
from judging.batches.scope import read_scope
from judging.errors import InputError, errors_on
from judging.models import ItemText
from reviews.versions import prompt_draws
from reviews.versions.blind_queue import may_label, read_backlog
from reviews.versions.sides import Sides
from reviews.views.forms import DrawForm
from reviews.views.queues import account_of

_CHANGES_A_PAGE = 10
_UNMATCHED_A_PAGE = 50


@may_view
def versions(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "versions")
    form = SidesForm(scope.criterion, request.GET)
    context: dict[str, Any] = {"scope": scope, "form": form, "spec": scope.criterion.spec}
    if form.is_valid() and form.sides:
        with errors_on(form):
            # The run in the address is the one that the batch's other tabs show.
            found = measure_difference(form.sides, scope.run.judge.name if scope.run else None)
            context |= _describe(request, found) | _list_items(request, found)
    return render(request, "calibration/versions/page.html", context)


def _describe(request: HttpRequest, found: Measurement) -> dict[str, Any]:
    spec, comparison, goal = found.spec, found.comparison, summarise_drop_goal(found)
    shown = [found.overall, *found.categories.values()]
    estimates = [[each.difference, each.judge_difference] for each in shown]
    max_drop = goal.max_drop if goal else drop_rules.suggest_drop(spec)
    is_open = comparison and may_label(account_of(request), comparison) and read_backlog(comparison).is_open
    return {
        "found": found,
        "query": _spell_query(found.sides),
        "headline": wording.write_answer(found),
        "counts": wording.write_counts(found),
        "remarks": wording.write_remarks(found),
        "scale": fit_estimates(estimates[0], 0.05 * spec.length, 0),
        "wide_scale": fit_estimates([each for pair in estimates for each in pair], 0.05 * spec.length, 0),
        "categories": list(found.categories.items()),
        "unjudged": next((each for each, run in zip(found.sides.criteria, found.runs, strict=True) if not run), None),
        "goal": goal,
        "is_open": is_open,
        "drop_form": DropForm(initial={"points": f"{max_drop * spec.points:g}"}),
        "draw_form": DrawForm(None),
        "draws": prompt_draws.list_prompt_draws(comparison),
    }


def _list_items(request: HttpRequest, found: Measurement) -> dict[str, Any]:
    sides, matching = found.sides, found.matching
    unmatched = [*((sides.new, row) for row in matching.only_new), *((sides.old, row) for row in matching.only_old)]
    lists: dict[str, tuple[str, list[Any]]] = {
        "worse": (_("Worse"), found.worse),
        "better": (_("Better"), found.better),
        "changed": (_("All changed"), found.changes),
        "unmatched": (_("No match"), unmatched),
    }
    if (category := request.GET.get("category")) is not None:
        for name, (title, rows) in lists.items():
            kept = [each for each in rows if (each[1] if name == "unmatched" else each.match.new).category == category]
            lists[name] = title, kept
    chosen = request.GET.get("list", "")
    chosen = chosen if chosen in lists else next((name for name in lists if lists[name][1]), "worse")
    size = _UNMATCHED_A_PAGE if chosen == "unmatched" else _CHANGES_A_PAGE
    page = Paginator(lists[chosen][1], size).get_page(request.GET.get("page"))
    context = {
        "lists": [(name, title, len(rows)) for name, (title, rows) in lists.items()],
        "chosen": chosen,
        "category": category,
        "page": page,
    }
    if chosen != "unmatched":
        return context | {"changes": describe_changes(found, list(page))}
    texts = ItemText.objects.in_bulk([row.pk for _side, row in page])
    return context | {"unmatched": [(side, row, first_question(texts[row.pk].prompt)) for side, row in page]}


def _spell_query(sides: Sides) -> str:
    """The models are spelled out, since within one batch the subject has to be named too."""
    is_named = sides.new.model or sides.old.model
    models = {"model": sides.new.subject, "baseline_model": sides.old.subject} if is_named else {}
    return urlencode({"criterion": sides.new.criterion.pk, "baseline": sides.old.batch.pk} | models)


def _read_sides(request: HttpRequest, batch_id: int) -> tuple[Sides | None, str]:
    form = SidesForm(read_scope(request, batch_id, "versions").criterion, request.GET)
    sides = form.sides if form.is_valid() else None
    return sides, f"{reverse('versions', args=[batch_id])}?{_spell_query(sides) if sides else request.GET.urlencode()}"


_on_sides = acting_on(_read_sides)
offline_routes = list_offline_routes("versions", _on_sides)


@require_POST
@_on_sides
def change_goal(request: HttpRequest, sides: Sides) -> str:
    spec = sides.new.criterion.spec
    if "remove" in request.POST:
        comparison_goals.remove_comparison_goal(sides)
    elif (points := read_form(DropForm(request.POST))["points"]) < (most := spec.length * spec.points):
        comparison_goals.set_drop_goal(sides, round(points / spec.points, 9))
    else:
        raise InputError(_("The drop must be under %(most)s.") % {"most": spec.write_points(most / spec.points)})
    return ""
