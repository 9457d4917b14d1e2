"""Runs side by side on the same labels."""

import pytest

from calibration.analysis.comparison import compare_runs
from judging.runs.unit_costs import measure_unit_cost
from reviews.models import Sample
from tests.support.batches import make_pairs
from tests.support.results import label_all, record, sloppy, truth

pytestmark = pytest.mark.django_db


@pytest.fixture
def batch():
    return make_pairs(count=200)


def test_a_conflict_that_people_settled_is_not_agreement(batch):
    run = record(batch, lambda item: "conflict" if int(item.external_id) % 4 == 0 else truth(item))
    label_all(batch)
    [contender] = compare_runs(run)
    first_call_right = 150 + sum(truth(item) == "a" for item in batch.items.all() if int(item.external_id) % 4 == 0)
    ablation = contender.ablation
    assert (ablation.debiased.value, ablation.when_decided.value) == pytest.approx((0.75, 1))
    assert ablation.single.value == pytest.approx(first_call_right / 200)
    assert ablation.difference.value == pytest.approx(0.75 - first_call_right / 200)
    assert (contender.consistency.value, contender.cost.calls_per_item) == (0.75, 2)


def test_a_better_judge_has_a_paired_difference_above_zero(batch, admin_client):
    reference = record(batch)
    record(batch, truth, "perfect")
    label_all(batch)
    first, second = compare_runs(reference)
    assert first.open.difference is None
    assert second.open.difference.value == pytest.approx(1 - first.open.agreement.value)
    assert second.open.difference.low > 0
    same = sum(sloppy(item) == truth(item) for item in batch.items.all()) / 200
    assert first.peers[1].value == second.peers[0].value == pytest.approx(same)
    assert "Agreement with each other" in admin_client.get(f"/batches/{batch.pk}/comparison/").text


def test_a_judge_tuned_to_the_open_labels_is_found_out_by_those_held_out(batch):
    record(batch)
    label_all(batch)
    sample = Sample.objects.get()
    [tuned, _] = compare_runs(
        record(batch, lambda item: "tie" if sample.holds_out(item.pk, item.key) else truth(item), "tuned")
    )
    assert (tuned.open.agreement.value, tuned.held_out.agreement.value) == (1, 0)
    assert tuned.open.labels + tuned.held_out.labels == 200
    assert 25 < tuned.held_out.labels < 55


def test_calls_that_are_ahead_of_their_outcomes_do_not_raise_the_cost_of_an_item(batch):
    run = record(batch)
    run.outcomes.filter(item__in=batch.items.all()[:150]).delete()
    run.concluded = 50
    assert measure_unit_cost(run).calls_per_item == 2
