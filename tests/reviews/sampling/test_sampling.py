import pytest

from judging.batches.deletion import delete_batch
from judging.batches.saving import create_batch
from judging.errors import InputError
from judging.formats.layouts.rows import ItemRow
from judging.models import Run
from judging.signals import run_stopped
from reviews.models import Entry, Label, Sample
from reviews.offline.draws import draw_items
from reviews.queue.status import read_status
from reviews.sampling import strata
from reviews.sampling.samples import catch_up, set_audit_size
from tests.support.batches import make_choices, make_pairs, make_rankings, make_singles
from tests.support.queues import begin_run, conclude, criterion_of, in_key_order, judged, label_ids, mixed, strata_of

pytestmark = pytest.mark.django_db


def test_outcomes_join_in_pieces_and_only_once(monkeypatch):
    monkeypatch.setattr(strata, "_OUTCOMES_AT_ONCE", 10)
    criterion = judged(make_pairs(count=100))
    revision = catch_up(criterion).revision
    assert catch_up(criterion).revision == revision > 0
    assert strata_of(criterion) == {"a": (60, 0), "b": (30, 0), "conflict": (10, 0)}
    assert sorted(Entry.objects.values_list("item", "key")) == sorted(criterion.batch.items.values_list("pk", "key"))


def test_with_nothing_new_it_takes_two_queries(django_assert_num_queries):
    criterion = judged(make_pairs())
    catch_up(criterion)
    with django_assert_num_queries(2):
        catch_up(criterion)


def test_a_finished_run_joins_by_itself():
    criterion = judged(make_pairs())
    assert Entry.objects.count() == 0
    run_stopped.send(None, criterion_id=criterion.pk)
    assert Entry.objects.count() == 40


def test_strata_are_frozen_and_a_later_run_adds_only_new_items():
    batch = make_pairs()
    items = in_key_order(batch)
    first, second = begin_run(batch), begin_run(batch)
    conclude(first, items[:10], "a")
    conclude(second, items, "b")
    catch_up(first.criterion)
    conclude(first, items[10:], "conflict")
    sample = catch_up(first.criterion)
    assert list(sample.strata.values_list("run", "outcome", "size")) == [(first.pk, "a", 10), (second.pk, "b", 30)]


def test_probes_and_multiple_choice_stay_out():
    batch = make_pairs()
    conclude(begin_run(batch, purpose=Run.Purpose.DRIFT), in_key_order(batch), "a")
    catch_up(criterion_of(batch))
    choices = judged(make_choices(), "a")
    assert read_status(choices).waiting == 0
    assert not Entry.objects.exists()
    with pytest.raises(InputError, match="take no labels"):
        draw_items(choices, 1)


def test_strata_follow_the_subject_whichever_side_it_is_on():
    rows = [ItemRow(str(n), "Q", ["x", "y"], ["new", "old"] if n < 7 else ["old", "new"]) for n in range(10)]
    criterion = judged(create_batch("sides", "pair", rows, subject="old"), "a")
    catch_up(criterion)
    assert strata_of(criterion) == {"a": (3, 0), "b": (7, 0)}


@pytest.mark.parametrize(
    ("models", "names"),
    [
        (("new", "old", "small"), {"new", "old", "conflict"}),
        ((), {"a", "b", "conflict"}),
        (("failed", "", "small"), {"a", "b", "conflict"}),
    ],
)
def test_rankings_are_stratified_by_winning_model_or_place(models, names):
    criterion = judged(make_rankings(models=models))
    catch_up(criterion)
    assert strata_of(criterion).keys() == names


def test_pass_and_fail_are_strata():
    criterion = judged(make_singles(), lambda number: "pass" if number % 4 else "fail")
    catch_up(criterion)
    assert strata_of(criterion) == {"pass": (30, 0), "fail": (10, 0)}


def retry(run, outcome):
    failed = run.outcomes.filter(value="failed")
    items = [each.item for each in failed.order_by("item__key")]
    failed.delete()
    conclude(run, items, outcome)


def test_retried_failures_form_their_own_strata_and_drawn_ones_stay():
    criterion = judged(make_pairs(count=100), lambda number: "failed" if number <= 50 else "a")
    run = criterion.runs.get()
    draw_items(criterion, 12)
    assert strata_of(criterion) == {"a": (50, 6), "failed": (50, 6)}
    retry(run, "failed")
    retry(run, "failed")
    catch_up(criterion)
    retry(run, "a")
    catch_up(criterion)
    # Mixed into “a”, the retried items would be represented by six labels among which none of them could be.
    assert strata_of(criterion) == {"a": (50, 6), "failed": (6, 6), "a2": (44, 0)}
    assert all(stratum.entries.count() == stratum.size for stratum in criterion.sample.strata.all())


@pytest.mark.parametrize(
    ("failures", "drawn", "selection", "sizes"),
    [
        (100, 0, {}, [("b", 100)]),
        (100, 4, {}, [("b", 96), ("failed", 4)]),
        (90, 0, {}, [("a", 10), ("b", 90)]),
        (10, 0, {}, [("a", 90), ("failed", 10)]),
        (100, 0, {"category": "maths"}, [("b", 50), ("failed", 50)]),
        (100, 4, {"category": "maths"}, [("failed", 100)]),
    ],
)
def test_a_later_run_sorts_the_failures_of_a_broken_one(monkeypatch, failures, drawn, selection, sizes):
    monkeypatch.setattr(strata, "_OUTCOMES_AT_ONCE", 30)
    batch = make_pairs(count=100)
    criterion = judged(batch, lambda number: "failed" if number <= failures else "a")
    if drawn:
        draw_items(criterion, drawn)
    items = [item for item in in_key_order(batch) if item.category == selection.get("category", item.category)]
    conclude(begin_run(batch, selection=selection), items, "b")
    found = catch_up(criterion).strata.all()
    assert sorted((stratum.outcome, stratum.size) for stratum in found) == sizes
    assert all(stratum.entries.count() == stratum.size for stratum in found)
    assert sum(stratum.drawn for stratum in found) == drawn


def test_a_stratum_that_comes_after_the_audit_still_gets_labels():
    criterion = judged(make_pairs(count=200), lambda number: "failed" if number <= 160 else "a")
    set_audit_size(criterion, 40)
    label_ids(criterion, range(161, 201), sampling="random")
    retry(criterion.runs.get(), "b")
    status = read_status(criterion)
    assert (status.audit_left, status.conflicts_left) == (8, 0)


def test_a_live_batch_starts_a_wave_when_it_doubles(monkeypatch):
    monkeypatch.setattr(strata, "_FIRST_LIVE_WAVE", 10)
    batch = make_rankings(models=())
    batch.live = True
    batch.save()
    run, items = begin_run(batch), list(batch.items.order_by("pk"))
    for start in range(0, 40, 5):
        conclude(run, items[start : start + 5], "a")
        catch_up(run.criterion)
    assert strata_of(run.criterion) == {"a": (10, 0), "a1": (10, 0), "a2": (20, 0)}


def test_labels_from_before_a_recorded_run_join_one_pooled_stratum():
    batch = make_pairs(count=100)
    label_ids(criterion_of(batch), range(1, 11), sampling="random")
    label_ids(criterion_of(batch), range(11, 21), sampling="picked")
    criterion = judged(batch, mixed)
    catch_up(criterion)
    assert strata_of(criterion) == {"pooled": (100, 10)}
    assert Entry.objects.filter(gold="a", stratum__isnull=False).count() == 20


@pytest.mark.parametrize("size", [-1, 10**30])
def test_an_impossible_audit_is_refused(size):
    with pytest.raises(InputError, match="audit size"):
        set_audit_size(judged(make_pairs()), size)


def test_deleting_the_batch_takes_the_sample_along():
    criterion = judged(make_pairs())
    label_ids(criterion, [item.external_id for item in draw_items(criterion, 5)])
    delete_batch(criterion.batch)
    assert (Sample.objects.count(), Entry.objects.count(), Label.objects.count()) == (0, 0, 0)
