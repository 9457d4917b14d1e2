"""A file of labels is worked out while people go on labelling, and then applied at once."""

import pytest
from django.db import connection

from judging.errors import InputError
from judging.formats import limits, spools
from judging.formats.layouts.verdicts_and_labels import LabelRow, read_labels
from reviews.models import Entry, Label
from reviews.offline.importing import import_labels
from reviews.offline.staged_labels import Stage
from reviews.queue.leases import serve_next
from tests.support.batches import make_pairs
from tests.support.queues import judged, label_ids, vote


@pytest.fixture
def meanwhile(monkeypatch):
    """Call a function once, after the file's changes have been worked out and before they are applied."""
    put = Stage.put

    def arrange(act):
        def put_then_act(stage, plans):
            put(stage, plans)
            monkeypatch.setattr(Stage, "put", put)
            act()

        monkeypatch.setattr(Stage, "put", put_then_act)

    return arrange


@pytest.mark.parametrize(("name", "votes", "gold"), [("Kim", ["a", "b"], ""), ("reviewer", ["a"], "a")])
def test_a_vote_that_comes_during_an_import_is_not_lost(transactional_db, meanwhile, reviewer, name, votes, gold):
    criterion, seen = judged(make_pairs(count=5)), []
    lease = serve_next(criterion, reviewer)

    def label():
        seen.append((Label.objects.count(), connection.vendor == "sqlite" and connection.in_atomic_block))
        vote(lease, "b")

    meanwhile(label)
    imported = label_ids(criterion, range(1, 6), "a", reviewer=name)
    assert seen == [(0, False)]
    assert Entry.objects.values_list("votes", "gold").get(pk=lease.entry_id) == (votes, gold)
    assert (Label.objects.count(), imported.changed) == (6, 2 - len(votes))
    assert Label.objects.get(value="b").standing == (name == "Kim")


def test_an_items_rows_may_lie_far_apart_and_a_late_fault_stores_none(db, monkeypatch):
    monkeypatch.setattr(spools, "_ROWS_AT_ONCE", 2)
    criterion = judged(make_pairs(count=3))
    rows = [LabelRow(f"{name} {n}", str(n), "a", name) for name in ("Kim", "Lee") for n in (1, 2, 3)]
    with pytest.raises(InputError, match="last: An earlier row gives this item another label"):
        import_labels(criterion, iter([*rows, LabelRow("last", "1", "b", "Kim")]))
    assert not Label.objects.exists()
    assert import_labels(criterion, iter(rows)).added == 6
    assert list(Entry.objects.values_list("votes", flat=True)) == [["a", "a"]] * 3


def test_a_file_that_is_wrong_throughout_is_not_read_to_its_end(db):
    rows = (LabelRow("row", f"unknown {n}", "a") for n in range(20_000))
    with pytest.raises(InputError, match="The rest of the file was not checked"):
        import_labels(judged(make_pairs(count=1)), rows)
    assert len(list(rows)) > 10_000


def test_an_item_takes_only_so_many_votes_from_a_file(db):
    rows = [LabelRow("row", "1", "a", f"person {n}") for n in range(limits.VOTES + 1)]
    with pytest.raises(InputError, match="up to 500 labels"):
        import_labels(judged(make_pairs(count=1)), rows)


def test_rows_that_give_no_label_are_reported(db, save):
    source = save("l.csv", "Round one\nid,Kim,Lee\n1,a,b\n2,,\n")
    imported = import_labels(judged(make_pairs(count=2)), read_labels(source, ["Kim", "Lee"]), "picked")
    assert imported.notes == [
        "Not read as data: l.csv, row 1: It stands above the table.",
        "1 row was skipped. l.csv, row 4: No reviewer's column has a label.",
    ]
