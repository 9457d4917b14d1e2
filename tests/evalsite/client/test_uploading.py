import pytest
from django.conf import settings

from benchmarks.servers import wait_until
from evalsite.api.batches import UploadIn
from evalsite.api.runs import RunIn
from evalsite.client import ApiError, Client, EvalsiteError, uploads
from evalsite.client.options import RunOptions, UploadOptions
from judging.models import Batch, Upload
from judging.uploads import staging

ROWS = [{"id": n, "prompt": f"Q{n}", "answer": f"答 {n}", "note": float("nan") if n else "x"} for n in range(5)]


@pytest.fixture
def large(monkeypatch):
    """Any rows are too many for JSON, and for an import within the request."""
    monkeypatch.setattr(uploads, "JSON_BYTES", 10)
    monkeypatch.setattr(staging, "BYTES_IN_A_REQUEST", 10)


def test_the_options_and_the_limit_are_the_servers():
    assert set(UploadOptions.__annotations__) <= set(UploadIn.model_fields)
    assert {"judge", *RunOptions.__annotations__} == set(RunIn.model_json_schema()["properties"])
    assert uploads.JSON_BYTES == settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def test_rows_make_one_batch_though_a_reply_is_lost_and_whichever_way_they_go(remote, relay, monkeypatch):
    options = {"series": "bot", "context": ["note"], "keep_thinking": True, "question": "Right?"}
    relay.lose("POST /batches")
    batch = remote.upload(iter(ROWS), "v1", **options)
    assert (batch["items"], batch["series"], batch["keep_thinking"]) == (5, "bot", True)
    assert "note" in batch["shown_columns"]
    monkeypatch.setattr(uploads, "JSON_BYTES", 10)
    assert remote.upload(ROWS, "v1", **options) == batch
    assert (relay.seen, Batch.objects.count()) == (["POST /batches"] * 2 + ["POST /uploads"], 1)
    assert (remote.find("v1"), remote.find("v2")) == (batch, None)


def test_files_are_joined_and_a_row_that_is_left_out_is_logged(remote, tmp_path, caplog):
    (tmp_path / "旧.csv").write_text("id,prompt,answer\n1,Q,old\n2,R,old\n")
    (tmp_path / "new.csv").write_text("id,prompt,answer\n1,Q,new\n")
    assert remote.upload(str(tmp_path / "new.csv"))["name"] == "new"
    batch = remote.upload([tmp_path / "旧.csv", tmp_path / "new.csv"], "both", subject="new")
    assert (batch["kind"], batch["items"], set(batch["models"])) == ("pair", 1, {"旧", "new"})
    assert "Rows left out of “both”: 1." in caplog.text


def test_a_refusal_has_the_servers_sentence_in_the_language_asked_for(remote, token):
    rows = [*ROWS, {"id": 9, "prompt": "", "answer": "A"}]
    with pytest.raises(ApiError, match=r"items\[5\]: The prompt is empty") as caught:
        remote.upload(rows, "v1")
    assert caught.value.status == 400
    with pytest.raises(ApiError, match=r"items\[5\].*为空"):
        Client(remote.url, token, language="zh-hans").upload(rows, "v1")
    with pytest.raises(ApiError, match="no batch called “v1”"):
        remote.report("v1")


@pytest.mark.slow
def test_a_background_import_that_is_sent_twice_makes_one_batch(remote, relay, worker, large):
    relay.lose("POST /uploads")
    assert remote.upload(ROWS, "v1", series="bot")["items"] == 5
    wait_until(lambda: Upload.objects.filter(state="done").count() == 2, what="both imports")
    assert Batch.objects.get().items.count() == 5
    with pytest.raises(ApiError, match=r"items\.json, line 6: The prompt is empty"):
        remote.upload([*ROWS, {"id": 9, "prompt": "", "answer": "A"}], "v2")


def test_an_import_that_no_worker_takes_is_an_error(remote, token, large):
    remote._patience = 0.1
    with pytest.raises(EvalsiteError, match=r"no progress for 0\.1 seconds.*worker"):
        remote.upload(ROWS, "v1")


def test_a_batch_is_found_by_the_name_that_it_was_given_and_not_by_none(remote):
    batch = remote.upload([{"prompt": "Q?", "answer": "A"}], "4f2a\n")  # as a subprocess prints a commit
    assert remote.find("4f2a\n")["id"] == batch["id"]
    with pytest.raises(EvalsiteError, match="not None"):
        remote.find(None)
