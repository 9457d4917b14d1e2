"""The queue of changed prompts."""

import re

import pytest
from django.urls import reverse

from calibration.results.updates import update_comparison_goals
from judging.batches.context import change_context
from judging.batches.criteria import edit_criterion
from judging.batches.deletion import delete_batch
from judging.errors import InputError
from reviews.models import Comparison, Label, Lease
from reviews.queue.assignments import LABELS, assign_reviewers
from reviews.queue.leases import serve_next
from reviews.versions.blind_queue import save_answer, serve_answer, undo_answer
from tests.support.queues import expire_leases
from tests.support.results import run_command
from tests.support.versions import answer_rows, truth_of

pytestmark = pytest.mark.django_db
GOAL = ("goal", "v2", "--baseline", "v1")


@pytest.fixture
def comparison(versions):
    versions.judged("v1", answer_rows(200, model="walrus-1"))
    versions.judged("v2", answer_rows(200, wrong=range(70), reworded=range(100), model="walrus-2"))
    run_command(*GOAL, "--max-drop", 0.05)
    return Comparison.objects.get()


def answer(comparison, lease):
    return save_answer(comparison, lease.user, lease.pk, truth_of(lease.entry.item.text.answers[0]), "")


def place(lease):
    return lease.entry.item.external_id, lease.entry.item.batch.name


@pytest.mark.slow
def test_both_answers_go_to_one_person_until_it_is_settled(comparison, reviewer, admin_client):
    shown, lease = [], serve_answer(comparison, reviewer)
    while lease:
        shown.append(place(lease))
        lease = answer(comparison, lease)
    assert 10 < len(shown) < 100 and all(int(id[1:]) < 100 for id, _batch in shown)
    assert [id for id, _batch in shown[::2]] == [id for id, _batch in shown[1::2]]
    assert {batch for _id, batch in shown[::2]} == {"v1", "v2"}
    assert run_command(*GOAL).startswith("Fail: the difference is −35 points")
    assert "v2 against v1" not in admin_client.get(reverse("queues")).text

    undone = undo_answer(comparison, reviewer, None, "")
    assert (place(undone), Comparison.objects.get().goal) == (shown[-1], "open")
    assert answer(comparison, undone) is None


def test_two_people_get_different_prompts_and_what_one_leaves_comes_back(comparison, reviewer, admin):
    second = answer(comparison, serve_answer(comparison, reviewer))
    assert serve_answer(comparison, reviewer) == second
    theirs = serve_answer(comparison, admin)
    assert place(theirs)[0] != place(second)[0]
    expire_leases()
    assert place(serve_answer(comparison, admin)) == place(second)
    answer(comparison, second)
    answer(comparison, second)
    assert Label.objects.count() == 2


def test_the_batchs_own_queue_goes_on_beside_it(comparison, reviewer):
    lease = serve_answer(comparison, reviewer)
    assert serve_next(lease.sample.criterion, reviewer).comparison is None
    assert place(serve_answer(comparison, reviewer)) == place(lease)


def test_the_page_names_no_version_and_needs_rights_in_both(comparison, reviewer, admin, client):
    client.force_login(reviewer)
    address = reverse("review-changes", args=[comparison.pk])
    assert address in client.get(reverse("queues")).text
    first = client.post(address).text
    second = client.post(f"{address}label/", {"lease": Lease.objects.get().pk, "choice": "pass"}).text
    for text in (first, second):
        assert not re.search(r"walrus|\bv[12]\b|/review/\d", text) and "the sum is" in text
    assign_reviewers(comparison.baseline.batch, {admin.pk: LABELS})
    assert client.post(address).status_code == 403
    assert address not in client.get(reverse("queues")).text


def test_imported_labels_settle_it_and_a_removed_goal_closes_it(comparison, versions, reviewer):
    versions.label("v2", versions.draw(50))
    update_comparison_goals()
    assert (Comparison.objects.get().goal, versions.draw(5)) == ("settled", [])
    assert "no goal" in run_command(*GOAL, "--remove")
    assert serve_answer(comparison, reviewer) is None and len(versions.draw(5)) == 10


def test_deleting_the_baseline_keeps_the_other_batchs_labels(comparison, reviewer):
    answer(comparison, answer(comparison, serve_answer(comparison, reviewer)))
    delete_batch(comparison.baseline.batch)
    assert list(Label.objects.values_list("entry__item__batch__name", flat=True)) == ["v2"]
    assert not Comparison.objects.exists()


def test_prompts_that_change_with_the_context_enter_the_queue_and_the_question_is_fixed(versions, reviewer):
    versions.upload("v1", answer_rows(4, docs="Old."))
    second = versions.upload("v2", answer_rows(4, docs="New."))
    assert run_command(*GOAL, "--max-drop", 0.05).startswith("Pass: no answer has changed")
    change_context(second, ["docs"], [])
    assert serve_answer(Comparison.objects.get(), reviewer)
    with pytest.raises(InputError, match="question is fixed"):
        edit_criterion(second.criteria.get(), "overall quality", "Is it short?", "")
