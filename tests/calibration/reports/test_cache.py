"""A large run's page never waits for its report, and never shows an old one as current."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from calibration.models import Snapshot
from calibration.reports import cache
from calibration.reports.frames import load_frame
from calibration.tasks import refresh_reports
from reviews.sampling.samples import catch_up
from tests.support.batches import make_pairs
from tests.support.results import label_drawn, record, report_on

pytestmark = pytest.mark.django_db


def test_a_worker_brings_a_large_report_up_to_date(admin_client, monkeypatch):
    monkeypatch.setattr(cache, "INLINE_ITEMS", 10)
    batch = make_pairs(count=100)
    record(batch)
    url = f"/batches/{batch.pk}/"
    assert "being worked out" in admin_client.get(url).text
    refresh_reports()
    assert "People have not confirmed it yet" in admin_client.get(url).text
    label_drawn(batch, 40)
    for address in ("/", url, f"{url}biases/", f"{url}leaderboard/"):
        assert "being worked in" in admin_client.get(address).text
    Snapshot.objects.update(rests_until=timezone.now())
    refresh_reports()
    page = admin_client.get(url).text
    assert "being worked" not in page
    assert "by people&#x27;s standard" in page


def test_a_command_always_waits_for_current_figures(monkeypatch):
    monkeypatch.setattr(cache, "INLINE_ITEMS", 10)
    batch = make_pairs(count=100)
    record(batch)
    assert report_on(batch)["labels"] == 0
    label_drawn(batch, 40)
    assert report_on(batch)["labels"] == 40


def test_a_stored_report_reads_back_whole_and_another_format_is_made_anew():
    batch = make_pairs(count=100)
    run = record(batch)
    label_drawn(batch, 40)
    made = cache.refresh_report(run)
    assert cache.open_snapshot(Snapshot.objects.get()) == made
    Snapshot.objects.update(stamp="0 []", report='{"from": "an earlier release"}')
    assert cache.read_report(run).report == made


def test_the_head_of_a_run_is_its_first_items_in_key_order():
    run = record(make_pairs(count=100))
    sample = catch_up(run.criterion)
    assert load_frame(run, sample, 30).ids.tolist() == load_frame(run, sample).ids[:30].tolist()


@pytest.mark.parametrize(("page", "queries"), [("", 22), ("biases/", 12), ("items/", 10), ("comparison/", 25)])
def test_a_pages_queries_do_not_grow_with_the_batch(admin_client, page, queries):
    counts = []
    for size in (60, 600):
        batch = make_pairs(f"pairs {size}", size)
        record(batch, judge=f"judge {size}")
        label_drawn(batch, size // 2)
        admin_client.get(f"/batches/{batch.pk}/{page}")
        with CaptureQueriesContext(connection) as captured:
            assert admin_client.get(f"/batches/{batch.pk}/{page}").status_code == 200
        counts.append(len(captured))
    assert counts == [queries, queries]


def test_polling_gets_nothing_until_a_figure_moves(admin_client):
    batch = make_pairs()
    record(batch)
    url = f"/batches/{batch.pk}/"
    seen = {"seen": admin_client.get(url).context["version"]}
    assert admin_client.get(url, seen).status_code == 204
    label_drawn(batch, 1)
    assert admin_client.get(url, seen).status_code == 200
