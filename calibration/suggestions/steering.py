"""Starting, resuming and ending a suggestion. Asking twice does no harm."""

from contextlib import suppress

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from calibration.models import Proposal, Suggestion
from calibration.suggestions.budgets import DEFAULT_CALLS, MAX_CALLS, plan_trials
from calibration.suggestions.standing import Standing, visible_suggestions
from calibration.workbench.drafts import check_base, suggest_name
from judging.errors import InputError, NotFoundError
from judging.judges.forms import NameForm
from judging.judges.providers.api_formats import API_FORMATS
from judging.judges.spending_caps import check_cap
from judging.judges.versions import restore_version
from judging.models import Judge, Run
from judging.runs.control import pause_run, resume_run, set_cap
from judging.runs.engine.states import lock_run
from judging.runs.engine.wakeups import wake_workers
from judging.signals import log_change

State = Suggestion.State


def start_suggestion(
    base: Run, writer: Judge, name: str, calls: int | None = None, spending_cap: float | None = None
) -> tuple[Suggestion, bool]:
    """Start one and say so, unless the run has one of that name. That one is resumed, under the given limits."""
    check_base(base)
    if writer.provider not in API_FORMATS:
        cause = _("“%(name)s” calls no model, so it cannot write. Choose a judge that has a server.")
        raise InputError(cause % {"name": writer.name})
    if calls is not None and not 1 <= calls <= MAX_CALLS:
        raise InputError(_("The budget must be from 1 to %(most)s calls.") % {"most": f"{MAX_CALLS:,}"})
    check_cap(spending_cap, [writer, *base.judges])
    form = NameForm({"name": name})
    if not form.is_valid():
        raise InputError(_("Give the new judge a name of up to 200 characters, on one line."))
    name = form.cleaned_data["name"]

    if not (suggestion := base.suggestions.filter(name=name).first()):
        _check_name(base, name)
        plan = plan_trials(base, calls or DEFAULT_CALLS)
        fields = {
            "writer": writer,
            "calls": calls or DEFAULT_CALLS,
            "spending_cap": spending_cap,
            "cases": [[c.item_id, c.entry_id, c.gold, c.outcome, weight] for c, weight in plan.weights.items()],
            "trial_calls": plan.trial_calls,
        }
        suggestion, started = Suggestion.objects.get_or_create(base=base, name=name, defaults=fields)
        if started:
            log_change(gettext_noop("Started a suggestion"), suggestion)
            wake_suggestions([suggestion.pk])
            return suggestion, True
    return _resume(suggestion.pk, writer, calls, spending_cap), False


def _check_name(base: Run, name: str) -> None:
    if Judge.objects.filter(name=name).exists() or name in _list_promised():
        cause = _("The name “%(name)s” is taken. A suggestion needs a new one, such as “%(free)s”.")
        raise InputError(cause % {"name": name, "free": suggest_free_name(base.judge)})


def _list_promised() -> list[str]:
    return list(visible_suggestions().filter(state=State.RUNNING).values_list("name", flat=True))


def suggest_free_name(base: Judge) -> str:
    """A suggestion's draft does not exist until its first proposal does."""
    name, promised = suggest_name(base), _list_promised()
    while name in promised:
        name = suggest_name(Judge(name=name))
    return name


@transaction.atomic
def _resume(suggestion_id: int, writer: Judge, calls: int | None, spending_cap: float | None) -> Suggestion:
    standing = lock_suggestion(suggestion_id)
    suggestion = standing.suggestion
    if calls is not None and calls < suggestion.calls:
        cause = _("The suggestion “%(name)s” has a budget of %(calls)s calls, which can only be raised.")
        raise InputError(cause % {"name": suggestion.name, "calls": suggestion.calls})
    before = (suggestion.writer, suggestion.calls, suggestion.spending_cap)
    suggestion.writer, suggestion.calls = writer, calls or suggestion.calls
    suggestion.spending_cap = spending_cap or suggestion.spending_cap
    check_cap(suggestion.spending_cap, [writer, *suggestion.base.judges])
    is_changed = before != (suggestion.writer, suggestion.calls, suggestion.spending_cap)
    if not (is_changed or is_cut_short(standing)):
        return suggestion
    suggestion.state, suggestion.error, suggestion.resumed_after = State.RUNNING, "", len(standing.proposals)
    suggestion.save()
    if standing.is_capped:
        end_suggestion(standing, State.CAPPED)
    elif (last := standing.last) and last.awaits_score and (trial := lock_run(last.trial_id or 0)):
        _resume_trial(standing, last, trial)
    log_change(gettext_noop("Resumed a suggestion"), suggestion)
    wake_suggestions([suggestion.pk])
    return suggestion


def is_cut_short(standing: Standing) -> bool:
    """Whether it can go on as it is. A writer that gave nothing to try may have been corrected since."""
    state = standing.suggestion.state
    return state in (State.STOPPED, State.FAILED) or (state == State.STUCK and not standing.best)


def _resume_trial(standing: Standing, proposal: Proposal, trial: Run) -> None:
    if trial.state == Run.State.CANCELLED:
        proposal.problem = gettext_noop("Its trial was cancelled.")
    elif trial.judge.parameters.get("prompt") != proposal.prompt:
        proposal.trial = None  # A version that never gave a reply is edited in place when the best one is restored.
    elif trial.state != Run.State.FINISHED:
        set_cap(trial, share_cap(standing, trial.spent))
        resume_run(trial)
    proposal.save(update_fields=["problem", "trial"])


def share_cap(standing: Standing, spent_in_trial: float = 0) -> float | None:
    """What is left for a trial. One whose judges are free takes no cap."""
    cap = standing.suggestion.spending_cap
    has_prices = any(judge.has_prices for judge in standing.suggestion.base.judges)
    return cap - standing.spent + spent_in_trial if cap and has_prices else None


@transaction.atomic
def stop_suggestion(suggestion: Suggestion) -> None:
    standing = lock_suggestion(suggestion.pk)
    if standing.suggestion.is_running:
        end_suggestion(standing, State.STOPPED)
        log_change(gettext_noop("Stopped a suggestion"), suggestion)
    suggestion.refresh_from_db()


def lock_suggestion(suggestion_id: int) -> Standing:
    Suggestion.objects.select_for_update(no_key=True).filter(pk=suggestion_id).first()
    return read_standing(suggestion_id)


def read_standing(suggestion_id: int) -> Standing:
    if not (suggestion := visible_suggestions().filter(pk=suggestion_id).first()):
        raise NotFoundError(_("The run's batch has been deleted."))
    return Standing(suggestion)


def end_suggestion(standing: Standing, state: str, error: str = "") -> None:
    """Leave the best proposal as the draft's newest version. The caller holds the lock."""
    suggestion, last = standing.suggestion, standing.last
    trial = lock_run(last.trial_id) if last and last.trial_id else None
    if last and trial and trial.state == Run.State.FINISHED and last.awaits_score:
        standing.score(last)
    # Before the pause, which could leave the version on trial open to being edited in place.
    if (best := standing.best) and best.trial and not standing.is_taken_over():
        with suppress(InputError):  # The draft's server was changed by hand. That must not keep it from ending.
            restore_version(best.trial.judge)
    if trial and trial.state == Run.State.RUNNING:
        pause_run(trial)
    suggestion.state, suggestion.error = state, error
    suggestion.save(update_fields=["state", "error"])


def wake_suggestions(ids: list[int]) -> None:
    if ids:
        transaction.on_commit(lambda: wake_workers("calibration.tasks.work_suggestion", map(str, ids), expires=30))


def wake_running(**only: object) -> None:
    wake_suggestions(list(visible_suggestions().filter(state=State.RUNNING, **only).values_list("pk", flat=True)))
