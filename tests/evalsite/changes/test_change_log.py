import getpass

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from calibration.goals.settling import remove_goal
from evalsite.accounts import invitations, tokens
from evalsite.accounts.models import Change, Token
from evalsite.changes.recording import acting
from judging.judges.versions import save_judge
from judging.models import Judge, Run, Upload
from reviews.queue.leases import serve_next
from tests.support.api import jsonl_file
from tests.support.batches import make_pairs
from tests.support.queues import judged
from tests.support.results import label_drawn
from tests.support.runs import judge_batch, start
from tests.support.workers import run_here

pytestmark = pytest.mark.django_db(transaction=True)


def logged():
    return list(Change.objects.order_by("pk").values_list("actor", "action", "subject"))


def test_changes_to_people_name_the_person_before_and_after(admin_client, viewer):
    admin_client.post(f"/people/{viewer.pk}/role/", {"role": "reviewer"})
    admin_client.post(f"/people/{viewer.pk}/deactivate/")
    admin_client.post("/people/invite/", {"role": "viewer", "note": "Bo"})
    assert logged() == [
        ("admin", "Changed a role", "viewer (viewer) → viewer (reviewer)"),
        ("admin", "Deactivated an account", "viewer (reviewer)"),
        ("admin", "Made an invitation", "Bo · viewer"),
    ]


def test_a_batch_keeps_its_name_in_the_log_after_it_is_gone(admin_client):
    batch = make_pairs("first", count=2)
    settings = reverse("batch-settings", args=[batch.pk])
    admin_client.post(settings, {"action": "batch", "name": "second", "subject": "new"})
    admin_client.post(settings, {"action": "new", "new-name": "tone", "new-question": "Which is kinder?"})
    admin_client.post(reverse("batch-delete", args=[batch.pk]), {"labels": "0"})
    assert logged() == [
        ("admin", "Changed a batch", "first → second"),
        ("admin", "Added a criterion", "second · tone"),
        ("admin", "Deleted a batch", "second"),
    ]


def test_a_run_is_named_by_its_batch_and_judge(admin_client):
    judge = Judge.objects.create(name="strict", provider="simulated")
    run = Run.objects.create(criterion=make_pairs(count=2).criteria.get(), judge=judge, strategy="swap")
    admin_client.post(reverse("run-cancel", args=[run.pk]))
    assert logged() == [("admin", "Cancelled a run", "pairs · strict (swap)")]


def test_each_button_on_a_batch_writes_its_line(admin_client):
    batch = make_pairs(count=80)
    run = judge_batch(batch, save_judge("sim", provider="simulated", concurrency=64, parameters={"position_bonus": 3}))
    label_drawn(batch, 60)
    pilot = judge_batch(batch, run.judge, strategy="single", pilot=1)
    queue = {"audit_size": 30, "overlap_percent": 0, "overlap_reviewers": 2, "held_out_percent": 0}
    for route, thing, fields, action in [
        ("labelling-settings", batch, queue, "Changed a queue’s settings"),
        ("labelling-draw", batch, {"count": 1, "format": "sheet"}, "Drew items for offline labelling"),
        ("labelling-release", batch, {}, "Released reserved items"),
        (
            "labelling-import",
            batch,
            {"file": jsonl_file("a.jsonl", [{"id": 1, "label": "a"}]), "reviewer": "script"},
            "Imported labels",
        ),
        ("labelling-assign", batch, {}, "Assigned reviewers"),
        ("plan-labels", batch, {"more": 5}, "Resized the audit"),
        ("goal", batch, {"aim": "min_rate", "percent": 50}, "Set a goal"),
        ("goal", batch, {"remove": ""}, "Removed a goal"),
        ("batch-archive", batch, {}, "Archived a batch"),
        ("batch-archive", batch, {"restore": ""}, "Restored a batch"),
        ("watch", batch, {"days": 7}, "Changed the drift checks"),
        ("alert-acknowledge", run.alerts.filter(state="open").first(), {}, "Acknowledged an alert"),
        ("run-resume", pilot, {}, "Resumed a run"),
        ("run-pause", pilot, {}, "Paused a run"),
    ]:
        admin_client.post(f"{reverse(route, args=[thing.pk])}?run={run.pk}", fields)
        assert [(actor, done, subject.split(" · ")[0]) for actor, done, subject in logged()] == [
            ("admin", action, "pairs")
        ]
        Change.objects.all().delete()


def test_what_was_refused_or_only_read_is_not_logged(admin_client, admin, viewer):
    batch = make_pairs(count=2)
    admin_client.get("/people/")
    admin_client.post(f"/people/{admin.pk}/deactivate/")
    admin_client.post(reverse("batch-settings", args=[batch.pk]), {"action": "batch", "name": ""})
    admin_client.post(reverse("batch-delete", args=[batch.pk]), {"labels": "7"})
    admin_client.post("/login/", {"username": "viewer", "password": "guess"})
    admin_client.post(invitations.invitation_link("viewer", ""), {"username": "ada", "password": "x", "again": "x"})
    admin_client.post("/people/links/0/revoke/")
    admin_client.post("/language/", {"language": "en"})
    Client().post(f"/people/{viewer.pk}/deactivate/")
    assert logged() == []


def test_no_password_link_or_token_reaches_the_log(client):
    given = {"username": "ada", "password": "plums in winter", "again": "plums in winter"}
    client.post(invitations.first_start_link(""), given)
    client.post("/account/tokens/", {"name": "gate"})
    client.post("/account/password/", given | {"current": "plums in winter"})
    Client().post("/login/", given)
    assert logged() == [
        ("ada", "Signed in", "ada (admin)"),
        ("ada", "Used a one-time link", "ada (admin)"),
        ("ada", "Made an API token", "gate · ada (admin)"),
        ("ada", "Changed their password", "ada (admin)"),
        ("ada", "Signed in", "ada (admin)"),
    ]


def test_the_api_is_logged_under_the_tokens_owner(admin):
    api = Client(headers={"Authorization": f"Bearer {tokens.create_token(admin, 'script')}"})
    batch = make_pairs(count=2)
    judge = api.post("/api/judges", {"name": "strict", "provider": "simulated"}, "application/json")
    assert judge.status_code == 200, judge.text
    Token.objects.update(used_at=None)
    assert api.post(f"/api/batches/{batch.pk}/forecast", {"judge": "strict"}, "application/json").status_code == 200
    assert [api.delete(f"/api/batches/{odd}").status_code for odd in ["x", "%00", 10**30]] == [422, 422, 404]
    api.post(f"/api/batches/{batch.pk}/runs", {"judge": "strict"}, "application/json")
    api.delete(f"/api/batches/{batch.pk}")
    assert logged() == [
        ("admin", "Saved a judge", "strict"),
        ("admin", "Started a run", "pairs · strict (swap)"),
        ("admin", "Deleted a batch", "pairs"),
    ]
    assert {change.channel for change in Change.objects.all()} == {"api"}


def test_the_review_key_press_costs_no_query(reviewer, settings):
    criterion = judged(make_pairs(count=10), "a")

    def count_queries():
        client, lease = Client(), serve_next(criterion, reviewer)
        client.force_login(reviewer)
        with CaptureQueriesContext(connection) as queries:
            response = client.post(reverse("review-label", args=[criterion.pk]), {"lease": lease.pk, "choice": "tie"})
        assert response.status_code == 200
        return len(queries)

    with_the_log = count_queries()
    others = [name for name in settings.MIDDLEWARE if "log_changes" not in name]
    assert len(others) == len(settings.MIDDLEWARE) - 1
    settings.MIDDLEWARE = others
    assert (with_the_log, logged()) == (count_queries(), [])


def test_commands_are_logged_under_the_systems_account(tmp_path):
    assert [run_here("adduser", "ada", "--role", "viewer") for _ in range(2)] == [0, 2]
    run_here("token", "ada", "--name", "gate")
    run_here("token", "ada", "--name", "gate", "--revoke")
    (tmp_path / "items.csv").write_text("prompt,answer\nWhy?,Because.\n")
    run_here("upload", tmp_path / "items.csv", "--name", "reasons")
    rows = Change.objects.order_by("pk").values_list("action", "subject", "actor", "channel")
    assert {row[2:] for row in rows} == {(getpass.getuser(), "command")}
    assert [row[:2] for row in rows] == [
        ("Created an account", "ada (viewer)"),
        ("Made a password link", "ada (viewer)"),
        ("Made an API token", "gate · ada (viewer)"),
        ("Revoked an API token", "gate · ada (viewer)"),
        ("Imported a batch", "reasons"),
    ]


def test_the_page_searches_and_pages_for_admins_only(admin_client, viewer):
    Change.objects.bulk_create(Change(actor="ada", action="Saved a judge", subject=f"<j{n}>") for n in range(101))
    Change.objects.create(actor="bo", channel="api", action="Deleted a batch", subject="old")

    first = admin_client.get("/changes/?q=ADA")
    assert [change.subject for change in first.context["changes"]] == [f"<j{n}>" for n in range(100, 0, -1)]
    assert "&lt;j100&gt;" in first.text
    second = admin_client.get(f"/changes/?q=ADA&before={first.context['older']}")
    assert ([change.subject for change in second.context["changes"]], second.context["older"]) == (["<j0>"], None)
    for query in ["q=%00", "before=x", f"before=-{10**30}"]:
        assert "No change matches" in admin_client.get(f"/changes/?{query}").text

    admin_client.force_login(viewer)
    assert admin_client.get("/changes/").status_code == 403


def test_a_new_version_of_a_judge_is_named_and_an_idle_click_is_not_logged(admin_client):
    run = start(make_pairs(), save_judge("sim", provider="simulated"))
    with acting(Change.Channel.COMMAND, lambda: "ops"):
        save_judge("sim", parameters={"noise": 0.1})
        remove_goal(run.criterion)
    upload = Upload.objects.create(name="late", file_names=[], state="importing")
    assert admin_client.post(f"/upload/{upload.pk}/discard/").status_code == 302
    assert list(Change.objects.values_list("action", "subject")) == [("Saved a judge", "sim v2")]
