from datetime import UTC, datetime

import pytest

from evalsite.api.streams import RowsIn
from evalsite.client import ApiError, EvalsiteError, uploads
from evalsite.client.options import ItemOptions
from judging.models import Batch, Item, Run
from judging.runs.engine import work_until_done

SEND = "POST /streams/rows"


@pytest.fixture
def rows(monkeypatch):
    """Two fit in a request."""
    monkeypatch.setattr(uploads, "PIECE_BYTES", 180)
    return [{"time": datetime.now(UTC), "prompt": f"Q{n}", "answer": "A"} for n in range(5)]


def test_the_options_are_the_servers():
    assert set(ItemOptions.__annotations__) <= set(RowsIn.model_fields)


def test_pieces_are_added_up_and_stored_once_though_a_reply_is_lost(remote, relay, rows):
    relay.lose(SEND)
    logged = remote.log(rows, series="live", every="week")
    assert (logged["added"], logged["repeated"], logged["batches"]) == (3, 2, [Batch.objects.get().name])
    assert (relay.seen, Item.objects.count()) == ([SEND] * 4, 5)
    assert remote.log([], "live")["added"] == 0


def test_a_bad_row_is_named_by_its_place_among_all(remote, rows):
    rows[3]["prompt"] = ""
    with pytest.raises(ApiError, match=r"(?s)items\[3\]: The prompt is empty.*before items\[2\]"):
        remote.log(rows, "live")
    with pytest.raises(EvalsiteError, match=r"items\[1\]: A logged row may take up to"):
        remote.log([rows[4], {"prompt": "Q", "answer": "A" * uploads.JSON_BYTES}], "live")
    assert Item.objects.count() == 2


def test_judging_an_open_period_ends_with_the_rows_so_far(remote, rows, judge_server):
    judge_server.add_judge()
    [name] = remote.log(rows, "live")["batches"]
    remote.request("POST", f"/batches/{remote.find(name)['id']}/runs", {"judge": "served"})
    work_until_done(Run.objects.get())
    run = remote.judge(name, "served")
    assert (run["state"], run["progress"]["concluded"]) == ("running", 5)
