from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from judging.batches.criteria import edit_criterion
from judging.batches.deletion import delete_batch
from judging.errors import InputError
from judging.models import Batch, Item, Series
from judging.series.membership import list_batches, list_earlier
from tests.support.api import Api, jsonl_file
from tests.support.results import run_command
from tests.support.streams import make_rows, send

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def sizes():
    return {batch.name: batch.item_count for batch in list_batches(Series.objects.get())}


def test_a_history_goes_to_each_days_batch_in_whatever_order_it_comes():
    done = send([*make_rows(2), *make_rows(3, days_ago=4), {"prompt": "Now", "answer": "A"}])
    send(make_rows(1, days_ago=2) + make_rows(1, days_ago=4, tag="more"))
    assert (done.added, done.late, done.batches) == (6, 0, ["live-2026-03-14", "live-2026-03-18"])
    assert list(sizes().items()) == [("live-2026-03-14", 4), ("live-2026-03-16", 1), ("live-2026-03-18", 3)]
    assert [each.name for each in list_earlier(Batch.objects.get(name="live-2026-03-16"))] == ["live-2026-03-14"]


def test_a_week_begins_on_monday_in_the_sites_zone(settings):
    settings.TIME_ZONE = "Asia/Shanghai"
    send([{"prompt": "Q", "answer": "A", "time": f"2026-03-15T{hour}:00Z"} for hour in (15, 16, 17)], every="week")
    assert sizes() == {"live-2026-W11": 1, "live-2026-W12": 2}


def test_a_row_is_stored_once_whenever_it_comes_again(clock):
    rows = [*make_rows(1), {"prompt": "Q", "answer": "A"}, {"id": 7, "prompt": "Q", "answer": "A"}]
    assert vars(send(rows + rows)).items() >= {"added": 3, "repeated": 3}.items()
    clock.advance(days=3)
    assert vars(send(rows)).items() >= {"added": 0, "repeated": 3, "late": 0, "batches": []}.items()
    assert sizes() == {"live-2026-03-18": 3}


def test_an_id_with_other_content_is_kept_beside_the_first():
    send([{"id": "x", "prompt": "Q", "answer": "one"}])
    done = send([{"id": "x", "prompt": "Q", "answer": answer} for answer in ("two", "one", "three")])
    assert (done.added, done.repeated, done.changed) == (2, 1, 2)
    assert "ID~SUFFIX: 2" in " ".join(done.notes)
    assert sorted(Item.objects.values_list("text__answers", flat=True)) == [["one"], ["three"], ["two"]]


def test_a_late_row_joins_the_open_period(clock):
    send(make_rows(2, 1, days_ago=1))
    clock.advance(minutes=11)
    done = send(make_rows(3, 1, days_ago=1))
    assert (done.added, done.repeated, done.late, done.batches) == (1, 2, 1, ["live-2026-03-18"])
    assert list(Batch.objects.order_by("pk").values_list("live", "late")) == [(False, 0), (True, 1)]


@pytest.mark.parametrize(
    ("row", "options", "cause"),
    [
        ({"time": "03/04/2025"}, {}, r"items\[2\]: The date"),
        ({"prompt": " "}, {}, r"items\[2\]: The prompt is empty"),
        ({}, {"columns": {"time": "when"}}, "has no “when”"),
        ({}, {"context": ["nothing"]}, "not one of the columns"),
        ({}, {"subject": "nobody"}, "No row names"),
        ({}, {"seed": "1"}, "own seed"),
    ],
)
def test_a_mistake_stores_nothing(row, options, cause):
    with pytest.raises(InputError, match=cause):
        send([*make_rows(2, days_ago=1), make_rows(1)[0] | row], **options)
    assert not Series.objects.exists() and not Batch.objects.exists()


def test_a_stream_keeps_its_kind_and_its_period():
    send(make_rows(1))
    Series.objects.create(name="versions")
    for rows, options, cause in [
        ([{"prompt": "Q", "answer_a": "A", "answer_b": "B"}], {}, "another kind"),
        (make_rows(2), {"every": "week"}, "cannot change"),
        (make_rows(2), {"series": "versions"}, "series of versions"),
    ]:
        with pytest.raises(InputError, match=cause):
            send(rows, **options)
    assert Item.objects.count() == 1


def test_a_period_is_set_up_as_the_last_one_whatever_its_first_rows_lack(clock):
    options = {"criterion": "tone", "scale": "1-5", "guidelines": "Be kind."}
    send(
        [{"prompt": "Q", "answer": "A", "notes": "n", "context": "c"}], context=["notes"], hidden=["context"], **options
    )
    edit_criterion((first := Batch.objects.get().criteria.get()), "tone", "", "Be kinder.", first.scale)
    clock.advance(days=1)
    assert "criteria stay as they are" in " ".join(send([{"prompt": "Q2", "answer": "A"}], **options).notes)
    send([{"prompt": "Q3", "answer": "A", "context": "c", "documents": "d"}])
    batch = Batch.objects.get(name="live-2026-03-19")
    assert list(batch.criteria.values_list("name", "guidelines", "scale_high")) == [("tone", "Be kinder.", 5)]
    assert (batch.context_columns, batch.item_count) == (["notes", "documents"], 2)


def test_the_subject_is_kept_from_day_to_day_and_dropped_when_a_third_model_comes(clock):
    def pair(a, b):
        return [{"prompt": str(clock.now), "answer_a": "A", "answer_b": "B", "model_a": a, "model_b": b}]

    send(pair("old", "new"), subject="new")
    for models in [[("old", "new"), ("old", "newer")], [("old", "newer")]]:
        clock.advance(days=1)
        for each in models:
            send(pair(*each))
    assert list(Batch.objects.order_by("pk").values_list("subject", flat=True)) == ["new", "", "newer"]


def test_the_rows_of_a_deleted_period_can_be_sent_again():
    send(make_rows(2))
    batch = Batch.objects.get()
    batch.item_count = 10**6  # so that its rows are left to a worker
    delete_batch(batch)
    assert send(make_rows(2)).added == 2


def test_the_command_takes_several_files_and_any_format(save):
    rows = [{"Timestamp": f"2026-03-1{day} 10:00", "prompt": f"Q{day}", "answer": "A", "n": 3} for day in (6, 7)]
    files = [save("a.jsonl", rows[:1]).path, save("b.csv", rows).path]
    said = run_command("upload", *files, "--series", "live", "--every", "day")
    assert said.splitlines()[:2] == ["live: 2 added, 1 repeated, 0 late", "live-2026-03-16: 1 item (single)"]
    assert run_command("upload", save("c.xlsx", rows).path, "--series", "live") == "live: 0 added, 2 repeated, 0 late\n"


def test_the_api_takes_rows_as_json_and_as_files(admin):
    api, rows = Api(admin), [{"q": "Q", "answer": "A", "meta": {"at": "2026-03-10"}}]
    done = api.post("/streams/rows", series="live", items=rows, map=["prompt=q", "time=meta.at"])
    assert done == {"added": 1, "repeated": 0, "late": 0, "changed": 0, "batches": ["live-2026-03-10"], "notes": []}
    upload = api.send("/uploads", 201, files=[jsonl_file("more.jsonl", make_rows(2))], series="live", every="day")
    assert (upload["delivered"]["added"], upload["batch"]["starts_on"]) == (2, "2026-03-18")


def test_the_upload_page_takes_rows(admin_client):
    page = admin_client.post(
        "/upload/", {"file": jsonl_file("a.jsonl", make_rows(2)), "series": "live", "every": "day"}
    )
    assert "time (automatic)" in admin_client.get(page.url).text
    done = admin_client.post(page.url, {"series": "live", "every": "day", "import": "1"}, follow=True)
    assert "Rows added: 2, of which late: 0." in done.text


@pytest.mark.django_db(transaction=True)
def test_senders_at_the_same_time_store_each_row_once():
    def work(number):
        try:
            return send(make_rows(20) + make_rows(5, days_ago=1, tag=number)).added
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(work, range(4))) == 40
    assert sizes() == {"live-2026-03-17": 20, "live-2026-03-18": 20}


def test_the_series_page_sets_the_cap_and_closes_the_periods_that_are_over(admin_client):
    send(make_rows(1, days_ago=1) + make_rows(1))
    address = f"/series/{Series.objects.get().pk}/"

    def post(**fields):
        return admin_client.post(f"{address}stream/", fields | {"next": address}, follow=True).text

    assert "must be a number above zero" in post(spending_cap="-1", labels="5")
    assert "settings are saved" in post(spending_cap="2.5", labels="7")
    assert "Close them now" not in post(close="1")
    assert Series.objects.values_list("spending_cap", "labels").get() == (2.5, 7)
    assert list(Batch.objects.order_by("starts_on").values_list("live", flat=True)) == [False, True]
