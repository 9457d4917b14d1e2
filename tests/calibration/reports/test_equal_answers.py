"""Pairs of equal answers: ties that cost no call and no label."""

import json
import random

import numpy as np
import pytest
from django.urls import reverse

from calibration.analysis.comparison import compare_runs
from calibration.reports.borrowing import borrow_calibration
from calibration.stats import corrected_rate
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.judges.versions import save_judge
from judging.models import Run
from judging.runs.cost_forecast import forecast_run
from judging.runs.starting import draft_run
from reviews.offline.draws import draw_items
from reviews.queue.status import read_status
from reviews.sampling.samples import catch_up, set_overlap
from tests.support.queues import label_ids, strata_of
from tests.support.results import label_all, label_drawn, record, report_on, run_command, truth
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db(transaction=True)


def make_batch(equal, others, name="pairs"):
    """The items from 0 up to `others` differ, and are the same in every such batch."""
    chance = random.Random(1)
    rows = [
        ItemRow(str(n), f"Q{n}", [f"A{n}", f"B{n}"], extra={"quality": [chance.gauss(0.5, 1), chance.gauss(0, 1)]})
        for n in range(others)
    ]
    same = ["<think>one way</think>Same", "<think>another</think>\nSame"]
    rows += [ItemRow(str(others + n), f"E{n}", same, extra={"quality": [1, 0]}) for n in range(equal)]
    return create_batch(name, "pair", rows)


@pytest.fixture
def judge():
    return save_judge("sim", provider="simulated", parameters={"noise": 0.4}, concurrency=16)


def test_they_cost_no_call_and_no_label(judge):
    batch = make_batch(60, 40)
    criterion = batch.criteria.get()
    assert forecast_run(draft_run(criterion, judge)).most.calls == 80
    run = judge_batch(batch, judge)
    assert (run.state, run.concluded, run.calls_made, run.calls.filter(item__equal=True).count()) == (
        "finished",
        100,
        80,
        0,
    )
    assert set(run.outcomes.filter(item__equal=True).values_list("value", flat=True)) == {"tie"}
    set_overlap(criterion, 100, 2)
    assert read_status(criterion).waiting == 40
    assert sorted(int(item.external_id) for item in draw_items(criterion, 100)) == list(range(40))


def test_they_are_ties_in_the_rates_and_say_nothing_of_the_judge(judge):
    reports = []
    for name, equal in [("alone", 0), ("diluted", 240)]:
        judge_batch(batch := make_batch(equal, 80, name), judge)
        label_drawn(batch, 80)
        reports.append(report_on(batch))
    alone, diluted = reports
    assert (diluted["labels"], diluted["equal"], diluted["judged"]) == (80, 240, 320)
    for rate in ("judge_rate", "corrected_rate"):
        assert diluted[rate]["value"] == pytest.approx(0.75 * 0.5 + 0.25 * alone[rate]["value"])
    for figure in ("q1", "q0", "agreement", "consistency"):
        assert diluted[figure] == pytest.approx(alone[figure])
    assert diluted["alerts"] == alone["alerts"]


def test_a_borrowed_calibration_corrects_only_what_the_judge_saw(judge):
    judge_batch(lender := make_batch(0, 200, "lender"), judge)
    label_drawn(lender, 200)
    rates = []
    for name, equal in [("alone", 0), ("diluted", 100)]:
        borrow_calibration(judge_batch(batch := make_batch(equal, 100, name), judge), lender)
        assert report_on(batch)["borrowed"]["state"] == "unchecked"
        rates.append(report_on(batch)["borrowed"]["rate"]["value"])
    assert rates[1] == pytest.approx(0.25 + rates[0] / 2)


def test_imported_verdicts_and_labels_on_them_stand_and_the_export_gives_the_same_interval():
    batch = make_batch(60, 40)
    run = record(batch, lambda item: "conflict" if item.external_id == "99" else "a")
    label_ids(run.criterion, [40, 41], "b", reviewer="one")
    label_drawn(batch, 20, lambda item: "a")
    report = report_on(batch)
    assert (report["judge_rate"]["value"], report["labels"], report["equal"]) == (0.995, 22, 58)
    assert report["corrected_rate"]["value"] == pytest.approx((40 + 58 * 0.5) / 100)
    assert read_status(run.criterion).conflicts_left == 0
    rows = [json.loads(line) for line in run_command("export", "pairs").splitlines()]
    again = corrected_rate(
        [row["stratum"] for row in rows],
        [np.nan if row["label_score"] is None else row["label_score"] for row in rows],
        clusters=[row["cluster"] for row in rows],
    )
    assert vars(again) == pytest.approx(report["corrected_rate"])
    assert len(run_command("export", "pairs", "--content", "preferences").splitlines()) == 42


def test_a_batch_of_nothing_else_needs_nobody(judge, admin_client):
    run = judge_batch(batch := make_batch(700, 0), judge)
    report = report_on(batch)
    assert (run.calls_made, read_status(run.criterion).done, report["alerts"]) == (0, True, [])
    assert (report["corrected_rate"]["value"], report["labels"], report["q1"]) == (0.5, 0, None)
    for page in ("batch", "biases", "comparison", "items", "labelling", "exports", "reviewers"):
        assert admin_client.get(reverse(page, args=[batch.pk])).status_code == 200
    assert "equal answers" in run_command("export", "pairs", "--content", "report")


def test_a_run_begun_by_the_first_release_treats_them_all_as_it_treated_the_first():
    run = record(make_batch(10, 10), lambda item: "a")
    Run.objects.update(unbriefed=True)
    run.criterion.sample.delete()
    run.bookmark.delete()
    assert strata_of(catch_up(run.criterion).criterion) == {"a": (20, 0)}
    assert not Run.objects.get().skips(run.criterion.batch.items.filter(equal=True).first())


def test_they_do_not_hide_how_many_labels_could_not_be_told():
    strata, unsure = ["a"] * 200 + ["equal"] * 400, [False] * 30 + [True] * 10 + [False] * 560
    labels = [1.0] * 30 + [np.nan] * 170 + [0.5] * 400
    assert corrected_rate(strata, labels, unsure=unsure).low < corrected_rate(strata, labels).low - 0.05


@pytest.mark.parametrize("share", [0.3, 0.8])
def test_the_interval_covers_with_few_labels_beside_many_ties(share):
    chance, hits, truth = np.random.default_rng(5), 0, share / 2 + (1 - share) * (0.6 * 0.9 + 0.4 * 0.25)
    for _ in range(600):
        strata = chance.choice(3, 500, p=[0.6 * (1 - share), 0.4 * (1 - share), share])
        labels = np.where(strata == 2, 0.5, np.nan)
        for stratum, rate in enumerate([0.9, 0.25]):
            drawn = np.flatnonzero(strata == stratum)[:15]
            labels[drawn] = chance.random(len(drawn)) < rate
        found = corrected_rate(strata, labels)
        hits += found.low <= truth <= found.high
    assert hits / 600 >= 0.94


def test_a_lender_whose_judge_saw_equal_pairs_lends_what_it_showed_on_the_others():
    def verdict(item):
        return "tie" if item.equal else truth(item)

    record(lender := make_batch(300, 200, "lender"), verdict)
    label_all(lender, verdict)
    assert report_on(lender)["q1"]["value"] < 0.8
    borrow_calibration(record(borrower := make_batch(100, 200, "borrower"), verdict), lender)
    report = report_on(borrower)
    assert report["borrowed"]["rate"]["value"] == pytest.approx(report["judge_rate"]["value"])


def test_they_are_no_substitute_for_labels_on_the_pairs_that_differ():
    run = record(batch := make_batch(380, 20), lambda item: "tie" if item.equal else "a")
    report = report_on(batch)
    assert [report[figure] for figure in ("corrected_rate", "q1", "q0", "agreement")] == [None] * 4
    assert compare_runs(run)[0].open.agreement is None
    label_drawn(batch, 20, lambda item: "a")
    assert (report_on(batch)["corrected_rate"]["value"], report_on(batch)["q1"]["value"]) == (0.525, 1)
