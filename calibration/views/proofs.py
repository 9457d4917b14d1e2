"""Whether one judge is better than another, and what an admin does from there."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from calibration.display.charts import fit_estimates
from calibration.proofs import explanations
from calibration.proofs.adoption import adopt_winner, explain_same_judge
from calibration.proofs.gains import measure_gain
from calibration.versions.comparison_goals import remove_comparison_goal, set_proof_goal
from calibration.views.comparison_actions import acting_on, list_offline_routes
from judging.access import may_view
from judging.batches.scope import Scope, read_scope
from judging.models import Provider
from judging.runs.cost_forecast import write_cost
from reviews.versions.blind_queue import may_label, read_backlog
from reviews.versions.prompt_draws import list_prompt_draws
from reviews.versions.rivals import Rivals, explain_own_baseline
from reviews.views.forms import DrawForm
from reviews.views.queues import account_of


def spell_query(rivals: Rivals) -> str:
    return f"{Scope(rivals.criterion.batch, rivals.criterion, rivals.new).query}&baseline={rivals.old.pk}"


def _choose_rivals(request: HttpRequest, scope: Scope) -> Rivals | None:
    """The baseline's default is the newest run of a draft's base, or else the newest other run."""
    if not (new := scope.run):
        return None
    others, named = [run for run in scope.runs if run != new], request.GET.get("baseline")
    if named == str(new.pk):
        messages.error(request, explain_own_baseline())
    elif named and not (others := [run for run in others if str(run.pk) == named]):
        raise Http404
    base = new.judge.based_on and new.judge.based_on.name
    return Rivals(new, min(others, key=lambda run: run.judge.name != base)) if others else None


@may_view
def show_proof(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "workbench")
    rivals = _choose_rivals(request, scope)
    # Two runs have one proof, whichever of them the link started from.
    if rivals and not rivals.find_comparison() and (turned := Rivals(rivals.old, rivals.new)).find_comparison():
        rivals = turned
    return render(request, "calibration/proof.html", {"scope": scope} | (_describe(request, rivals) if rivals else {}))


def _describe(request: HttpRequest, rivals: Rivals) -> dict[str, Any]:
    proof, draw_form = measure_gain(rivals), DrawForm(None)
    summary, comparison = explanations.summarise_proof(proof), proof.comparison
    draw_form.fields["count"].label = _("Items")
    costs = (summary.cost, summary.baseline_cost)
    return {
        "rivals": rivals,
        "proof": proof,
        "summary": summary,
        "query": spell_query(rivals),
        "counts": explanations.write_counts(summary),
        "saving": explanations.write_saving(proof),
        "scale": fit_estimates([summary.difference], 0.05, 0),
        "costs": [
            (run, cost, cost.cost_per_thousand and write_cost(cost.cost_per_thousand))
            for run, cost in zip((rivals.new, rivals.old), costs, strict=True)
        ],
        "working": [run for run in (rivals.new, rivals.old) if run.state in (run.State.RUNNING, run.State.PAUSED)],
        "is_open": comparison and may_label(account_of(request), comparison) and read_backlog(comparison).is_open,
        "can_adopt": proof.winner and proof.winner.judge.provider != Provider.RECORDED,
        "same_judge": explain_same_judge() if rivals.new.judge == rivals.old.judge else "",
        "draw_form": draw_form,
        "draws": list_prompt_draws(comparison),
    }


def _read_rivals(request: HttpRequest, batch_id: int) -> tuple[Rivals | None, str]:
    scope = read_scope(request, batch_id, "workbench")
    rivals = _choose_rivals(request, scope)
    if rivals and request.GET.get("baseline") != str(rivals.old.pk):  # An action takes no default.
        return None, scope.url("proof")
    return rivals, scope.url("proof") + (f"&baseline={rivals.old.pk}" if rivals else "")


_on_rivals = acting_on(_read_rivals)
offline_routes = list_offline_routes("proof", _on_rivals)


@require_POST
@_on_rivals
def change_goal(request: HttpRequest, rivals: Rivals) -> str:
    (remove_comparison_goal if "remove" in request.POST else set_proof_goal)(rivals)
    return ""


@require_POST
@_on_rivals
def adopt(request: HttpRequest, rivals: Rivals) -> str:
    series = adopt_winner(measure_gain(rivals))
    messages.success(
        request, _("The judge of “%(series)s” is now %(judge)s.") % {"series": series, "judge": series.judge}
    )
    return ""
