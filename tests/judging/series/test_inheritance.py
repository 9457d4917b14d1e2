"""What the next version in a series takes over, and what it costs."""

import pytest
from django.core.management import CommandError
from django.urls import reverse

from judging.batches.definitions import Definition
from judging.batches.deletion import delete_batch
from judging.models import Batch, Run, Series
from reviews.queue.assignments import LABELS, assign_reviewers
from reviews.sampling.samples import set_audit_size
from tests.support.api import Api
from tests.support.judge_server import Said, verdict
from tests.support.results import run_command
from tests.support.runs import read_outcomes
from tests.support.versions import answer_rows, truth_of

pytestmark = pytest.mark.django_db
BOT = ("--series", "bot")


def criteria_of(batch):
    return [Definition.of(criterion) for criterion in batch.criteria.all()]


def test_criteria_context_and_reviewers_are_inherited(versions, reviewer):
    rows = answer_rows(4, policy="No refunds.", context="Not for the judge.")
    first = versions.upload(
        "v1", rows, *BOT, "--criterion", "tone", "--scale", "1-5", "--context", "policy", "--hide", "context"
    )
    run_command("addcriterion", "v1", "safe", "--question", "Is it safe?", "--guidelines", "No harm.")
    assign_reviewers(first, {reviewer.pk: LABELS})
    set_audit_size(first.criteria.first(), 30)
    second = versions.upload("v2", rows, *BOT)
    assert criteria_of(second) == criteria_of(first) and len(criteria_of(first)) == 2
    assert second.context_columns == ["policy"]
    assert list(second.assignments.values_list("user", flat=True)) == [reviewer.pk]
    assert (second.criteria.first().sample.audit_size, second.criteria.first().sample.planned) == (30, 30)

    third = versions.upload("v3", rows, *BOT, "--criterion", "safe", "--guidelines", "Be strict.")
    assert criteria_of(third) == [Definition("safe", "Is it safe?", "Be strict."), criteria_of(first)[0]]


def test_the_subject_passes_to_the_model_that_takes_its_place(versions):
    def pairs(a, b):
        return [{"prompt": "Q", "answer_a": a, "answer_b": b, "model_a": a, "model_b": b}]

    versions.upload("v1", pairs("base", "ours-1"), *BOT, "--subject", "ours-1")
    assert versions.upload("v2", pairs("base", "ours-1"), *BOT).subject == "ours-1"
    assert versions.upload("v3", pairs("base", "ours-2"), *BOT).subject == "ours-2"
    assert versions.upload("v4", pairs("other", "ours-2"), *BOT).subject == "ours-2"
    for unclear in (pairs("ours-2", "ours-3"), pairs("third", "ours-3")):
        with pytest.raises(CommandError, match="Say whose this version reports"):
            versions.upload("v5", unclear, *BOT)


def test_a_hidden_system_prompt_stays_hidden(versions):
    versions.upload("v1", answer_rows(2, system="Old."), *BOT, "--hide", "system")
    versions.upload("v2", answer_rows(2, system="New."), *BOT)
    assert versions.compare()["changed"] == 0


@pytest.mark.parametrize(
    ("rows", "flags", "cause"),
    [
        ([{"prompt": "Q", "answer_a": "A", "answer_b": "B"}], [], "holds another kind"),
        (answer_rows(3), ["--seed", "same"], "needs its own"),
    ],
)
def test_a_batch_that_does_not_fit_is_refused_whole(versions, rows, flags, cause):
    versions.upload("v1", answer_rows(2), *BOT, "--seed", "same")
    with pytest.raises(CommandError, match=cause):
        versions.upload("v2", rows, *BOT, *flags)
    assert list(Batch.objects.values_list("name", flat=True)) == ["v1"]


def test_an_earlier_upload_joins_and_leaves_in_its_settings(versions, admin_client):
    batch = versions.upload("v1", answer_rows(2))
    for name in ("bot", "other", ""):
        admin_client.post(reverse("batch-settings", args=[batch.pk]), {"action": "batch", "name": "v1", "series": name})
        assert Batch.objects.values_list("series__name", flat=True).get() == (name or None)


@pytest.mark.django_db(transaction=True)
def test_only_changed_answers_are_paid_for(versions, judge_server):
    # A server that names no model gets no reuse outside a series.
    judge_server.respond = lambda asked: Said(verdict(truth_of(asked.answers[0])), model=" ")
    judge_server.add_judge("gpt", input_price=1.0, output_price=1.0)
    first = versions.upload("v1", answer_rows(20, wrong={1}), *BOT)
    run_command("judge", "v1", "--judge", "gpt", "--cap", 5)
    versions.upload("v2", answer_rows(21, wrong={1, 2}, reworded={3})[::-1], *BOT)
    assert "Calls: 3\n" in run_command("judge", "v2", "--estimate")
    run_command("judge", "v2")
    run = Run.objects.first()
    assert (len(judge_server.requests), run.calls_made, run.calls_reused, run.spending_cap) == (23, 3, 18, 5)
    assert {id for id, outcome in read_outcomes(run).items() if outcome == "fail"} == {"q1", "q2"}

    delete_batch(first)
    versions.upload("v3", answer_rows(21, wrong={1, 2}, reworded={3}), *BOT)
    run_command("judge", "v3", "--all-criteria")
    assert (len(judge_server.requests), Run.objects.first().state) == (23, "finished")

    versions.upload("v4", answer_rows(21, wrong={1, 2}, reworded={3}), *BOT, "--guidelines", "Be strict.")
    run_command("judge", "v4")
    assert len(judge_server.requests) == 44


def test_the_page_and_the_api_start_every_criterion_once(versions, judge_server, admin, admin_client):
    judge = judge_server.add_judge("gpt")
    first = versions.upload("v1", answer_rows(3), *BOT)
    run_command("addcriterion", "v1", "safe")
    api = Api(admin)
    assert "no series that has a judge" in api.post(f"/batches/{first.pk}/series-runs", 400)["detail"]
    api.post(f"/batches/{first.pk}/runs", 201, judge="gpt", strategy="rounds", rounds=3)
    api.post(f"/batches/{first.pk}/runs?criterion=safe", 201, judge="gpt")
    second = versions.upload("v2", answer_rows(3), *BOT)
    assert "Judge this version" in admin_client.get(reverse("batch", args=[second.pk])).text
    form = admin_client.get(reverse("run-new", args=[second.pk])).context["form"]
    assert (form.draft.run.judge, form.draft.run.strategy, form.draft.run.rounds) == (judge, "rounds", 3)

    admin_client.post(reverse("run-series", args=[second.pk]))
    runs = api.post(f"/batches/{second.pk}/series-runs")
    assert [(run["criterion"], run["strategy"]) for run in runs] == [("overall quality", "rounds"), ("safe", "single")]
    assert (api.post(f"/batches/{second.pk}/runs")["id"], Run.objects.count()) == (runs[0]["id"], 4)


def test_a_judge_must_be_named_outside_a_series(versions):
    versions.upload("alone", answer_rows(2))
    with pytest.raises(CommandError, match="Name a judge"):
        run_command("judge", "alone")


def test_a_file_of_verdicts_may_leave_out_the_unchanged(versions):
    versions.judged("v1", answer_rows(5, wrong={0}), *BOT)
    versions.upload("v2", answer_rows(5, wrong={0, 1}), *BOT)
    for _time in range(2):
        run_command(
            "judge", "v2", "--judge", "recorded", "--verdicts", versions.file([{"id": "q1", "verdict": "fail"}])
        )
    run = Run.objects.get(criterion__batch__name="v2")
    assert read_outcomes(run) == {"q0": "fail", "q1": "fail", "q2": "pass", "q3": "pass", "q4": "pass"}
    assert run.is_representative


@pytest.mark.parametrize(("wrong", "flags"), [({1, 2}, []), ({1}, ["--guidelines", "Be strict."])])
def test_no_verdict_is_carried_where_changed_answers_lack_theirs_or_the_guidelines_are_new(versions, wrong, flags):
    versions.judged("v1", answer_rows(5), *BOT)
    versions.upload("v2", answer_rows(5, wrong), *BOT, *flags)
    run_command("judge", "v2", "--judge", "recorded", "--verdicts", versions.file([{"id": "q1", "verdict": "fail"}]))
    assert read_outcomes(Run.objects.first()) == {"q1": "fail"}


@pytest.mark.django_db(transaction=True)
def test_a_column_for_the_judge_alone_is_judged_again_and_moves_its_difference(versions, judge_server):
    judge_server.respond = lambda asked: verdict("fail" if "crashed" in asked.prompt else "pass")
    judge_server.add_judge("gpt")
    versions.upload("v1", answer_rows(4, trace="fine"), *BOT)
    run_command("judge", "v1", "--judge", "gpt", "--context", "trace")
    versions.upload("v2", answer_rows(4, trace="crashed"), *BOT)
    run_command("judge", "v2")
    found = versions.compare()
    assert (found["changed"], found["judge_difference"]["value"]) == (0, -1)
    assert found["notes"] == ["Unchanged answers whose verdicts differ, where the judge alone sees more columns: 4."]


def test_a_rubric_is_offered_with_the_series_judge_and_says_what_it_needs(admin_client, versions, judge_server):
    batch = versions.upload("v1", answer_rows(2), "--series", "bot")
    judge_server.add_judge("first")
    Series.objects.update(judge=(chosen := judge_server.add_judge("second")))
    page = admin_client.get(reverse("rubric-apply", args=[batch.pk]), {"rubric": "grounded-answers"})
    assert page.context["form"].cleaned_data["judge"] == chosen
    assert "in a column called context" in page.text
