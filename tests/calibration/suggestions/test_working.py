import asyncio
import signal
import subprocess
from datetime import timedelta
from itertools import count

import pytest
from django.core.management import CommandError
from django.utils import timezone

from benchmarks.servers import wait_until
from calibration.models import Proposal, Suggestion
from calibration.suggestions.budgets import plan_trials
from calibration.suggestions.steering import read_standing, start_suggestion, stop_suggestion
from calibration.suggestions.summaries import summarise_suggestion
from calibration.suggestions.working import advance
from calibration.workbench.drafts import save_draft
from judging.batches.deletion import delete_batch
from judging.batches.lookups import find_judge
from judging.errors import InputError
from judging.judges.versions import save_judge
from judging.models import Judge, Lane
from judging.runs.engine import retries, work_until_done
from reviews.sampling.examples import find_examples
from tests.support import workers
from tests.support.batches import make_pairs
from tests.support.judge_server import HANG, RESET, error
from tests.support.results import label_all, record, run_command
from tests.support.runs import judge_batch
from tests.support.suggestions import RULE, fenced, judge_by_prompt, make_scene, read_system

pytestmark = pytest.mark.django_db(transaction=True)

COMMAND = ("improve", "support", "--judge", "old", "--writer", "writer", "--name", "new")


def read_prompt(name="new"):
    return find_judge(name).parameters.get("prompt")


def test_a_rule_from_the_notes_reaches_the_prompt_and_is_paid_for_once(scene):
    output = run_command(*COMMAND)
    assert RULE in read_prompt() and read_prompt("old") is None
    assert "Round 1: Agreement 100%: 6 mended, 0 broken." in output and "19 of 500 calls" in output
    assert "no evidence" in output and "evalsite compare support --judge new --baseline-judge old" in output
    assert sorted(find_examples([find_judge("new")], scene.batch).values()) == [False] * 18 + [True] * 6
    assert run_command(*COMMAND) == output and len(scene.server.requests) == 19


@pytest.mark.slow
def test_the_best_proposal_ends_as_the_newest_version(scene):
    good = "Fail r3r. Fail r6r."
    scene.propose(fenced(good), fenced("Fail thanks."))
    standing = scene.improve()
    assert (standing.suggestion.state, len(standing.proposals), len(standing.trials)) == ("stuck", 5, 2)
    assert (find_judge("new").version, read_prompt()) == (3, good)
    assert good in scene.written[1].prompt and "r3r refund" not in scene.written[1].prompt


def test_the_budget_holds_and_a_part_does_not_reward_the_opposite_judge(scene):
    numbers = count()
    scene.write = lambda asked: fenced(f"Fail Reply. Try {next(numbers)}.")
    standing = scene.improve(calls=25)
    summary = summarise_suggestion(standing)
    assert (summary.state, summary.calls_made, len(scene.server.requests)) == ("spent", 22, 22)
    # It is right on six of the ten that were tried, but on only a third of all.
    assert (summary.labels_tried, standing.best.mended, standing.best.broken) == (10, 6, 4)
    assert (summary.agreement, summary.agreement_before) == pytest.approx((1 / 3, 2 / 3))
    assert not summary.improved and summary.result.startswith("No proposal beat “old”")
    assert scene.improve(calls=33).calls_made == len(scene.server.requests) == 33


def test_the_plan_allows_for_every_call_that_a_strategy_may_make(judge_server):
    batch, judge = make_pairs(count=12), judge_server.add_judge()
    base = judge_batch(batch, judge, rounds=3, second_judge=judge_server.add_judge("second"))
    label_all(batch, lambda item: "tie")
    assert plan_trials(base, 25).trial_calls == 4 * (3 + 2)
    with pytest.raises(InputError, match="at least 21 calls"):
        plan_trials(base, 20)


@pytest.mark.slow
def test_the_cap_covers_the_writer_and_the_trials_and_can_be_raised(judge_server):
    scene = make_scene(judge_server, output_price=50_000)  # A call costs 1.
    standing = scene.improve(spending_cap=6)
    assert (standing.suggestion.state, standing.best) == ("capped", None)
    assert 6 <= standing.spent == len(judge_server.requests) <= 7
    assert "untested" in summarise_suggestion(standing).result
    standing = scene.improve(spending_cap=50)
    assert (standing.suggestion.state, standing.spent, len(judge_server.requests)) == ("agreed", 19, 19)


def test_a_stop_leaves_the_best_and_a_resumed_one_goes_on(scene):
    scene.propose(fenced("Fail r3r."), fenced(RULE))
    suggestion = scene.start()
    advance(suggestion.pk)
    advance(suggestion.pk)  # A task may arrive twice.
    work_until_done(read_standing(suggestion.pk).last.trial)
    advance(suggestion.pk)
    assert read_prompt() == RULE
    stop_suggestion(suggestion)
    advance(suggestion.pk)
    assert (suggestion.state, read_prompt(), len(scene.server.requests)) == ("stopped", "Fail r3r.", 20)
    assert read_standing(suggestion.pk).last.trial.state == "paused"
    assert (scene.improve().best.number, read_prompt(), len(scene.server.requests)) == (2, RULE, 38)


def test_a_reply_that_arrives_after_a_stop_is_kept_and_not_tried(scene):
    suggestion = scene.start()

    async def write(asked):
        await asyncio.to_thread(Suggestion.objects.update, state="stopped")
        return fenced(RULE)

    scene.write = write
    advance(suggestion.pk)
    assert Proposal.objects.get().prompt == RULE and not Judge.objects.filter(name="new")


@pytest.mark.slow
def test_a_server_that_is_down_stops_it_until_it_is_resumed(scene, monkeypatch):
    monkeypatch.setattr(retries, "_choose_wait", lambda tries, failure: 0)
    scene.propose(RESET)
    with pytest.raises(CommandError, match="same command again"):
        run_command(*COMMAND)
    assert "Judge “writer”: Its server is not answering" in Suggestion.objects.get().error

    scene.propose(error(500), fenced("Fail r3r."), fenced(RULE))
    scene.judge = lambda asked: error(401) if RULE in read_system(asked) else judge_by_prompt(asked)
    standing = scene.improve()
    assert (standing.suggestion.state, read_prompt()) == ("failed", "Fail r3r.")

    scene.judge = judge_by_prompt
    standing = scene.improve()
    assert (standing.suggestion.state, standing.best.number, read_prompt()) == ("agreed", 3, RULE)


@pytest.mark.slow
def test_a_proposal_that_gets_no_verdicts_is_given_up(judge_server):
    scene = make_scene(judge_server, count=40)
    scene.propose(fenced("Ramble."), fenced(RULE))
    scene.judge = lambda asked: "Well…" if "Ramble." in read_system(asked) else judge_by_prompt(asked)
    first, second = scene.improve().proposals
    assert (first.trial.state, first.agreement, second.agreement) == ("cancelled", None, 1)
    assert "no verdict" in first.problem


def test_a_writer_that_gave_nothing_can_be_asked_again(scene):
    scene.propose("I would be stricter.")
    with pytest.raises(CommandError, match="no result"):
        run_command(*COMMAND)
    assert len(scene.server.requests) == 3 and not Judge.objects.filter(name="new")
    scene.propose(fenced(RULE))
    assert scene.improve().best.number == 4


def test_a_prompt_that_a_person_saved_is_not_written_over(scene):
    suggestion = scene.start()
    save_draft(scene.base, "new", "By hand.")
    advance(suggestion.pk)
    assert "Someone else" in Suggestion.objects.get().error and read_prompt() == "By hand."


def test_deleting_the_batch_ends_it(scene):
    suggestion = scene.start()
    advance(suggestion.pk)
    delete_batch(scene.batch)
    advance(suggestion.pk)
    assert (Suggestion.objects.count(), Proposal.objects.count(), len(scene.server.requests)) == (0, 0, 1)


def test_what_cannot_work_is_refused_before_any_call(scene):
    simulated = save_judge("sim", provider="simulated")
    recorded = record(make_pairs(count=2))
    sound = {"base": scene.base, "writer": scene.writer, "name": "new"}
    for wrong, message in [
        ({"writer": simulated}, "cannot write"),
        ({"writer": recorded.judge}, "cannot write"),
        ({"base": recorded}, "recorded elsewhere"),
        ({"base": judge_batch(scene.batch, simulated)}, "simulated judge"),
        ({"base": judge_batch(make_pairs("bare", 1), scene.base.judge)}, "Label some first"),
        ({"name": "old"}, "is taken"),
        ({"name": save_draft(scene.base, "mine", "By hand.").name}, "is taken"),
        ({"name": " "}, "name"),
        ({"name": "x" * 201}, "name"),
        ({"calls": 4}, "at least 5 calls"),
        ({"calls": 0}, "from 1 to"),
        ({"spending_cap": 1}, "no prices"),
    ]:
        with pytest.raises(InputError, match=message):
            start_suggestion(**sound | wrong)
    assert not Suggestion.objects.exists() and not scene.written


@pytest.mark.slow
@pytest.mark.parametrize(("sent", "code", "state"), [(signal.SIGINT, 130, "stopped"), (signal.SIGKILL, -9, "running")])
def test_a_command_that_is_cut_off_loses_only_the_call_that_was_out(scene, sent, code, state):
    scene.propose(fenced("Fail r3r."), HANG, fenced(RULE))
    with workers.run_command(*COMMAND, output=subprocess.DEVNULL) as process:
        wait_until(lambda: len(scene.written) == 2, 60, "the second round")
        process.send_signal(sent)
        assert process.wait(20) == code
    assert (Suggestion.objects.get().state, read_prompt()) == (state, "Fail r3r.")
    Lane.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    assert "39 of 500 calls" in run_command(*COMMAND)
    assert (read_prompt(), len(scene.server.requests)) == (RULE, 39)
