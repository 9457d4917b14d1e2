"""A suggestion as sentences and figures, for the page, the command and the API."""

import shlex
from dataclasses import dataclass

from django.utils.translation import gettext as _

from calibration.models import Proposal, Suggestion
from calibration.suggestions.standing import Standing
from calibration.suggestions.writer_requests import SYSTEM
from judging.models import Judge, Run
from judging.runs.progress import read_progress
from judging.stored_messages import translate_stored
from reviews.models import Label

State = Suggestion.State


@dataclass(frozen=True)
class RoundSummary:
    number: int
    text: str  # how it went
    agreement: float | None  # None unless it was tried in full
    mended: int | None
    broken: int | None
    run_id: int | None  # of its trial
    prompt: str
    request: str
    reply: str


@dataclass(frozen=True)
class SuggestionSummary:
    id: int
    batch_id: int
    criterion: str
    judge: str
    writer: str | None
    name: str
    state: Suggestion.State
    status: str  # what it is doing, or why it ended
    result: str
    caveats: list[str]
    next_steps: list[str]  # commands
    calls: int
    calls_made: int
    spending_cap: float | None
    spent: float
    labels: int  # that were not held out
    labels_tried: int
    agreement_before: float
    agreement: float | None  # of the best proposal
    best_round: int | None
    improved: bool  # on those labels, which is no evidence
    draft_id: int | None  # the draft's newest version
    rounds: list[RoundSummary]


def summarise_suggestion(standing: Standing) -> SuggestionSummary:
    suggestion, best = standing.suggestion, standing.best
    base, newest = suggestion.base, standing.find_newest() if standing.trials else None
    return SuggestionSummary(
        id=suggestion.pk,
        batch_id=base.criterion.batch_id,
        criterion=base.criterion.name,
        judge=base.judge.name,
        writer=suggestion.writer.name if suggestion.writer else None,
        name=standing.name,
        state=State(suggestion.state),
        status=describe_status(standing),
        result=_describe_result(standing, newest),
        caveats=_list_caveats(standing),
        next_steps=_list_next_steps(standing) if best and not suggestion.is_running else [],
        calls=suggestion.calls,
        calls_made=standing.calls_made,
        spending_cap=suggestion.spending_cap,
        spent=standing.spent,
        labels=standing.labels,
        labels_tried=len(suggestion.cases),
        agreement_before=standing.agreement_before,
        agreement=best.agreement if best else None,
        best_round=best.number if best else None,
        improved=standing.winner is not None,
        draft_id=newest.pk if newest else None,
        rounds=[_summarise_round(standing, proposal) for proposal in standing.proposals],
    )


def write_share(share: float | None) -> str:
    return f"{100 * (share or 0):.1f}".removesuffix(".0") + "%"


def _summarise_round(standing: Standing, each: Proposal) -> RoundSummary:
    figures = (each.agreement, each.mended, each.broken, each.trial_id)
    texts = (each.prompt, f"{SYSTEM}\n\n{each.request}", each.reply)
    return RoundSummary(each.number, describe_round(standing, each), *figures, *texts)


def describe_round(standing: Standing, proposal: Proposal) -> str:
    if proposal.agreement is not None:
        figures = {"share": write_share(proposal.agreement), "mended": proposal.mended, "broken": proposal.broken}
        return _("Agreement %(share)s: %(mended)s mended, %(broken)s broken.") % figures
    if proposal.answered and not proposal.awaits_score:
        return translate_stored(proposal.problem or proposal.fault)
    if standing.suggestion.is_running and proposal == standing.last:
        return _("Under way.")
    return _("Not tried in full.") if proposal.answered else _("The writer's call ended without a reply.")


def describe_status(standing: Standing) -> str:
    suggestion, last = standing.suggestion, standing.last
    if not suggestion.is_running:
        endings: dict[str, str] = {
            State.AGREED: _("It ended because no disagreement is left among the labels that it tried."),
            State.STUCK: _("It ended because three replies in a row had nothing new to try."),
            State.SPENT: _("It ended because the calls that are left cannot pay for another round."),
            State.CAPPED: _("It ended at the spending cap."),
            State.STOPPED: _("It was stopped on request."),
        }
        return endings.get(suggestion.state) or translate_stored(suggestion.error)
    if last and last.trial and last.trial.state == Run.State.RUNNING:
        progress = read_progress(last.trial)
        figures = {"round": last.number, "done": progress.concluded, "total": progress.total}
        doing = _("Round %(round)s: trying the proposal, %(done)s of %(total)s items.") % figures
        return " ".join([doing, *(progress.waiting_for if progress.is_held_up else [])])
    if last and not last.answered:
        doing = _("Round %(round)s: waiting for the writer.") % {"round": last.number}
        return f"{doing} {translate_stored(last.fault)}".strip()
    return _("Waiting for the next step.")


def _describe_result(standing: Standing, newest: Judge | None) -> str:
    suggestion, best = standing.suggestion, standing.best
    words = {"old": suggestion.base.judge, "new": newest, "before": write_share(standing.agreement_before)}
    if best is None:
        if suggestion.is_running:
            return ""
        if newest:
            return _("No proposal was tried in full. The prompt of “%(new)s” is untested.") % words
        return _("No proposal was tried, and no judge was made.")
    words |= {"after": write_share(best.agreement), "round": str(best.number)}
    if standing.winner:
        result = _("The best proposal agrees with %(after)s of the open labels, and “%(old)s” with %(before)s.")
    else:
        result = _(
            "No proposal beat “%(old)s”, which agrees with %(before)s of the open labels. The best reached %(after)s."
        )
    if newest and not suggestion.is_running and newest.parameters.get("prompt") == best.prompt:
        result += " " + _("“%(new)s” has that prompt, from round %(round)s.")
    return result % words


def _list_caveats(standing: Standing) -> list[str]:
    caveats = [
        _(
            "These scores are no evidence: the proposals were written from the open labels (those that are not held "
            "out) and chosen on them. Only other labels can show that a prompt is better."
        )
    ]
    if len(standing.cases) < standing.labels:
        part = _(
            "To fit the budget, proposals are tried on %(part)s of the %(labels)s open labels, weighted to stand "
            "for all of them."
        )
        caveats.append(part % {"part": len(standing.cases), "labels": standing.labels})
    if Label.objects.filter(entry__in=[case.entry_id for case in standing.cases], standing=True, simulated=True):
        caveats.append(_("Some of these labels are simulated."))
    return caveats


def _list_next_steps(standing: Standing) -> list[str]:
    base = standing.suggestion.base
    criterion = base.criterion
    scope = [criterion.batch.name, *["--criterion", criterion.name] * (criterion.batch.criteria.count() > 1)]
    new, old = ["--judge", standing.name], ["--baseline-judge", base.judge.name]
    steps = (["judge", *scope, *new], ["draw", *scope, *new, *old, "--count", "50"], ["compare", *scope, *new, *old])
    return [shlex.join(["evalsite", *step]) for step in steps]
