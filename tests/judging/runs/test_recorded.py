import json
import tracemalloc

import pytest
from django.db import connection

from judging.batches.deletion import purge_abandoned
from judging.errors import InputError
from judging.formats import spools
from judging.formats.layouts.verdicts_and_labels import VerdictRow, read_verdicts
from judging.formats.readers.sources import Source
from judging.models import Batch, Call, Item, Judge, Run
from judging.runs import recorded
from judging.runs.recorded import record_verdicts
from judging.runs.selection import selected_items
from judging.runs.starting import visible_runs
from reviews.models import Entry
from tests.support.batches import load_ready, make_choices, make_pairs, make_singles
from tests.support.results import report_on

pytestmark = pytest.mark.django_db


def record(batch, *lines, judge="elsewhere", models=()):
    rows = [VerdictRow(f"line {n}", *line.split(","), models=models) for n, line in enumerate(lines, 1)]
    return record_verdicts(batch.criteria.get(), judge, rows)


def outcomes(run):
    return dict(run.outcomes.values_list("item__external_id", "value"))


@pytest.mark.parametrize(("name", "judges"), [("llmbar", 4), ("vicuna80", 5), ("nq301", 1)])
def test_real_judges_give_the_known_counts(shared_data, name, judges):
    known = json.loads((shared_data / "ready" / "expected.json").read_text())
    criterion = load_ready(shared_data, name).criteria.get()
    for path in (shared_data / "ready" / name).glob("verdicts-*.jsonl"):
        run = record_verdicts(criterion, path.stem.removeprefix("verdicts-"), read_verdicts(Source.at(path)))
        values = list(outcomes(run).values())
        found = {"items": len(values), "conflicts": values.count("conflict"), "failed": values.count("failed")}
        assert found == {key: known[f"{name}/{run.judge.name}"][key] for key in found}
    assert criterion.runs.count() == judges


def test_a_verdict_is_a_position_and_is_stored_as_the_answer():
    run = record(make_pairs(count=2), "1,ab,second,Why B", "1,ba,first", "2,ab,first", "2,ba,first")
    assert outcomes(run) == {"1": "b", "2": "conflict"}
    assert (run.state, run.strategy, run.total, run.calls_made, run.selection) == ("finished", "swap", 2, 4, {})
    assert run.calls.get(item__external_id="1", order="ab").reply.text == "Why B"


def test_a_missing_order_fails_its_item_and_a_missing_item_is_left_out():
    run = record(make_pairs(count=3), "1,ab,tie", "1,ba,tie", "2,ab,first")
    assert outcomes(run) == {"1": "tie", "2": "failed"}
    assert run.calls.get(state="failed").reply.error == "The file has no row for this order."
    assert {item.external_id for item in selected_items(run)} == {"1", "2"}


def test_one_order_an_item_is_the_single_strategy():
    run = record(make_pairs(count=2), "1,ab,first", "2,ba,first")
    assert (run.strategy, outcomes(run)) == ("single", {"1": "a", "2": "b"})


def test_pass_or_fail_verdicts_need_no_order():
    assert outcomes(record(make_singles(count=2), "1,,pass", "2,,error")) == {"1": "pass", "2": "failed"}


def test_a_row_that_names_its_models_is_turned_to_the_items_sides():
    batch = make_pairs(count=1, models=("new", "old"))
    assert outcomes(record(batch, "1,ab,first", "1,ba,second", models=("old", "new"))) == {"1": "b"}


def test_the_same_file_again_changes_nothing_and_another_is_a_new_version():
    batch = make_pairs(count=1)
    first = record(batch, "1,ab,first", "1,ba,second")
    assert record(batch, "1,ba,second", "1,ab,first") == first
    assert record(batch, "1,ab,first", "1,ba,first").judge.version == 2
    assert Call.objects.count() == 4


def test_a_judge_keeps_its_version_across_batches():
    assert record(make_pairs("one"), "1,ab,tie").judge == record(make_pairs("two"), "1,ab,first").judge


def test_a_bad_file_names_every_fault_and_stores_nothing():
    with pytest.raises(InputError) as refusal:
        record(make_pairs(count=2), "1,ab,first", "9,ab,first", "1,,first", "2,ab,pass", "1,ab,tie")
    assert str(refusal.value).splitlines()[1:] == [
        "line 2: The batch has no item with the id “9”.",
        "line 3: The order must be ab (answer A was shown first) or ba.",
        "line 4: The verdict “pass” is not one of: first, second, tie, error.",
        "line 5: An earlier row already has this verdict for “1”.",
    ]
    assert not Run.objects.exists() and not Judge.objects.exists()


def test_what_cannot_be_recorded():
    Judge.objects.create(name="called")
    with pytest.raises(InputError, match="under another name"):
        record(make_pairs(), "1,ab,first", judge="called")
    with pytest.raises(InputError, match="no verdicts"):
        record(make_pairs())
    with pytest.raises(InputError, match="pairs and for single answers only"):
        record(make_choices(), "1,,first")


@pytest.mark.parametrize("orders", [["ab"], ["ab", "ba"]])
def test_an_inconsistent_tie_is_a_conflict_and_other_ties_are_ties(save, orders):
    words = ["Tie (inconsistent)", "tie (bothbad)", "tie"]
    rows = [{"id": n, "order": order, "verdict": word} for n, word in enumerate(words, 1) for order in orders]
    batch = make_pairs(count=3)
    run = record_verdicts(batch.criteria.get(), "elsewhere", read_verdicts(save("v.csv", rows)))
    assert outcomes(run) == {"1": "conflict", "2": "tie", "3": "tie"}
    assert report_on(batch)["conflicts"] == 1


@pytest.fixture
def between_pieces(monkeypatch):
    """Call a function once, when one item's verdicts have been written and another's have not."""
    monkeypatch.setattr(spools, "_ROWS_AT_ONCE", 1)
    pack = recorded.pack_models

    def arrange(act):
        def pack_after(instances):
            if Call.objects.exists():
                monkeypatch.setattr(recorded, "pack_models", pack)
                act()
            return pack(instances)

        monkeypatch.setattr(recorded, "pack_models", pack_after)

    return arrange


@pytest.mark.django_db(transaction=True)
def test_no_lock_is_held_and_no_run_is_seen_between_pieces(between_pieces):
    batch, seen = make_pairs(count=2), []
    between_pieces(lambda: seen.append((connection.in_atomic_block, visible_runs().count(), Entry.objects.count())))
    run = record(batch, "1,ab,first", "2,ab,second")
    assert seen == [(False, 0, 0)]
    assert (list(visible_runs()), Entry.objects.count(), list(Batch.objects.all())) == ([run], 2, [batch])


def test_an_interrupted_import_leaves_nothing(between_pieces):
    def interrupt():
        raise KeyboardInterrupt

    batch = make_pairs(count=2)
    between_pieces(interrupt)
    with pytest.raises(KeyboardInterrupt):
        record(batch, "1,ab,first", "2,ab,second")
    assert [model.objects.count() for model in (Batch, Item, Run, Call, Judge)] == [1, 2, 0, 0, 0]


def test_an_import_that_was_cleared_away_as_abandoned_stops(between_pieces):
    def clear():
        Batch.objects.filter(ready=False).update(touched_at=None)
        purge_abandoned()

    batch = make_pairs(count=2)
    between_pieces(clear)
    with pytest.raises(InputError, match="cleared away"):
        record(batch, "1,ab,first", "2,ab,second")
    assert [model.objects.count() for model in (Batch, Item, Run, Call)] == [1, 2, 0, 0]


@pytest.mark.parametrize(("other", "versions"), [("2,ab,second", [1]), ("2,ab,tie", [2, 1])])
def test_two_imports_at_once_end_as_one_after_the_other_would(between_pieces, other, versions):
    batch = make_pairs(count=2)
    between_pieces(lambda: record(batch, "1,ab,first", other))
    assert outcomes(record(batch, "1,ab,first", "2,ab,second")) == {"1": "a", "2": "b"}
    assert [run.judge.version for run in Run.objects.all()] == versions


@pytest.mark.slow
def test_long_replies_are_not_held_in_memory(save):
    rows = [{"id": n, "order": "ab", "verdict": "tie", "reply": f"{n} " + "x" * 500_000} for n in range(1, 101)]
    criterion, source = make_pairs(count=100).criteria.get(), save("v.jsonl", rows)
    tracemalloc.start()
    try:
        run = record_verdicts(criterion, "wordy", read_verdicts(source))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert run.total == 100 and peak < 35_000_000  # of 50 MB
