"""A series' figures over time: on its page, on the dashboard, in the command and in the API."""

import json
import re
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from calibration.models import Alert, Snapshot
from calibration.reports.borrowing import borrow_calibration
from calibration.results.updates import update_criterion
from judging.batches.criteria import add_criterion, archive_criterion, edit_criterion
from judging.judges.versions import save_judge
from judging.models import Batch, Series
from judging.series.membership import join_series
from judging.streams.periods import close_if_over
from reviews.offline.draws import draw_items
from reviews.sampling.samples import set_audit_size
from tests.support.api import Api
from tests.support.batches import make_pairs, make_rankings
from tests.support.results import label, label_all, label_drawn, record, report_on, run_command, sloppy, truth
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db


def release(name, outcome=truth, judge="judge", make=make_pairs, **options):
    batch = make(name, **options)
    join_series(batch, "bot")
    if outcome:
        update_criterion(record(batch, outcome, judge).criterion_id)
    return batch


def show(*flags):
    return json.loads(run_command("series", "bot", "--json", *flags))


def open_page(client, **query):
    return client.get(f"/series/{Series.objects.get().pk}/", query)


def biased(item):
    return "conflict" if int(item.external_id) % 2 else truth(item)


def dispute(batch):
    items = draw_items(batch.criteria.get(), 1)
    for reviewer, vote in (("ann", "a"), ("bo", "b")):
        label(batch, items, lambda item, vote=vote: vote, reviewer=reviewer)


def test_each_figure_is_its_batchs_own_and_says_what_it_rests_on(admin, admin_client):
    labelled, borrower = release("v1", sloppy, count=100), release("v2", sloppy, count=100)
    label_drawn(labelled, 60)
    borrow_calibration(borrower.criteria.get().runs.get(), labelled)
    release("v3", lambda item: int(item.external_id) % 2 and truth(item), "other")
    label_all(release("v4", judge="other"), simulated=True)
    release("v5", None)

    found = show()
    assert [(each["basis"], each["partial"], each["simulated"], each["breaks"]) for each in found["points"]] == [
        ("corrected", False, False, []),
        ("borrowed", False, False, []),
        ("judged", True, False, ["judge"]),
        ("corrected", False, True, []),
        ("none", False, False, []),
    ]
    first, second, *_rest = found["points"]
    assert first["corrected_rate"] == report_on(labelled)["corrected_rate"] != first["judge_rate"]
    assert (second["corrected_rate"], second["borrowed_rate"]) == (None, report_on(borrower)["borrowed"]["rate"])
    assert re.fullmatch(
        r"v4: new wins .*\(simulated\) .* v3 had .* by the judge alone \(partial\)\. The newest .*v5.*",
        found["headline"],
    )
    assert Api(admin).get(f"/series/{found['id']}") == found

    page = open_page(admin_client)
    chart = page.context["chart"]
    assert {layer.style: layer.dots.count("M") for layer in chart.layers} == {
        "corrected": 1,
        "borrowed": 1,
        "corrected doubtful": 1,
        "judged": 2,
        "judged doubtful": 2,
    }
    assert (re.sub("[^ML]", "", chart.line), re.sub("[^ML]", "", chart.judge_line)) == ("MLM", "MLML")
    compared = admin_client.get(page.context["comparison"]).context["found"].sides
    assert (compared.new.name, compared.old.name) == ("v4", "v3")
    for words in ("Pale and dotted: partial, simulated", ">borrowed<", "judge changed", "not judged", "v5: Choose a"):
        assert words in page.text


@pytest.mark.slow
def test_a_page_marks_outdated_figures_and_a_command_renews_them(admin_client):
    for batch in [release(name) for name in ("v1", "v2", "v3")]:
        label_all(batch)
    page = open_page(admin_client)
    assert [row["doubts"] for row in page.context["rows"]] == [[], [], ["out of date"]]
    assert "every 5s" in page.text and "out of date" not in run_command("series", "bot")
    assert "out of date" not in open_page(admin_client).text


def test_a_renamed_criterion_keeps_its_line_and_a_dropped_one_gets_its_own(admin_client):
    old, new = release("v1"), release("v2", models=("new", "other"))
    dropped = add_criterion(old, "tone")
    edit_criterion(new.criteria.get(), "quality", "", "Be strict.")
    found = show()
    assert (found["criteria"], [each["breaks"] for each in found["points"]]) == (
        ["quality", "tone"],
        [[], ["wording", "opponent"]],
    )
    assert open_page(admin_client, criterion=old.criteria.first().pk).context["timeline"].criterion.name == "quality"
    assert "tone (until v1)" in open_page(admin_client, criterion=dropped.pk).text
    stranger = make_pairs("stranger").criteria.get().pk
    for query in ({"criterion": stranger}, {"criterion": "x"}, {"criterion": 10**30}, {"model": "nobody"}):
        assert open_page(admin_client, **query).status_code == 404
    with pytest.raises(CommandError, match="It has: quality, tone"):
        show("--criterion", "wit")


@pytest.mark.django_db(transaction=True)
def test_rankings_follow_one_model_and_leave_a_gap_without_it(admin_client):
    judge = save_judge("sim", provider="simulated", concurrency=32)
    for name, models in (("v1", "abc"), ("v2", "abd")):
        judge_batch(release(name, None, make=make_rankings, count=8, models=tuple(models)), judge)
    newest = report_on(Batch.objects.get(name="v2"))["models"]
    assert show()["model"] == next(iter(newest))
    assert [each["judge_rate"] for each in show("--model", "d")["points"]] == [None, newest["d"]["judge_rate"]]
    assert "other models" in open_page(admin_client, model="d").text


@pytest.mark.slow
def test_one_row_on_the_dashboard_hides_nothing_that_is_open(admin, admin_client):
    api, disputed = Api(admin), release("v1")
    dispute(disputed)
    archive_criterion(add_criterion(disputed, "tone"), True)
    older = [release(f"v{number}", biased) for number in (2, 3, 4, 5)]
    label_all(release("v6"))
    make_pairs("alone")
    [row, alone] = json.loads(run_command("status", "--json"))
    assert (row["series"], row["batch"], row["urgency"], alone["series"]) == ("bot", "v6", "critical", None)
    assert [each["batch"] for each in row["trend"]] == [f"v{number}" for number in range(1, 7)]
    *spelled, rest = row["reasons"]
    assert [reason.partition(":")[0] for reason in spelled] == ["v5", "v4", "v3"]
    assert rest.endswith(f"Open alerts: {Alert.objects.count() - 3}. Items that wait for an adjudicator: 1.")
    assert api.get("/status", search="bot")["items"] == [row]
    page = admin_client.get("/")
    assert len(page.context["rows"]) == 2 and "Before it, v5 had" in page.text and "timeline small" in page.text
    assert open_page(admin_client).context["ends"].paginator.count == Alert.objects.count() + 1
    for alert in Alert.objects.all():
        back = admin_client.post(f"/alerts/{alert.pk}/acknowledge/", {"back": "series"})
        assert back.url.startswith(f"/series/{row['series_id']}/")
    assert api.get("/status", search="bot")["items"][0]["reasons"] == ["v1: Items that wait for an adjudicator: 1."]
    assert f'href="/series/{row["series_id"]}/' in admin_client.get(f"/batches/{older[0].pk}/items/").text


def test_the_list_of_queues_keeps_the_newest_and_those_with_work(admin_client):
    batches = [release(f"v{number}", count=4) for number in range(1, 8)]
    dispute(batches[0])
    for batch in batches[4:]:
        set_audit_size(batch.criteria.get(), 0)

    def listed(**query):
        return [card["batch"].name for card in admin_client.get("/review/", query).context["cards"]]

    assert listed() == ["v4", "v1", "v7"]
    assert "not listed here: 4" in admin_client.get("/review/").text
    assert (len(listed(series=batches[0].series_id)), listed(series="None")) == (7, [])


@pytest.mark.slow
def test_the_queries_do_not_grow_with_the_series(admin_client):
    counts = []
    for names in ("ab", "cdefghij"):
        for name in names:
            release(name, count=4)
        with CaptureQueriesContext(connection) as captured:
            assert {open_page(admin_client).status_code, admin_client.get("/").status_code} == {200}
        counts.append(len(captured))
    assert counts[0] == counts[1] and Snapshot.objects.count() == 10


def test_changes_are_made_whole_or_not_at_all(admin, admin_client):
    api, batch = Api(admin), release("v1")
    path, page = f"/series/{batch.series_id}", f"/series/{batch.series_id}/settings/"
    judge = save_judge("sim", provider="simulated")
    api.post("/series", name="taken")
    assert "imported verdicts" in api.patch(path, 400, name="new", judge="judge")["detail"]
    assert "Another series" in admin_client.post(page, {"name": "taken", "judge": judge.pk}).text
    assert api.get("/series", name="bot")["items"][0]["judge"] is None
    admin_client.post(page, {"name": "<b>bot", "judge": judge.pk})
    assert "<b>" not in admin_client.get(f"{path}/").text + admin_client.get("/series/").text
    assert run_command("series", "<b>bot", "--rename", "bot", "--archive") == "bot: 1 batch, judged by sim, archived\n"
    assert api.get("/status")["items"] == [] and "Restore all" in admin_client.get("/", {"archived": 1}).text
    assert api.patch(path, judge="", archived=False).items() >= {"judge": None, "archived": False}.items()
    api.delete(path)
    assert [(row["batch"], row["series"]) for row in api.get("/status")["items"]] == [("v1", None)]
    assert run_command("series") == "taken: 0 batches\n"


def test_a_fall_leads_to_the_comparison(admin_client):
    release("v1", lambda item: "a")
    release("v2", lambda item: "b")
    step = open_page(admin_client).context["step"]
    assert step.text.startswith("v2 has an open alert about a fall")
    assert admin_client.get(step.url).context["found"].sides.old.name == "v1"


def test_a_stream_is_set_up_before_its_first_row(admin, admin_client):
    api = Api(admin)
    free = save_judge("free", base_url="http://127.0.0.1:9/v1", model="m")
    save_judge("gpt", base_url="http://127.0.0.1:9/v1", model="m", input_price=1)
    with pytest.raises(CommandError, match="prices"):
        run_command("series", "bot", "--every", "day", "--judge", "free", "--cap", 5)
    form = {"name": "bot", "every": "day", "judge": free.pk, "spending_cap": 5, "labels": 9}
    assert "prices" in admin_client.post("/series/new/", form).text and not Series.objects.exists()
    run_command("series", "bot", "--every", "day", "--judge", "gpt", "--cap", 5, "--labels", 10)
    assert show().items() >= {"every": "day", "judge": "gpt", "spending_cap": 5, "labels": 10, "points": []}.items()
    assert "No rows have arrived yet" in open_page(admin_client).text
    assert "cannot change" in api.post("/series", 400, name="bot", every="week")["detail"]
    path = f"/series/{Series.objects.get().pk}"
    assert "prices" in api.patch(path, 400, judge="free")["detail"]
    changed = api.patch(path, judge="free", spending_cap=None)
    assert (changed["judge"], changed["spending_cap"], changed["labels"]) == ("free", None, 10)


def test_periods_go_by_their_dates_and_an_empty_one_is_a_gap(admin, admin_client):
    api, today = Api(admin), timezone.localdate()
    for ago in (0, 3, 4):  # The history comes after today's rows.
        time = f"{today - timedelta(days=ago)}T00:00:00"
        rows = [{"id": n, "prompt": f"Q{n}", "answer_a": "x", "answer_b": f"y{ago}", "time": time} for n in range(6)]
        api.post("/streams/rows", series="bot", items=rows)
    for period in Batch.objects.all():
        close_if_over(period)
        update_criterion(record(period, lambda item: "a").criterion_id)
    page = open_page(admin_client)
    assert [bool(name) for name in page.context["chart"].names] == [True, True, False, False, True]
    assert re.sub("[^ML]", "", page.context["chart"].judge_line) == "MLM"
    assert [(each["date"], each["partial"]) for each in show()["points"]][-1] == (str(today), True)
    due = f"bot-{today - timedelta(days=3)} has closed. Items waiting for a label: 6."
    [row] = api.get("/status")["items"]
    assert (row["batch"], row["reasons"], page.context["step"].text) == (f"bot-{today}", [due], due)
    assert "Opens when the period closes" in admin_client.get("/review/").text
    assert "Archive it instead" in api.delete(f"/series/{row['series_id']}", 400)["detail"]
