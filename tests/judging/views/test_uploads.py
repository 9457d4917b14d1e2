from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from judging.models import Batch, Upload
from judging.uploads import previews, staging
from judging.uploads.importing import import_batch
from tests.support.files import PAIRS, spell

pytestmark = pytest.mark.django_db


def send(client, files, name=""):
    sent = [SimpleUploadedFile(file_name, content) for file_name, content in files.items()]
    return client.post("/upload/", {"file": sent, "name": name}).url


def test_the_page_previews_then_stores_what_the_command_would(admin_client, save):
    url = send(admin_client, {"may.csv": spell(PAIRS, "csv")})
    page = admin_client.get(url).text
    assert "3 items" in page and "天气怎么样" in page
    assert not Batch.objects.exists()
    for _click in range(2):
        admin_client.post(url, {"name": "may", "import": ""})
    batch = Batch.objects.get()
    assert admin_client.get(url).url == f"/batches/{batch.pk}/"
    assert batch.digest == import_batch("other", [save("a.jsonl", PAIRS)]).digest
    assert not Upload.objects.get().folder.exists()


def test_the_encoding_and_the_columns_are_set_in_the_preview(admin_client):
    url = send(admin_client, {"a.csv": "Frage;Antwort\nWofür?;Dafür\n".encode("cp1252")})
    assert "is not UTF-8 text" in admin_client.get(url).text
    choices = {"name": "de", "encoding": "cp1252"}
    assert "The columns are: Frage, Antwort." in admin_client.post(url, choices, follow=True).text
    choices |= {"map_prompt": "0", "map_answer": "1"}
    page = admin_client.post(url, choices, follow=True)
    assert "Dafür" in page.text and page.context["form"]["map_answer"].value() == "1"
    admin_client.post(url, choices | {"import": ""})
    assert Batch.objects.get().items.get().text.answers == ["Dafür"]


def test_a_fault_beyond_the_preview_is_shown_and_stores_nothing(admin_client, monkeypatch):
    monkeypatch.setattr(previews, "_ROWS_CHECKED", 200)
    url = send(admin_client, {"a.csv": b"prompt,answer\n" + b"p,a\n" * 300 + b",a\n"})
    assert "The first rows are sound" in admin_client.get(url).text
    assert "row 302: The prompt is empty." in admin_client.post(url, {"name": "a", "import": ""}, follow=True).text
    assert not Batch.objects.exists()


def test_long_answer_files_in_opposite_orders_can_be_imported(admin_client, monkeypatch):
    monkeypatch.setattr(previews, "_ROWS_CHECKED", 200)
    rows = [{"id": n, "prompt": f"p{n}", "answer": "a"} for n in range(500)]
    url = send(admin_client, {"new.csv": spell(rows, "csv"), "old.csv": spell(rows[::-1], "csv")})
    assert admin_client.get(url).context["preview"].error == ""
    admin_client.post(url, {"name": "both", "import": ""})
    assert Batch.objects.get().item_count == 500


def test_the_subject_is_chosen_in_the_preview(admin_client):
    url = send(admin_client, {"base.csv": b"prompt,answer\np,a", "tuned.csv": b"prompt,answer\np,b"})
    admin_client.post(url, {"name": "both", "subject": "tuned", "import": ""})
    assert Batch.objects.get().subject == "tuned"


def test_a_file_s_words_stay_text(admin_client):
    tag = "<img src=x onerror=1>"
    url = send(
        admin_client, {f"{tag}.csv": spell([{"id": tag, "prompt": tag, "answer": tag, "model": tag, tag: 1}], "csv")}
    )
    for page in (admin_client.get(url).text, admin_client.get("/upload/").text):
        assert "<img src=x" not in page and "&lt;img src=x" in page


def test_a_draft_is_discarded_by_hand_or_after_a_day(admin_client):
    urls = [send(admin_client, {f"{name}.csv": b""}) for name in ("unwanted", "forgotten", "fresh")]
    assert "no rows of data" in admin_client.get(urls[0]).text
    folders = {upload.name: upload.folder for upload in Upload.objects.all()}
    admin_client.post(f"{urls[0]}discard/")
    Upload.objects.filter(name="forgotten").update(touched_at=timezone.now() - timedelta(hours=25))
    staging.sweep_uploads()
    assert [name for name, folder in folders.items() if folder.exists()] == ["fresh"]
    assert Upload.objects.get().name == "fresh"


@pytest.fixture
def waiting(monkeypatch):
    monkeypatch.setattr(staging, "BYTES_IN_A_REQUEST", 10)
    monkeypatch.setattr(staging, "_wake_worker", lambda upload_id: None)  # the message is lost
    return staging.start_upload(staging.receive_upload([SimpleUploadedFile("big.csv", spell(PAIRS, "csv"))]))


@pytest.mark.django_db(transaction=True)
def test_a_large_file_waits_for_a_worker_and_a_repeated_task_does_no_harm(admin_client, waiting):
    url = f"/upload/{waiting.pk}/"
    assert "Waiting for a worker" in admin_client.get(url).text
    for _delivery in range(2):
        staging.work_upload(waiting.pk)
    waiting.refresh_from_db()
    assert (waiting.state, waiting.attempts, waiting.batch.item_count) == ("done", 1, 3)
    assert admin_client.get(url, headers={"HX-Request": "true"})["HX-Refresh"] == "true"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("minutes", "attempts", "state"), [(1, 1, "importing"), (3, 1, "done"), (3, 3, "failed")])
def test_the_import_of_a_silent_worker_is_taken_over_but_not_forever(waiting, monkeypatch, minutes, attempts, state):
    Upload.objects.update(state="importing", attempts=attempts, touched_at=timezone.now() - timedelta(minutes=minutes))
    monkeypatch.setattr(staging, "_wake_worker", staging.work_upload)
    staging.sweep_uploads()
    assert (Upload.objects.get().state, Batch.objects.count()) == (state, state == "done")


def test_each_file_is_mapped_by_itself_and_a_column_fills_one_field(admin_client):
    nested = [{"prompt": "p", "said": {"text": "No"}, "Final": "unused"}]
    url = send(admin_client, {"new.csv": b"prompt,Final\np,Yes\n", "old.jsonl": spell(nested, "jsonl")})
    twice = {"name": "both", "map_answer": "1", "map_reference": "1"}
    assert "is mapped to both answer and reference" in admin_client.post(url, twice, follow=True).text
    choices = {"name": "both", "map_answer": "1", "map_2_answer": "3"}
    form = admin_client.post(url, choices, follow=True).context["form"]
    assert dict(form.fields["map_2_answer"].choices)[form["map_2_answer"].value()] == "said.text"
    admin_client.post(url, choices | {"import": ""})
    assert Batch.objects.get().items.get().text.answers == ["Yes", "No"]
