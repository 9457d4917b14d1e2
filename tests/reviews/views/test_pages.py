import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils.html import strip_tags

from judging.batches.deletion import delete_batch
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.models import Run
from reviews.models import Entry, Label, Lease, Sample
from reviews.offline.draws import draw_items
from reviews.queue.assignments import BOTH, LABELS, assign_reviewers
from reviews.queue.leases import serve_next
from reviews.queue.status import read_status
from reviews.sampling.samples import set_audit_size, set_overlap
from tests.support.batches import make_choices, make_pairs
from tests.support.queues import begin_run, conclude, criterion_of, judged, label_ids, vote, work_through

UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")


@pytest.fixture
def client(client, reviewer):
    client.force_login(reviewer)
    return client


def visit(client, criterion, name="review", *more):
    return client.get(reverse(name, args=[criterion.pk, *more]))


def show(client, criterion, name="review"):
    """Ask for an item, as the page does once it has loaded."""
    return client.post(reverse(name, args=[criterion.pk]))


def press(client, criterion, shown, choice="left", **fields):
    fields = {"lease": UUID.search(shown.text)[0], "choice": choice} | fields
    return client.post(reverse("review-label", args=[criterion.pk]), fields)


def test_items_with_the_same_words_give_the_same_html_whatever_else_is_known_of_them(db, client):
    rows = [
        ItemRow(
            f"secret-{n}",
            "Q",
            ["Same", "Same "],
            [f"secret-{n}", "secret"],
            f"secret-{n}",
            claim="a",
            extra={"secret": n},
        )
        for n in range(8)
    ]
    batch = create_batch("blind", "pair", rows)
    outcomes = iter(["a", "b", "conflict", "failed"] * 2)
    run = begin_run(batch)
    for item in batch.items.all():
        conclude(run, [item], next(outcomes))
    shown = show(client, run.criterion)
    assert not re.search("secret|conflict|audit", visit(client, run.criterion).text + shown.text)
    pages = set()
    for _ in range(7):
        shown = press(client, run.criterion, shown)
        pages.add(re.sub("</?mark>| ", "", UUID.sub("", shown.text)))
    assert len(pages) == 1
    assert not re.search("secret|checked|autofocus|Reply", pages.pop())


def test_the_page_holds_no_item_and_asks_its_own_address_for_one(criterion, client):
    page = visit(client, criterion).text
    assert (UUID.search(page), Lease.objects.count()) == (None, 0)
    [address] = re.findall(r'hx-post="([^"]+)" hx-trigger="load', page)
    assert address == reverse("review", args=[criterion.pk])
    assert UUID.search(client.post(address).text)[0] == str(Lease.objects.get().pk)


def test_what_is_on_the_left_is_what_left_means(criterion, client):
    shown = show(client, criterion)
    for _ in range(12):
        number, place = re.search(r"Reply (\d+)\.(\d)", strip_tags(shown.text)).groups()
        shown = press(client, criterion, shown, note="a\0b")
        label = Label.objects.last()
        assert (label.entry.item.external_id, label.value, label.note) == (number, "ab"[int(place) - 1], "a\ufffdb")


def test_markdown_renders_and_html_stays_text(db, client):
    criterion = judged(
        create_batch("marked", "pair", [ItemRow("1", "**Q**", ["<script>x</script>", ""], reference="R")])
    )
    criterion.guidelines = "Be *fair* <b>"
    criterion.save()
    text = visit(client, criterion).text + show(client, criterion).text
    for part in ("<strong>Q</strong>", "&lt;script&gt;x", "(empty)", "<em>fair</em> &lt;b&gt;", "Reference answer"):
        assert part in text


@pytest.mark.parametrize("fields", [{"choice": "best"}, {"lease": "1"}, {"lease": "0" * 32}, {"note": "x" * 2001}])
def test_a_refused_label_is_not_marked_as_accepted(criterion, client, fields):
    response = press(client, criterion, show(client, criterion), **fields)
    assert (response.status_code, response.get("Review-Accepted"), Label.objects.count()) == (422, None, 0)


def test_undo_brings_back_the_note(criterion, client):
    following = press(client, criterion, show(client, criterion), note="</textarea> close call")
    response = client.post(reverse("review-undo", args=[criterion.pk]), {"lease": UUID.search(following.text)[0]})
    assert "&lt;/textarea&gt; close call</textarea>" in response.text
    assert read_status(criterion).labelled == 0


@pytest.mark.parametrize("count", [20, 2000])
def test_label_plus_next_takes_the_same_queries_at_any_size(db, client, count, django_assert_num_queries):
    criterion = judged(make_pairs(count=count))
    set_audit_size(criterion, count)
    label_ids(criterion, [item.external_id for item in draw_items(criterion, count // 2)[: count // 4]])
    shown = show(client, criterion)
    with django_assert_num_queries(13 if connection.vendor == "postgresql" else 19):
        assert "Reply" in press(client, criterion, shown).text


def test_label_plus_next_scans_no_large_table(db, client):
    criterion = judged(make_pairs(count=5000))
    label_ids(criterion, [item.external_id for item in draw_items(criterion, 3000)[:2000]])
    Lease.objects.bulk_create(Lease(sample=criterion.sample, entry=each) for each in Entry.objects.all()[:2000])
    set_audit_size(criterion, 5000)
    shown = show(client, criterion)
    postgresql = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        if postgresql:
            cursor.execute("ANALYZE")
        with CaptureQueriesContext(connection) as queries:
            press(client, criterion, shown)
        plans = []
        statements = (sql for query in queries for sql in query["sql"].split("; "))
        for sql in (sql for sql in statements if sql.lstrip().startswith(("SELECT", "UPDATE"))):
            cursor.execute(f"EXPLAIN {'' if postgresql else 'QUERY PLAN'} {sql}")
            plans += [row[-1] for row in cursor.fetchall()]
    plan = "\n".join(plans)
    assert not re.search(r"(Seq Scan on|SCAN) (reviews_(entry|label|lease)|judging_(item|outcome))", plan), plan
    assert all(index in plan for index in ("entry_awaited", "entry_draw_order", "lease_by_expiry")), plan
    assert postgresql or "drawn=? AND key>?" in plan


def test_all_done_shows_only_when_nothing_more_can_come(criterion, client, reviewer, people):
    set_audit_size(criterion, 0)
    held = serve_next(criterion, people[0])
    work_through(criterion, reviewer)
    assert "All done" not in show(client, criterion).text + client.get(reverse("queues")).text
    assert "Other people have the last items open" in show(client, criterion).text
    vote(held, "a")
    assert "All done" in show(client, criterion).text
    criterion.runs.update(state=Run.State.RUNNING)
    assert "The judge has not finished" in (text := show(client, criterion).text)
    assert "All done" not in text


def test_only_an_adjudicator_sees_other_peoples_votes(criterion, client, reviewer, people):
    set_overlap(criterion, 100, 2)
    lease = serve_next(criterion, people[0])
    vote(lease, "a")
    Label.objects.update(note="private remark")
    people[0].leases.all().delete()
    Entry.objects.exclude(pk=lease.entry_id).update(wanted=0)
    shown = show(client, criterion)
    assert Lease.objects.get(pk=UUID.search(shown.text)[0]).entry_id == lease.entry_id
    assert "private remark" not in shown.text
    press(client, criterion, shown, "tie")
    assert [ask(client, criterion, "adjudicate").status_code for ask in (visit, show)] == [403, 403]

    assign_reviewers(criterion.batch, {reviewer.pk: BOTH})
    assert "Adjudicate 1" in client.get(reverse("queues")).text
    shown = show(client, criterion, "adjudicate")
    side = 1 if re.search(r"Reply \d+\.(\d)", strip_tags(shown.text))[1] == "1" else 2
    assert f"<strong>Answer {side}</strong>: private remark" in shown.text
    press(client, criterion, shown, str(side))
    assert Entry.objects.values_list("gold", "ruled").get(pk=lease.entry_id) == ("a", True)


def test_a_reviewer_is_kept_out_of_other_batches(criterion, client, people):
    shown = show(client, criterion)
    assign_reviewers(criterion.batch, {people[0].pk: LABELS})
    responses = [press(client, criterion, shown), show(client, criterion), visit(client, criterion, "own-labels")]
    assert [response.status_code for response in [*responses, visit(client, criterion)]] == [403] * 4
    assert "No queue is open to you" in client.get(reverse("queues")).text


def test_a_deleted_batch_and_multiple_choice_have_no_queue(criterion, client):
    shown = show(client, criterion)
    delete_batch(criterion.batch)
    assert press(client, criterion, shown).status_code == 404
    choices = criterion_of(make_choices())
    assert [ask(client, choices).status_code for ask in (visit, show)] == [403, 403]


def test_a_reviewer_revises_their_own_labels_only(criterion, client, people):
    press(client, criterion, show(client, criterion), "left")
    vote(serve_next(criterion, people[0]), "a")
    own, other = Label.objects.all()
    listing = visit(client, criterion, "own-labels").text
    assert (listing.count("Revise"), "secret" in listing) == (1, False)
    assert visit(client, criterion, "revise-label", other.pk).status_code == 404

    shown = visit(client, criterion, "revise-label", own.pk)
    assert "Your label is “Answer 1”" in shown.text
    assert press(client, criterion, shown, "right")["HX-Redirect"] == reverse("own-labels", args=[criterion.pk])
    assert Entry.objects.get(pk=own.entry_id).votes == [own.order[1]]


def test_an_admin_labels_a_chosen_item_as_picked_even_before_a_run(db, admin_client):
    batch = make_pairs()
    criterion, item = criterion_of(batch), batch.items.first()
    response = press(admin_client, criterion, visit(admin_client, criterion, "review-item", item.pk), "tie")
    assert response["HX-Redirect"].startswith(reverse("item", args=[batch.pk, item.pk]))
    assert Label.objects.values_list("source", "entry__gold", "entry__drawn").get() == ("picked", "tie", False)


def act(client, criterion, action, **fields):
    return client.post(reverse(f"labelling-{action}", args=[criterion.batch_id]), fields, follow=True)


def test_the_labelling_tab_changes_the_settings(criterion, admin_client):
    fields = {"audit_size": 30, "overlap_percent": 10, "overlap_reviewers": 3, "held_out_percent": 0}
    assert act(admin_client, criterion, "settings", **fields | {"audit_size": 10**20}).status_code == 400
    assert "40 items are waiting" in act(admin_client, criterion, "settings", **fields).text
    assert Sample.objects.values(*fields, "adaptive").get() == fields | {"adaptive": False}


def test_the_labelling_tab_draws_imports_and_releases(criterion, admin_client):
    page = act(admin_client, criterion, "draw", count=5, format="sheet").text
    sheet = admin_client.get(re.search(r'"refresh" content="0; url=([^"]+)"', page)[1]).getvalue().decode()
    ticket = UUID.search(sheet)[0]

    def upload(label):
        file = SimpleUploadedFile("sheet.csv", f"ticket,label\n{ticket},{label}\n".encode())
        return act(admin_client, criterion, "import", file=file, reviewer="script", simulated="on").text

    assert "is not one of: left, right" in upload("&lt;best")
    text = upload("tie")
    assert all(part in text for part in ("Labels added: 1.", "1 label is simulated", "Draw 1: 4 of 5 reserved"))
    act(admin_client, criterion, "release")
    assert read_status(criterion).reserved == 0


def test_the_labelling_tab_assigns_reviewers(criterion, admin_client, people):
    act(admin_client, criterion, "assign", **{f"account_{people[1].pk}": "adjudicates", f"account_{people[2].pk}": ""})
    assert list(criterion.batch.assignments.values_list("user", "adjudicates")) == [(people[1].pk, True)]


def test_a_viewer_sees_the_status_and_no_form(criterion, client, viewer):
    client.force_login(viewer)
    text = client.get(reverse("labelling", args=[criterion.batch_id])).text
    assert ("100 items are waiting" in text, "Queue settings" in text) == (True, False)
    assert act(client, criterion, "release").status_code == 403
