"""What needs attention, and where each alert leads."""

import json
import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from calibration.alerts.notifications import send_notifications
from calibration.goals.settling import set_goal
from calibration.models import Snapshot
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.judges.versions import save_judge
from judging.models import Run
from judging.runs.engine import work_until_done
from reviews.offline.draws import draw_items
from tests.support.api import Api
from tests.support.batches import make_choices, make_pairs, make_rankings, make_singles
from tests.support.exports import export_rows
from tests.support.results import label, label_all, record, run_command, truth
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db(transaction=True)


def listed(client, **query):
    return [row["standing"].scope.batch.name for row in client.get("/", query).context["rows"]]


def follow(client, page, words):
    return client.get(unescape(re.search(rf'href="([^"]+)">{words}<', page.text)[1]))


@pytest.fixture
def batches():
    made = {name: make_pairs(name) for name in ("biased", "failing", "unlabelled", "unjudged", "sound")}
    record(made["biased"], lambda item: "conflict" if int(item.external_id) % 2 else truth(item), "hasty")
    for name in ("failing", "unlabelled", "sound"):
        record(made[name], truth, f"judge {len(name)}")
    label_all(made["sound"]), label_all(made["failing"])
    set_goal(made["failing"].criteria.get(), 0.95)
    return made


def test_batches_that_need_attention_come_first_and_say_why(batches, viewer, client):
    client.force_login(viewer)
    assert listed(client) == ["biased", "failing", "unjudged", "unlabelled", "sound"]
    page = client.get("/").text
    reasons = (
        "Needs attention: 4",
        "favours the answer shown first",
        "and fails",
        "No run has",
        "too few labels",
        "Needs no attention",
    )
    assert sorted(reasons, key=page.rindex) == list(reasons) and "Acknowledge" not in page
    rows = json.loads(run_command("status", "--json"))
    assert rows == Api(viewer).get("/status")["items"]
    assert [row["urgency"] for row in rows] == ["critical", "warning", "waiting", "waiting", "none"]
    assert run_command("status", "--search", "hasty").startswith("biased (overall quality): critical")
    assert (listed(client, q="UN led"), listed(client, q="%\0")) == (["unlabelled"], [])


def test_an_archived_batch_keeps_everything_and_asks_for_nothing(batches, admin, admin_client, webhook):
    api, biased = Api(admin), batches["biased"]
    admin_client.post(f"/batches/{biased.pk}/archive/")
    send_notifications()
    assert "biased" not in listed(admin_client) and listed(admin_client, archived=1) == ["biased"]
    assert "biased" not in admin_client.get("/review/").text + admin_client.get("/alerts/").text + str(webhook.texts)
    assert (
        api.get("/alerts", batch_id=biased.pk)["count"] == 1 and api.get(f"/batches/{biased.pk}/report")["judged"] == 40
    )
    assert not api.post(f"/batches/{biased.pk}/archive?restore=true")["archived"]
    assert listed(admin_client)[0] == "biased"
    assert run_command("archive", "sound") == "sound: archived\n"


def test_the_queries_do_not_grow_with_the_batches(admin_client):
    counts = []
    for names in ("a", "bcdef"):
        for name in names:
            batch = make_pairs(name)
            record(batch, lambda item: "conflict" if int(item.external_id) % 2 else "a")
            label(batch, draw_items(batch.criteria.get(), 8)[1::2])
            label(batch, batch.items.order_by("-key")[:5])
            set_goal(batch.criteria.get(), 0.5)
        Snapshot.objects.filter(run__criterion__batch=batch).delete()
        with CaptureQueriesContext(connection) as captured:
            page = admin_client.get("/").text
        assert "being worked out" in page and "that were skipped" in page
        counts.append(len(captured))
    assert counts[0] == counts[1] <= 22


def test_from_an_alert_to_its_items_its_defence_and_both_runs_biases(admin_client, judge_server):
    batch = make_pairs(count=150)
    first = judge_batch(batch, judge_server.add_judge("wordy", concurrency=32))
    label_all(batch)
    dashboard = admin_client.get("/")
    items = admin_client.get(unescape(re.search(r'href="([^"]+bias=length)"', dashboard.text)[1]))
    assert items.context["rows"] and all(item.outcome != item.gold for item, *_ in items.context["rows"])

    form = follow(admin_client, dashboard, "Add a length penalty")
    fields = {
        field.name: field.value()
        for field in form.context["form"]
        if field.value() is not None and field.value() is not False
    }
    rerun = admin_client.post(form.wsgi_request.get_full_path(), fields, follow=True)
    assert not rerun.context["form"].errors
    assert (rerun.context["form"].draft.run.judge.version, rerun.context["form"].draft.run.strategy) == (2, "swap")
    admin_client.post(rerun.wsgi_request.get_full_path(), rerun.wsgi_request.GET.dict())
    second = work_until_done(Run.objects.first())
    page = follow(admin_client, admin_client.get(f"/runs/{second.pk}/"), "Compare with the other runs")
    assert [each.run for each in page.context["contenders"]] == [second, first]
    [_after, (before, severity)] = dict(page.context["biases"])["length_bias"]
    assert before.low > 0.1 and severity == "critical"


@pytest.mark.parametrize("make", [make_pairs, make_singles, make_rankings, make_choices])
def test_every_alerts_links_lead_somewhere(admin_client, make):
    parameters = {"position_bonus": 3, "noise": 2, "failure_rate": 0.1}
    batch = make(count=90)
    judge_batch(batch, save_judge("sim", provider="simulated", parameters=parameters, concurrency=64))
    page = admin_client.get("/alerts/").text
    links = re.findall(r'class="(help|button small)" href="([^"]+)"', page)
    assert links
    for style, link in links:
        found = admin_client.get(unescape(link))
        assert found.status_code == 200 and (style != "help" or found.context["rows"]), link
        assert "errorlist" not in found.text


def test_the_leaderboard_shows_and_exports_every_model(admin_client):
    models = [f"model-{n:02}" for n in range(60)]
    rows = [ItemRow(str(n), f"Q{n}", ["x", "y"], [models[n % 60], models[(n + 1) % 60]]) for n in range(120)]
    batch = create_batch("league", "pair", rows)
    criterion, url = record(batch, lambda item: "a").criterion, f"/batches/{batch.pk}/leaderboard/"
    pages = [admin_client.get(url, {"page": number}).text for number in (1, 2)]
    assert all(pages[0].count(f'"row">{model}<') == 2 and f'"col">{model}<' in "".join(pages) for model in models)
    assert all(model in admin_client.get(f"/batches/{batch.pk}/").text for model in (models[0], models[-1]))
    judged = [row for row in export_rows(criterion, "leaderboard", "parquet") if row["view"] == "judged"]
    assert {(row["model"], row["rank"], row["win_rate"]) for row in judged} == {(model, 1, 0.5) for model in models}
    assert len(export_rows(criterion, "matchups", "csv")) == 2 * 120
