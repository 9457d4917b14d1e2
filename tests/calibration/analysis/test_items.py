"""The list of items and an item's page."""

import pytest

from calibration.analysis.item_filters import ItemFilter, find_items
from calibration.results.updates import update_criterion
from judging.batches.saving import create_batch
from judging.batches.scope import Scope
from judging.formats.layouts.rows import ItemRow
from judging.formats.layouts.verdicts_and_labels import LabelRow, VerdictRow
from judging.runs.recorded import record_verdicts
from reviews.models import Sample
from reviews.offline.importing import import_labels
from tests.support.batches import make_pairs
from tests.support.results import label_all, record, report_on, sloppy, truth

pytestmark = pytest.mark.django_db


def list_ids(run, **wanted):
    scope, ids, after = Scope(run.criterion.batch, run.criterion, run), [], None
    while True:
        page = find_items(scope, ItemFilter(**wanted, after=after))
        ids += [item.external_id for item in page.items]
        if (after := page.after) is None:
            return ids


def test_filters_and_pages_list_each_match_once():
    batch = make_pairs(count=130)
    run = record(batch)
    assert list_ids(run) == [str(n) for n in range(1, 131)]
    assert list_ids(run, outcome="conflict", category="maths") == [str(n) for n in range(10, 131, 10)]
    assert list_ids(run, bias="position") == list_ids(run, outcome="conflict")
    assert list_ids(run, id="7") == ["7"]
    assert (len(list_ids(run, label="unlabelled")), list_ids(run, label="labelled")) == (130, [])


def test_held_out_disagreements_show_nowhere(admin_client):
    batch = make_pairs(count=200)
    run = record(batch)
    label_all(batch, reviewer="first-labeller")
    sample = Sample.objects.get()
    wrong = [item for item in batch.items.order_by("pk") if sloppy(item) != truth(item)]
    hidden, shown = ([item for item in wrong if sample.holds_out(item.pk, item.key) == held] for held in (True, False))
    assert list_ids(run, label="disagrees") == [item.external_id for item in shown]
    report_on(batch)
    assert set() < set(list_ids(run, bias="length")) < {item.external_id for item in shown}
    assert "first-labeller" in admin_client.get(f"/batches/{batch.pk}/items/{shown[0].pk}/").text
    assert "first-labeller" not in admin_client.get(f"/batches/{batch.pk}/items/{hidden[0].pk}/").text
    assert "held out" in admin_client.get(f"/batches/{batch.pk}/items/", {"id": hidden[0].external_id}).text


def test_the_items_behind_a_length_bias_are_those_where_the_judge_went_longer_than_people():
    rows = [ItemRow(id, f"Question {id}", answers) for id, answers in [("1", ["long", "s"]), ("2", ["s", "long"])]]
    batch = create_batch("lengths", "pair", [*rows, ItemRow("3", "Question 3", ["long", "s"])])
    run = record(batch, lambda item: "a")
    report_on(batch)
    assert list_ids(run, bias="length") == ["1", "3"]
    label_all(batch, lambda item: "a" if item.external_id == "3" else "b")
    Sample.objects.update(held_out_percent=0)
    assert list_ids(run, bias="length") == ["1"]


def test_users_text_stays_text_on_every_page(admin_client):
    mark = "<i>x</i>"
    rows = [
        ItemRow(f"{n}{mark}", mark, [mark, mark], [f"{n % 2}{mark}", mark], mark, mark, extra={mark: mark})
        for n in range(40)
    ]
    batch = create_batch(mark, "pair", rows)
    criterion = batch.criteria.get()
    verdicts = [VerdictRow("", row.id, order, "first", f"{order} {mark}") for row in rows for order in ("ab", "ba")]
    run = record_verdicts(criterion, mark, verdicts)
    import_labels(criterion, [LabelRow("", row.id, "a", mark, mark) for row in rows])
    Sample.objects.update(held_out_percent=0)
    update_criterion(criterion.pk)
    item = f"items/{batch.items.first().pk}/"
    pages = [f"/batches/{batch.pk}/{page}" for page in ("", "biases/", "comparison/", "leaderboard/", "items/", item)]
    for url in ["/", "/alerts/", f"/judges/{run.judge_id}/history/", *pages]:
        text = admin_client.get(url).text
        assert "&lt;i&gt;x" in text and mark not in text, url
    assert "ab &lt;i&gt;" in text and "ba &lt;i&gt;" in text


@pytest.mark.parametrize("query", ["after=-1", "after=" + "9" * 30, "id=%00", "outcome=what", "bias=x", "category=%00"])
def test_a_bad_filter_lists_nothing(admin_client, query):
    batch = make_pairs()
    assert "No item matches" in admin_client.get(f"/batches/{batch.pk}/items/?{query}").text
