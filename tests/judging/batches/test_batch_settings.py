import pytest
from django.core.management import CommandError, call_command

from judging.batches import deletion
from judging.batches.criteria import edit_criterion
from judging.batches.lookups import find_criterion, ready_batches
from judging.errors import InputError
from judging.formats.layouts.verdicts_and_labels import LabelRow, VerdictRow
from judging.models import Batch, Call, Item
from judging.runs.recorded import record_verdicts
from reviews.models import Label
from reviews.offline.importing import import_labels
from tests.support.batches import make_pairs

pytestmark = pytest.mark.django_db


@pytest.fixture
def batch():
    return make_pairs(count=5)


def judge(batch):
    rows = [VerdictRow("", str(n), order, "first") for n in range(1, 6) for order in ("ab", "ba")]
    record_verdicts(find_criterion(batch), "judge", rows)


def label(batch, *ids):
    import_labels(find_criterion(batch), [LabelRow("", id, "a", "kim") for id in ids], sampling="picked")


def change(client, batch, action, **fields):
    prefix = "" if action == "batch" else f"{action}-"
    data = {"action": action} | {prefix + name: value for name, value in fields.items()}
    page = client.post(f"/batches/{batch.pk}/settings/", data, follow=True).text
    batch.refresh_from_db()
    return page


def test_renaming_keeps_the_seed_and_refuses_a_taken_name(admin_client, batch):
    make_pairs("taken", 1)
    seed = batch.seed
    assert "Another batch is called “taken”" in change(admin_client, batch, "batch", name="taken", subject="old")
    change(admin_client, batch, "batch", name="june", subject="old")
    assert (batch.name, batch.subject, batch.seed) == ("june", "old", seed)


def test_a_run_fixes_the_subject_and_the_question_but_not_the_guidelines(admin_client, batch):
    change(admin_client, batch, "criterion", name="truth", question="Which is true?\r\nSay.")
    judge(batch)
    change(admin_client, batch, "batch", name="june", subject="old")
    change(admin_client, batch, "criterion", name="wit", question="Which is funny?", guidelines="Check dates.")
    criterion = find_criterion(batch)
    assert (batch.name, batch.subject) == ("june", "new")
    assert (criterion.asked_name, criterion.question, criterion.guidelines) == (
        "truth",
        "Which is true?\nSay.",
        "Check dates.",
    )


def test_a_label_fixes_the_question_too(batch):
    label(batch, "1")
    with pytest.raises(InputError, match="its question is fixed"):
        edit_criterion(find_criterion(batch), "wit", "Which is funny?", "")


def test_a_criterion_is_added_once(admin_client, batch):
    change(admin_client, batch, "new", name="safety", question="Which is safer?")
    call_command("addcriterion", "pairs", "safety", "--question", "Which is safer?")
    assert [criterion.name for criterion in batch.criteria.all()] == ["overall quality", "safety"]
    with pytest.raises(CommandError, match="already has a criterion called “safety”"):
        call_command("addcriterion", "pairs", "safety", "--question", "Which is kinder?")


def test_deleting_asks_first_and_again_if_labels_arrived_meanwhile(admin_client, batch):
    other, url = make_pairs("other", 2), f"/batches/{batch.pk}/delete/"
    judge(batch)
    label(batch, "1", "2")
    assert "2 labels" in admin_client.get(url).text
    label(batch, "3")
    assert "3 labels" in admin_client.post(url, {"labels": 2}).text
    assert Label.objects.count() == 3
    assert [admin_client.post(url, {"labels": 3}).status_code for _click in range(2)] == [302, 302]
    assert (Batch.objects.get(), Item.objects.count(), Label.objects.count(), Call.objects.count()) == (other, 2, 0, 0)


def test_a_large_batch_vanishes_at_once_and_is_cleared_by_a_worker(batch, monkeypatch):
    monkeypatch.setattr(deletion, "_ITEMS_IN_A_REQUEST", 2)
    monkeypatch.setattr(deletion, "_ITEMS_AT_ONCE", 2)
    deletion.delete_batch(batch)
    assert (ready_batches().count(), Item.objects.count()) == (0, 5)
    again = make_pairs(count=1)
    deletion.purge_abandoned()
    assert (Batch.objects.get(), Item.objects.count()) == (again, 1)
