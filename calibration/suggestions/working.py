"""Taking a suggestion's next steps. Each is read from the database and stored there, so any process can go on."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import connection, transaction
from django.utils.translation import gettext as _

from calibration.models import Proposal, Suggestion
from calibration.suggestions.standing import Standing, visible_suggestions
from calibration.suggestions.steering import end_suggestion, lock_suggestion, read_standing, share_cap
from calibration.suggestions.writer_replies import read_proposal
from calibration.suggestions.writer_requests import SAMPLE, SYSTEM, read_current, write_request
from calibration.workbench.cases import list_cases
from calibration.workbench.drafts import save_draft
from calibration.workbench.trials import start_like
from judging.errors import InputError, NotFoundError
from judging.judges.providers import Response, StopRun
from judging.judges.providers.plain_text import prepare_text
from judging.judges.versions import read_instructions
from judging.models import Call, Judge, Run
from judging.runs.control import cancel_run
from judging.runs.engine import work_until_done
from judging.runs.engine.database_sync import OUTAGES, explain
from judging.runs.engine.lane_leases import Lease, LeaseLostError, claim_lane
from judging.runs.engine.states import CAP_REACHED
from judging.stored_messages import name_culprit
from reviews.sampling.examples import record_examples
from reviews.sampling.samples import catch_up

State = Suggestion.State

_BARREN_ROUNDS = 3
_POLL_SECONDS = 0.25
_TOKENS_TO_ADD = 1_500  # for thinking and new rules, beside the instructions as they are


class _NotRunningError(Exception):
    pass


def work_until_ended(suggestion_id: int, on_progress: Callable[[Standing], object]) -> Standing:
    """Do the work in this process whenever no other is."""
    while True:
        advance(suggestion_id, on_progress)
        standing = read_standing(suggestion_id)
        if not standing.suggestion.is_running:
            return standing
        on_progress(standing)
        if standing.trials and standing.trials[-1].has_work:
            work_until_done(standing.trials[-1], lambda _now: on_progress(read_standing(suggestion_id)))
        else:
            time.sleep(_POLL_SECONDS)


def advance(suggestion_id: int, on_progress: Callable[[Standing], object] = lambda _standing: None) -> None:
    """Go on until it ends or waits for a trial, unless another process is doing so."""
    # No judge's name begins with a space, so this lane is the suggestion's own.
    if not (lease := claim_lane(f" suggestion {suggestion_id}")):
        return
    try:
        with suppress(_NotRunningError, NotFoundError, LeaseLostError), _failing_on_error(suggestion_id):
            while _step(suggestion_id, lease, on_progress):
                pass
    finally:
        lease.release()


@contextmanager
def _failing_on_error(suggestion_id: int) -> Iterator[None]:
    """Trying again by itself could pay for the same call again."""
    try:
        yield
    except (*OUTAGES, _NotRunningError, NotFoundError, LeaseLostError):
        raise
    except Exception as error:
        with transaction.atomic():
            if (standing := lock_suggestion(suggestion_id)).suggestion.is_running:
                end_suggestion(standing, State.FAILED, explain(error))


@contextmanager
def _changing(suggestion_id: int, lease: Lease) -> Iterator[Standing]:
    with lease.renewing():
        standing = lock_suggestion(suggestion_id)
        if not standing.suggestion.is_running:
            raise _NotRunningError
        yield standing


def _step(suggestion_id: int, lease: Lease, on_progress: Callable[[Standing], object]) -> bool:
    """Say whether there is more to do now."""
    with _changing(suggestion_id, lease) as standing:
        if standing.is_taken_over():
            cause = _("Someone else has written a prompt for “%(name)s”. Start a suggestion under another name.")
            raise InputError(cause % {"name": standing.name})
        if standing.last and standing.last.awaits_score:
            return _try_proposal(standing, standing.last)
    request = write_request(standing)  # It reads many texts, so it holds no lock.
    with _changing(suggestion_id, lease) as standing:
        if ending := _choose_ending(standing) if request else State.AGREED:
            end_suggestion(standing, ending)
            return False
        if not (writer := standing.suggestion.writer):
            raise InputError(_("The writer has been deleted. Start the suggestion again with another."))
        # The call counts from here on, even if this process is killed during it.
        proposal = standing.suggestion.proposals.create(number=len(standing.proposals) + 1, request=request)
    on_progress(read_standing(suggestion_id))
    _ask_writer(standing, writer, proposal, lease)
    return True


def _choose_ending(standing: Standing) -> str:
    suggestion = standing.suggestion
    answered = [each for each in standing.proposals[suggestion.resumed_after :] if each.answered]
    barren = len(answered) - max((at for at, each in enumerate(answered, 1) if each.prompt), default=0)
    if barren >= _BARREN_ROUNDS:
        return State.STUCK
    if standing.is_capped:
        return State.CAPPED
    return State.SPENT if standing.calls_made + 1 + suggestion.trial_calls > suggestion.calls else ""


def _ask_writer(standing: Standing, writer: Judge, proposal: Proposal, lease: Lease) -> None:
    from judging.runs.engine.lone_calls import LoneCall  # It loads aiohttp, which most commands never need.

    room = len(read_current(standing).encode()) // 3 + _TOKENS_TO_ADD
    call = LoneCall(writer, prepare_text(writer, SYSTEM, proposal.request, room), lease)
    row = Proposal.objects.filter(pk=proposal.pk)

    def is_wanted() -> bool:
        try:
            with lease.renewing():
                row.update(fault=call.fault, spent=call.spent)
                return visible_suggestions().filter(pk=proposal.suggestion_id, state=State.RUNNING).exists()
        except OUTAGES:  # The database may be back before the reply is.
            connection.close()
            return True

    response = None
    try:
        response = call.make(is_wanted)
    except StopRun as stop:
        raise StopRun(name_culprit(writer, str(stop))) from None
    finally:
        with lease.renewing():
            row.update(spent=call.spent, **(_read_response(standing, response) if response else {"fault": call.fault}))


def _read_response(standing: Standing, response: Response) -> dict[str, object]:
    base = standing.suggestion.base
    fields: dict[str, object] = {"answered": True, "reply": response.text, "fault": response.error}
    if response.error:
        return fields
    spec, tried = base.criterion.spec, [each.prompt for each in standing.proposals]
    known = [SAMPLE, read_instructions(base.judge, spec), *tried]
    try:
        return fields | {"prompt": read_proposal(response.text, spec, known)}
    except InputError as error:
        return fields | {"problem": str(error)}


def _try_proposal(standing: Standing, proposal: Proposal) -> bool:
    trial = proposal.trial
    if trial is None and standing.is_capped:
        end_suggestion(standing, State.CAPPED)
    elif trial is None:
        _start_trial(standing, proposal)
    elif trial.state == Run.State.RUNNING:
        return False
    elif trial.state == Run.State.FINISHED:
        standing.score(proposal)
    elif trial.pause_reason == CAP_REACHED:
        end_suggestion(standing, State.CAPPED)
    elif not trial.pause_reason:  # Someone has paused or cancelled it.
        end_suggestion(standing, State.STOPPED)
    elif not trial.faults and trial.calls.filter(state=Call.State.FAILED).exists():
        _give_up_trial(proposal, trial)
    else:
        end_suggestion(standing, State.FAILED, trial.pause_reason)
    return True


def _start_trial(standing: Standing, proposal: Proposal) -> None:
    base = standing.suggestion.base
    try:
        draft = save_draft(base, standing.name, proposal.prompt)
    except InputError as error:
        proposal.problem = str(error)
    else:
        if gone := {case.item_id for case in standing.cases} - {case.item_id for case in list_cases(base)}:
            record_examples(draft, catch_up(base.criterion), seen=gone)
        proposal.trial = start_like(base, draft, standing.cases, share_cap(standing))
    proposal.save(update_fields=["trial", "problem"])


def _give_up_trial(proposal: Proposal, trial: Run) -> None:
    """The server answers, so the prompt is to blame."""
    cancel_run(trial)
    proposal.problem = _("With this prompt, the judge's replies had no verdict.")
    proposal.save(update_fields=["problem"])
