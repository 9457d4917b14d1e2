"""No vote or note is lost, and any gold label can be overruled."""

import re
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.urls import reverse

from judging.errors import InputError
from judging.formats.layouts.verdicts_and_labels import LabelRow
from reviews.models import Entry, Label, Sample
from reviews.offline.importing import import_labels
from reviews.queue.assignments import ADJUDICATES, assign_reviewers
from reviews.queue.leases import pick_item, reopen_label, save_label, serve_next, undo_label
from tests.support.api import Api, jsonl_file
from tests.support.queues import expire_leases, label_ids, vote
from tests.support.results import report_on, run_command

FIRST = [{"id": "1", "label": "a"}, {"id": "2", "label": "a"}]
SECOND = [{"id": "1", "label": "a"}, {"id": "2", "label": "b"}, {"id": "3", "label": "b"}]


def standing():
    return sorted(Label.objects.filter(standing=True).values_list("entry__item__external_id", "reviewer", "value"))


def send(client, criterion, name, shown, **fields):
    lease = re.search(r'name="lease" value="([^"]+)"', shown.text)[1]
    return client.post(reverse(f"review-{name}", args=[criterion.pk]), {"lease": lease, "choice": "tie"} | fields)


def note_in(shown):
    return unescape(re.search(r"<textarea[^>]*>(.*?)</textarea>", shown.text, re.DOTALL)[1])


def upload(client, criterion, content, **fields):
    address = reverse("labelling-import", args=[criterion.batch_id])
    return client.post(address, {"file": SimpleUploadedFile("l.csv", content)} | fields, follow=True).text


def test_a_second_file_that_names_nobody_changes_no_vote_unless_told_to(criterion, save):
    first, second = save("first.jsonl", FIRST).path, save("second.jsonl", SECOND).path
    assert run_command("label", "pairs", first) == "Labels added: 2. Changed: 0. Unchanged: 0.\n"
    with pytest.raises(CommandError, match=r"(?s)second.jsonl, line 2: An earlier file.*--reviewer NAME.*--replace"):
        run_command("label", "pairs", second)
    assert standing() == [("1", "imported", "a"), ("2", "imported", "a")]
    assert run_command("label", "pairs", second, "--reviewer", "b") == "Labels added: 3. Changed: 0. Unchanged: 0.\n"
    assert run_command("label", "pairs", second, "--replace") == "Labels added: 1. Changed: 1. Unchanged: 1.\n"
    assert Label.objects.count() == 7


def test_the_page_and_the_api_name_their_own_fields(criterion, admin, admin_client):
    label_ids(criterion, [1, 2])
    assert "tick “Replace earlier votes that name nobody”" in upload(admin_client, criterion, b"id,label\n1,b\n")
    assert "Changed: 1." in upload(admin_client, criterion, b"id,label\n1,b\n", replace="on")
    api, path = Api(admin), f"/batches/{criterion.batch_id}/labels"
    assert "replace=true" in str(api.send(path, 400, file=jsonl_file("l.jsonl", SECOND)))
    done = api.send(path, file=jsonl_file("l.jsonl", SECOND), replace="true")
    assert (done["added"], done["changed"], done["unchanged"]) == (1, 2, 0)


@pytest.mark.parametrize(("note", "simulated"), [("another note", False), ("", True)])
def test_nor_does_it_replace_a_note_or_a_real_label(criterion, note, simulated):
    import_labels(criterion, [LabelRow("row 2", "1", "a", note="close")])
    with pytest.raises(InputError, match="votes would be lost"):
        import_labels(criterion, [LabelRow("row 2", "1", "a", note=note)], simulated=simulated)
    assert label_ids(criterion, [1]).unchanged == 1
    assert Label.objects.get().note == "close"


def test_the_upload_takes_an_encoding_and_names_the_row(criterion, admin_client):
    content = 'id,label,note\n1,a,"两\n行"\n2,best,\n'.encode("gb18030")
    assert "l.csv, row 3: The label “best”" in upload(admin_client, criterion, content, encoding="gb18030")
    upload(admin_client, criterion, content.replace(b"best", b"b"), encoding="gb18030")
    assert Label.objects.first().note == "两\n行"


def test_two_undos_keep_every_note(criterion, admin_client):
    shown = admin_client.post(reverse("review", args=[criterion.pk]))
    for note in ("first", "second"):
        shown = send(admin_client, criterion, "label", shown, note=note)
    shown = send(admin_client, criterion, "undo", shown, note="half typed")
    shown = send(admin_client, criterion, "undo", shown, note=note_in(shown))
    notes = [note_in(admin_client.post(reverse("review", args=[criterion.pk])))]
    for _ in range(3):
        shown = send(admin_client, criterion, "label", shown, note=note_in(shown))
        notes.append(note_in(shown))
    assert notes == ["first", "second", "half typed", ""]


def test_a_withdrawn_note_outlasts_the_lease(criterion, admin_client):
    address = reverse("review", args=[criterion.pk])
    send(
        admin_client, criterion, "undo", send(admin_client, criterion, "label", admin_client.post(address), note="kept")
    )
    expire_leases()
    shown = admin_client.post(address)
    assert {note_in(shown), note_in(send(admin_client, criterion, "label", shown))} == {"kept", ""}


def test_a_note_can_be_cleared(criterion, reviewer):
    save_label(criterion, reviewer, serve_next(criterion, reviewer).pk, "tie", "wrong item")
    lease = reopen_label(Label.objects.get(), reviewer)
    save_label(criterion, reviewer, lease.pk, "tie", "")
    assert (lease.note, list(Label.objects.values_list("note", "standing"))) == (
        "wrong item",
        [("wrong item", False), ("", True)],
    )


def test_a_label_imported_under_an_accounts_name_is_that_persons_to_revise(criterion, reviewer, client):
    label_ids(criterion, [7], "b", reviewer="Reviewer")
    label_ids(criterion, [8], "b", reviewer="someone else")
    client.force_login(reviewer)
    page = client.get(reverse("own-labels", args=[criterion.pk])).text
    assert (re.findall(r"Question (\d+)", page), "Answer B" in page) == (["7"], True)
    send(client, criterion, "label", client.get(re.search(r'href="([^"]+/mine/\d+/)"', page)[1]))
    assert standing() == [("7", "reviewer", "tie"), ("8", "someone else", "b")]


def test_an_adjudicator_overrules_a_unanimous_label_and_the_votes_stay(criterion, reviewer, client):
    Sample.objects.update_or_create(criterion=criterion, defaults={"held_out_percent": 0})
    for name in ("one", "two"):
        label_ids(criterion, [7, 8], "a", reviewer=name, sampling="random")
    client.force_login(reviewer)
    listed, entry = reverse("gold-labels", args=[criterion.pk]), Entry.objects.get(item__external_id="7")
    assert [client.get(each).status_code for each in (listed, reverse("overrule", args=[criterion.pk, entry.pk]))] == [
        403
    ] * 2
    assign_reviewers(criterion.batch, {reviewer.pk: ADJUDICATES})
    [address] = re.findall(r'href="([^"]+/gold/\d+/)"', client.get(listed, {"id": "7"}).text)
    shown = client.get(address)
    assert "The votes so far" in shown.text
    assert not re.search("secret|two", shown.text.replace("network", ""))
    send(client, criterion, "label", shown, note="both are wrong")
    assert list(entry.labels.values_list("value", "standing", "gold")) == [("a", True, "a")] * 2 + [
        ("tie", True, "tie")
    ]
    assert "Gold labels on which an adjudicator overruled the votes: 1." in report_on(criterion.batch)["notes"]


def test_an_admin_overrules_from_the_item_page_without_seeing_a_held_out_label(criterion, admin_client):
    Sample.objects.update_or_create(criterion=criterion, defaults={"held_out_percent": 100})
    label_ids(criterion, [7], "a")
    entry = Entry.objects.get(labelled=True)
    page = admin_client.get(reverse("item", args=[criterion.batch_id, entry.item_id])).text
    shown = admin_client.get(re.search(r'href="([^"]+)">Overrule', page)[1])
    assert "The votes so far" not in shown.text
    send(admin_client, criterion, "label", shown)
    assert Entry.objects.values_list("gold", "votes").get(labelled=True) == ("tie", ["a"])


def test_a_file_of_rulings_overrules_only_what_has_a_label(criterion, save, admin):
    label_ids(criterion, [1, 2])
    with pytest.raises(CommandError, match="line 3: The item has no label to overrule"):
        run_command("label", "pairs", save("a.jsonl", SECOND).path, "--overrule")
    file = jsonl_file("l.jsonl", SECOND[1:2])
    assert (
        Api(admin).send(f"/batches/{criterion.batch_id}/labels", file=file, overrule="true", reviewer="lead")["added"]
        == 1
    )
    assert Entry.objects.values_list("gold", "votes", "ruled").get(item__external_id="2") == ("b", ["a"], True)


def test_a_ruling_that_came_meanwhile_is_neither_replaced_unseen_nor_undone(criterion, admin, reviewer):
    assign_reviewers(criterion.batch, {reviewer.pk: ADJUDICATES})
    for name, label in [("one", "a"), ("two", "b")]:
        label_ids(criterion, [1, 2], label, reviewer=name)
    first = serve_next(criterion, reviewer, "ruling")
    second = vote(first, "a")
    for lease in (first, second):
        vote(pick_item(criterion, admin, lease.entry.item, "ruling"), "tie")
    with pytest.raises(InputError, match="ruled on this item since"):
        vote(second, "a")
    with pytest.raises(InputError, match="nothing to undo"):
        undo_label(criterion, reviewer, "ruling", second.pk)
    assert list(Entry.objects.filter(labelled=True).values_list("gold", flat=True)) == ["tie", "tie"]


def test_overruling_shows_no_votes_on_an_item_that_may_yet_come_for_a_blind_one(criterion, admin_client):
    Sample.objects.update_or_create(criterion=criterion, defaults={"held_out_percent": 0, "overlap_percent": 100})
    label_ids(criterion, [7])
    page = admin_client.get(reverse("overrule", args=[criterion.pk, Entry.objects.get(labelled=True).pk])).text
    assert ("becomes the gold label" in page, "The votes so far" in page) == (True, False)


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_importing_the_export_of_labels_changes_nothing(criterion, tmp_path, format):
    label_ids(criterion, [1, 2], "a", reviewer="one")
    label_ids(criterion, [2], "b", reviewer="one")
    for name, label in [("lead", "b"), ("admin", "tie")]:
        label_ids(criterion, [1], label, reviewer=name, overrule=True)
    run_command("export", "pairs", "--content", "labels", "--output", path := tmp_path / f"labels.{format}")
    assert run_command("label", "pairs", path) == "Labels added: 0. Changed: 0. Unchanged: 3.\n"
