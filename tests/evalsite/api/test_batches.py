import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from benchmarks.servers import wait_until
from judging.models import Batch, Upload
from judging.uploads import staging
from tests.support.api import jsonl_file
from tests.support.batches import make_pairs
from tests.support.exports import give_labels

pytestmark = pytest.mark.django_db


def answer_files():
    return [
        jsonl_file(f"{model}.jsonl", [{"id": n, "prompt": f"Q{n}", "answer": f"{model} {n}"} for n in range(3)])
        for model in ("old", "new")
    ]


def test_two_answer_files_become_one_batch_however_often_they_are_sent(api):
    batch = api.send("/uploads", 201, files=answer_files(), name="release", subject="new", seed="s")["batch"]
    assert [batch[key] for key in ("name", "kind", "items", "subject", "seed")] == ["release", "pair", 3, "new", "s"]
    assert api.send("/uploads", 201, files=answer_files(), name="release")["batch"] == batch
    assert api.get(f"/batches/{batch['id']}") == batch
    assert api.get("/batches") == {"items": [batch], "count": 1}


def test_columns_and_encoding_can_be_named(api):
    file = SimpleUploadedFile("fragen.csv", "Frage,Antwort\nWie?,Schön\n".encode("cp1252"))
    api.send("/uploads", 201, files=[file], map=["prompt=Frage", "answer=Antwort"], encoding="cp1252")
    assert Batch.objects.get(name="fragen").items.get().text.answers == ["Schön"]


def test_a_bad_file_is_refused_with_its_line_and_leaves_nothing(api):
    file = jsonl_file("bad.jsonl", [{"prompt": "Q", "answer": "A"}, {"prompt": "", "answer": "A"}])
    assert "bad.jsonl, line 2: The prompt is empty." in api.send("/uploads", 400, files=[file])["detail"]
    assert not Batch.objects.exists() and not Upload.objects.exists()


def test_items_as_json_take_an_uploads_options_and_are_stored_once(api):
    items = [{"trace": [{"step": 1}], "input": {"text": "Q"}, "answer": "A"}]  # no object around a list of rows
    options = {"name": "v1", "series": "bot", "map": ["prompt=input.text"], "scale": "1-5"}
    batch = api.post("/batches", 201, items=items, **options)
    assert (batch["items"], batch["series"], str(Batch.objects.get().criteria.get().spec.scale)) == (1, "bot", "1-5")
    assert api.post("/batches", 201, items=items, **options) == batch
    assert api.post("/batches", 422, items=items, name="v2", serie="bot")["detail"].startswith("serie: ")


@pytest.mark.parametrize(
    ("items", "words"),
    [
        ([{"prompt": "Q\n", "answer": "A"}, {"prompt": "", "answer": "A"}], "items[1]: The prompt is empty."),
        ([{"prompt": "Q", "answer": "A"}, ["Q", "A"]], "items[1]: Each row must be a JSON object"),
        ([], "The list of items is empty."),
    ],
    ids=range(3),
)
def test_a_bad_item_is_refused_with_its_index(api, items, words):
    assert words in api.post("/batches", 400, items=items, name="bad")["detail"]
    assert not Batch.objects.exists()


def test_a_large_upload_is_left_to_a_worker(worker, api, monkeypatch):
    monkeypatch.setattr(staging, "BYTES_IN_A_REQUEST", 10)
    with transaction.atomic():  # so that the worker cannot finish before the answer is written
        upload = api.send("/uploads", 202, files=answer_files(), name="large")
    assert (upload["state"], upload["batch"]) == ("waiting", None)
    path = f"/uploads/{upload['id']}"
    wait_until(lambda: api.get(path)["state"] == "done", what="the import")
    assert api.get(path)["batch"]["items"] == 3


def test_lists_are_paged_and_found_by_name(api):
    for name in ("one", "a/b c", "three"):
        make_pairs(name, 1)
    page = api.get("/batches", limit=2, offset=1)
    assert (page["count"], [batch["name"] for batch in page["items"]]) == (3, ["a/b c", "one"])
    assert [api.get("/batches", name=name)["count"] for name in ("a/b c", "a", "")] == [1, 0, 0]
    assert api.get("/batches", 422, limit=1001)["detail"].startswith("limit: ")


def test_a_criterion_is_added_and_then_named(api):
    path = f"/batches/{make_pairs().pk}"
    api.post(f"{path}/criteria", name="safety", question="Which is safer?")
    assert [each["name"] for each in api.get(path)["criteria"]] == ["overall quality", "safety"]
    assert api.get(f"{path}/report", criterion="safety")["criterion"] == "safety"
    assert "overall quality, safety" in api.get(f"{path}/report", 404, criterion="tone")["detail"]


def test_labels_are_deleted_only_when_that_is_asked_for(api):
    batch, bare = make_pairs(), make_pairs("bare")
    give_labels(batch.criteria.get(), {1: "a", 2: "b"})
    assert "go with the batch: 2." in api.delete(f"/batches/{batch.pk}", 400)["detail"]
    api.delete(f"/batches/{bare.pk}")
    assert Batch.objects.get() == batch
    api.delete(f"/batches/{batch.pk}?with_labels=true")
    api.get(f"/batches/{batch.pk}", 404)


def test_one_file_can_be_mapped_to_a_path(api):
    old = jsonl_file("old.jsonl", [{"id": n, "said": {"text": "nested"}} for n in range(3)])
    api.send("/uploads", 201, files=[answer_files()[1], old], map=["old.jsonl:answer=said.text"])
    assert Batch.objects.get().items.get(external_id="0").text.answers == ["new 0", "nested"]
