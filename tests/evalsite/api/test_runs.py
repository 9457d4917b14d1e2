import pytest

from judging.models import Judge, Run
from judging.runs.engine import work_until_done
from tests.support.api import jsonl_file
from tests.support.batches import make_pairs
from tests.support.judge_server import error, prefer_longest, verdict

pytestmark = pytest.mark.django_db(transaction=True)


def work(run):
    work_until_done(Run.objects.get(pk=run["id"]))


def test_an_edit_keeps_the_fields_left_out_and_a_trial_explains_a_refusal(api, judge_server):
    api.post("/judges", name="served", base_url=judge_server.url, model="m", concurrency=3)
    judge = api.post("/judges", name="served", input_price=2)
    assert (judge["base_url"], judge["concurrency"], judge["input_price"]) == (judge_server.url, 3, 2)
    assert api.get("/judges", name="served")["items"] == [judge]
    trial = api.post(f"/judges/{judge['id']}/test")
    assert (trial["works"], len(trial["replies"])) == (True, 2)
    judge_server.script(error(401, "Who are you?"))
    trial = api.post(f"/judges/{judge['id']}/test")
    assert not trial["works"] and "Who are you?" in trial["problem"]


@pytest.mark.parametrize(("field", "status"), [("key_variable", 400), ("api_key", 422), ("concurrency", 422)])
def test_a_pasted_key_is_neither_stored_nor_repeated(api, judge_server, field, status):
    key = "sk-0123456789abcdefghij"
    refusal = api.post("/judges", status, name="j", base_url=judge_server.url, model="m", **{field: key})
    assert key not in refusal["detail"] and not Judge.objects.exists()


def test_a_run_is_forecast_piloted_resumed_and_paid_for_once(api, judge_server):
    judge_server.add_judge(input_price=1)
    path = f"/batches/{make_pairs(count=10).pk}"
    forecast = api.post(f"{path}/forecast", judge="served")
    assert (forecast["items"], forecast["most"]["calls"], forecast["priced"], judge_server.requests) == (
        10,
        20,
        True,
        [],
    )

    run = api.post(f"{path}/runs", 201, judge="served", pilot=4)
    work(run)
    paused = api.get(f"/runs/{run['id']}")
    assert (paused["state"], paused["progress"]["concluded"]) == ("paused", 4)
    assert api.post(f"{path}/forecast", judge="served")["items"] == 6
    resumed = api.post(f"/runs/{run['id']}/resume?spending_cap=5")
    assert (resumed["state"], resumed["spending_cap"]) == ("running", 5)
    work(run)

    again = api.post(f"{path}/runs", 200, judge="served")
    assert (again["id"], again["state"], len(judge_server.requests)) == (run["id"], "finished", 20)
    assert api.get(f"{path}/runs") == {"items": [again], "count": 1}


def test_pause_cancel_and_retry(api, judge_server):
    judge_server.add_judge()
    path = f"/batches/{make_pairs(count=4).pk}/runs"
    run = api.post(path, 201, judge="served")
    assert api.post(f"/runs/{run['id']}/pause")["state"] == "paused"
    assert api.post(path, 200, judge="served")["state"] == "running"
    assert api.post(f"/runs/{run['id']}/cancel")["state"] == "cancelled"
    assert "cancelled" in api.post(f"/runs/{run['id']}/resume", 400)["detail"]

    judge_server.respond = lambda asked: "No idea."
    work(run := api.post(path, 201, judge="served", category="maths"))
    assert api.get(f"/runs/{run['id']}")["progress"]["failed"] == 2
    judge_server.respond = prefer_longest
    work(api.post(f"/runs/{run['id']}/retry"))
    progress = api.get(f"/runs/{run['id']}")["progress"]
    assert (progress["concluded"], progress["failed"]) == (2, 0)


def test_every_option_reaches_the_run_and_a_misspelt_one_is_refused(api):
    for name in "xyz":
        api.post("/judges", name=name, provider="simulated", input_price=1)
    path = f"/batches/{make_pairs(count=10).pk}/runs"
    assert api.post(path, 422, judge="x", cap=1)["detail"] == "cap: Extra inputs are not permitted"
    assert api.post(path, 404, judge="w")["detail"] == "There is no judge called “w”."
    options = {"sit_out": True, "second_judge": "z", "conflicts_as_ties": True, "context": ["quality"]}
    api.post(path, 201, judge="x", panel=["y"], where=["category=maths"], sample=3, seed=1, spending_cap=2, **options)
    run = Run.objects.get()
    assert (run.strategy, run.panel.get().name, run.second_judge.name, run.total) == ("panel", "y", "z", 3)
    assert (run.recuse, run.conflicts_as_ties, run.context_columns, run.spending_cap) == (True, True, ["quality"], 2)


def test_recorded_verdicts_become_a_finished_run(api):
    path = f"/batches/{make_pairs(count=2).pk}"
    rows = [{"id": id, "order": order, "verdict": "first"} for id in (1, 2) for order in ("ab", "ba")]
    run = api.send(f"{path}/verdicts", file=jsonl_file("v.jsonl", rows), judge="elsewhere")
    assert (run["judge"], run["state"], run["strategy"]) == ("elsewhere", "finished", "swap")
    assert api.get(f"{path}/report", judge="elsewhere")["conflicts"] == 2
    assert (run["skipped"], run["notes"]) == (0, [])


def test_an_import_of_verdicts_says_which_rows_it_skipped(api):
    judged = {"question_id": 1, "model_1": "new", "g1_winner": "model_1", "g2_winner": "model_1"}
    file = jsonl_file("v.jsonl", [judged | {"model_2": "old"}, judged | {"model_2": "other"}])
    run = api.send(f"/batches/{make_pairs(count=1).pk}/verdicts", file=file, judge="elsewhere")
    assert (run["progress"]["concluded"], run["skipped"]) == (1, 1)
    [note] = run["notes"]
    assert "line 2: It is about a model that is not in the batch." in note


def test_the_best_candidate_is_picked_and_its_calls_are_kept(api, judge_server):
    judge_server.add_judge()
    asked = {
        "judge": "served",
        "prompt": [{"role": "user", "content": "Q?"}],
        "candidates": ["Yes.", "Yes, surely.", "No"],
    }
    pick = api.post("/pick", **asked, id="first")
    assert (pick["best"], pick["ranking"], pick["stable"], pick["id"]) == (1, [1, 0, 2], True, "first")
    assert api.get(f"/batches/{pick['batch_id']}/export", content="calls").count(b"\n") == 3

    judge_server.respond = lambda asked: verdict("A", [9, 1, 1])
    assert not api.post("/pick", **asked | {"prompt": "Again?"})["stable"]
    judge_server.respond = lambda asked: error(400, "Filtered.", "content_filter")
    assert "Filtered." in api.post("/pick", 424, **asked | {"prompt": "Once more?"})["detail"]
    judge_server.respond = lambda asked: error(401, "Bad key.")
    assert "Bad key." in api.post("/pick", 424, **asked | {"prompt": "Locked out?"})["detail"]
    judge_server.respond = lambda asked: verdict("A", [9, 1, 1])
    assert api.post("/pick", **asked | {"prompt": "Back again?"})["ranking"]
    assert api.post("/pick", 422, **asked | {"candidates": ["one"]})["detail"].startswith("candidates: ")
