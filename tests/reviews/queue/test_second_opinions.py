"""Blind second opinions, which change what the workbench trusts and nothing else."""

import pytest
from django.core.management import CommandError
from django.urls import reverse

from judging.errors import NotFoundError
from reviews.models import Label, Lease, SecondOpinion
from reviews.queue import second_opinions
from reviews.queue.leases import pick_item, save_label
from tests.support.improving import split_labelled
from tests.support.results import report_on

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def asked(improving, admin_client):
    run = improving.begin(40, 40)
    ids = [each["id"] for each in improving.bench()["disagreements"]]
    for each in [*ids, ids[0]]:
        admin_client.post(reverse("workbench-doubt", args=[run.criterion.batch_id]), {"item": each})
    return run, ids


def test_siding_with_the_judge_on_every_disagreement_moves_no_figure(improving, asked, reviewer, client):
    run, ids = asked
    before, labels = report_on(run.criterion.batch), Label.objects.count()
    client.force_login(reviewer)
    assert f"second opinion: {len(ids)}" in client.get(reverse("queues")).text
    shown = client.post(reverse("second-opinions", args=[run.criterion_id]))
    for _each in ids:
        assert "No unit" not in shown.text and "scripted" not in shown.text
        said = {"lease": shown.context["lease"].pk, "choice": "pass", "note": "Fine as it is."}
        shown = client.post(reverse("second-opinions-label", args=[run.criterion_id]), said)
    assert "All done" in shown.text
    assert (report_on(run.criterion.batch), Label.objects.count()) == (before, labels)
    bench = improving.bench()
    assert bench["disagreements"] == [] and [each["id"] for each in bench["doubted"]] == ids
    assert bench["doubted"][0]["notes"] == ["No unit.", "Fine as it is."]


def test_it_goes_to_nobody_who_has_seen_or_given_a_label(asked, admin, reviewer):
    run, ids = asked
    assert second_opinions.serve_item(run.criterion, admin) is None
    lease = pick_item(run.criterion, reviewer, run.criterion.batch.items.get(external_id=ids[0]))
    save_label(run.criterion, reviewer, lease.pk, "fail")
    assert {each.entry.item.external_id for each in second_opinions.list_awaited(reviewer)} == set(ids[1:])
    with pytest.raises(NotFoundError):
        second_opinions.save_opinion(run.criterion, reviewer, lease.pk, "pass", "")


def test_a_repeat_adds_nothing_an_undo_asks_again_and_a_late_opinion_is_kept(asked, reviewer, django_user_model):
    criterion, other = asked[0].criterion, django_user_model.objects.create_user("other", role="reviewer")
    first = second_opinions.serve_item(criterion, reviewer)
    second, again = (second_opinions.save_opinion(criterion, reviewer, first.pk, "pass", "Why") for _ in range(2))
    assert second == again and SecondOpinion.objects.exclude(reviewer="").count() == 1
    for _ in range(2):
        undone = second_opinions.undo_opinion(criterion, reviewer, second.pk, "")
    assert (undone, undone.note, first.entry.second_opinions.get().reviewer) == (first, "Why", "")

    Lease.objects.update(expires_at=None)
    theirs = second_opinions.serve_item(criterion, other)
    second_opinions.save_opinion(criterion, other, theirs.pk, "fail", "")
    second_opinions.save_opinion(criterion, reviewer, first.pk, "pass", "")
    assert list(first.entry.second_opinions.values_list("reviewer", "value")) == [
        ("other", "fail"),
        ("reviewer", "pass"),
    ]


def test_a_held_out_label_cannot_be_asked_about(improving):
    _shown, held = split_labelled(improving.begin(20, 20))
    with pytest.raises(CommandError, match="not held out"):
        improving.bench("--second-opinion", min(held))
