"""The ideal length of a length penalty that names none."""

from importlib import import_module

import pytest
from django.apps import apps

from calibration.models import Watch
from calibration.reports.drift_checks import start_check
from judging.batches.fingerprints import take_fingerprints
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.judges.providers import prepare
from judging.judges.versions import save_judge
from judging.models import Judge, Run
from judging.runs.best_of_n import pick_best
from judging.runs.control import pause_run
from judging.runs.cost_forecast import forecast_run
from judging.runs.starting import draft_run
from judging.series.membership import join_series
from tests.support.probes import add_judge
from tests.support.runs import judge_batch, read_outcomes, start
from tests.support.streams import give_judge, make_rows, send, work

pytestmark = pytest.mark.django_db(transaction=True)


def make_batch(*lengths, name="sized"):
    """Pairs in which the first answer is a little better."""
    rows = [
        ItemRow(str(at), f"Q{at}?", ["x" * first, "y" * second], extra={"quality": [1, 0]})
        for at, (first, second) in enumerate(lengths)
    ]
    return create_batch(name, "pair", rows)


def ideal_of(run):
    return prepare(run.judge, run, run.criterion.batch.items.first(), "ab").ideal_length


def test_the_median_is_the_ideal_unless_the_judge_names_one():
    batch = make_batch((900, 700), (1_000, 1_100), (4_000, 0), (0, 0))
    usual = judge_batch(batch, add_judge(noise=0, length_penalty=True))
    named = judge_batch(batch, add_judge("named", noise=0, length_penalty=True, ideal_length=200))
    assert [(run.median_length, ideal_of(run)) for run in (usual, named)] == [(1_000, 1_000), (None, 200)]
    assert [read_outcomes(run)["0"] for run in (usual, named)] == ["a", "b"]
    assert named.judge.parameters["ideal_length"] == 200


def test_thinking_that_is_not_shown_is_not_counted_and_a_second_judge_gets_the_median_too():
    batch = create_batch("thoughts", "pair", [ItemRow("1", "Q?", [f"<think>{'x' * 99}</think>abc", "12345"])])
    draft = draft_run(batch.criteria.get(), add_judge(), second_judge=add_judge("second", length_penalty=True))
    assert draft.run.median_length == 4


def test_a_stored_judge_keeps_200_and_its_replies():
    stored = [{"length_penalty": True}, {"length_penalty": True, "ideal_length": 50}, {"scores": True}]
    for at, parameters in enumerate(stored):
        Judge.objects.create(name=str(at), provider="simulated", parameters=parameters)
    import_module("judging.migrations.0012_median_length").keep_former_default(apps, None)
    assert [judge.parameters for judge in Judge.objects.all()] == [stored[0] | {"ideal_length": 200}, *stored[1:]]
    run = judge_batch(make_batch((900, 700)), Judge.objects.first())
    assert ideal_of(run) == 200 and save_judge("0", concurrency=2) == run.judge


def test_a_judge_that_is_mended_before_its_first_reply_gets_the_median():
    pause_run(run := start(make_batch((10, 30)), add_judge()))
    assert add_judge(length_penalty=True) == run.judge
    assert Run.objects.get().median_length == 20


def test_a_series_carries_verdicts_only_under_the_same_median():
    judge, calls = add_judge(length_penalty=True), []
    for name, last in [("v1", (30, 40)), ("v2", (30, 50)), ("v3", (80, 90))]:
        join_series(batch := make_batch((10, 20), last, name=name), "product")
        batch.refresh_from_db()
        take_fingerprints(batch)
        forecast = forecast_run(draft_run(batch.criteria.get(), judge))
        run = judge_batch(batch, judge)
        calls.append((run.median_length, forecast.least.calls, run.calls_made))
    assert calls == [(25, 4, 4), (25, 2, 2), (50, 4, 4)]


def test_live_picks_keep_the_median_that_their_run_began_with():
    judge = add_judge(length_penalty=True)
    picks = [pick_best(judge, "Q?", [letter * size for letter in "xyz"]) for size in (40, 400)]
    assert picks[0].run == picks[1].run and Run.objects.get().median_length == 40


@pytest.mark.usefixtures("clock")
def test_a_period_keeps_its_median_as_it_grows_and_in_its_drift_checks():
    give_judge(parameters={"length_penalty": True})
    send([row | {"answer": "x" * 50} for row in make_rows(3, days_ago=1)])
    send(make_rows(1))
    work()
    send([row | {"answer": "x" * 900} for row in make_rows(9, tag="later")])
    work()
    run = Run.objects.get(criterion__batch__item_count=10)
    watch = Watch.objects.create(run=run, item_ids=list(run.outcomes.values_list("item", flat=True)))
    assert (run.concluded, run.median_length, start_check(watch).median_length) == (10, 50, 50)
