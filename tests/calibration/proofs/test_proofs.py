"""Whether a new judge is better, through the commands, the queue and the API."""

import json

import pytest
from django.core.management import CommandError
from django.urls import reverse

from calibration.models import Loan
from judging.batches.deletion import delete_batch
from judging.batches.lookups import find_batch, find_judge
from judging.judges.versions import save_judge
from judging.models import Series
from judging.series.inheritance import inherit_judging
from reviews.models import Comparison, Sample
from reviews.versions import blind_queue
from tests.support.api import Api
from tests.support.batches import make_pairs
from tests.support.improving import RULE, distance_rows, obey, people_say, split_labelled
from tests.support.judge_server import Said
from tests.support.results import (
    assess_batch,
    holds,
    label_all,
    label_drawn,
    read_lines,
    record,
    report_on,
    run_command,
    truth,
)

pytestmark = pytest.mark.django_db(transaction=True)

RIVALS = ("--judge", "new", "--baseline-judge", "old")


def memorise(ids, key):
    rows = [row for row in distance_rows(300) if row["id"] in ids]
    return "\n".join(f"{key(row)} => {people_say(row['answer'])}" for row in rows)


def by_number(row):
    return f"#{row['id'][1:]}"


def compare(batch, new="new", old="old"):
    return json.loads(run_command("compare", batch.name, "--judge", new, "--baseline-judge", old, "--json"))


@pytest.mark.slow
def test_a_real_rule_is_proven_on_fresh_labels_and_becomes_the_judge_of_the_series(improving):
    run = improving.begin(240, 80, flags=["--series", "towns"])
    shown, held = split_labelled(run)
    improving.try_prompt(RULE)
    with pytest.raises(CommandError, match="a trial is not enough"):
        improving.compare()
    run_command("judge", "towns", "--judge", "new")
    assert improving.compare()["result"] == "undecided"
    with pytest.raises(CommandError, match="Neither judge"):
        improving.compare("--adopt")

    drawn = improving.draw(10, *RIVALS)
    assert len(drawn) == 10 and all(" km" not in row["answer"] and row["id"] not in shown | held for row in drawn)
    improving.label(drawn)
    found = improving.prove()
    assert (found["result"], found["broken"], found["seen"]) == ("better", 0, len(shown))
    assert holds(found["difference"], 0.3) and found["labels"] < 40
    assert found["cost"]["cost_per_thousand"] > 0 and found["cost"]["calls_per_item"] == 1

    improving.compare("--adopt")
    following = improving.versions.upload("next", distance_rows(5), "--series", "towns")
    assert Series.objects.get().judge == inherit_judging(following.criteria.get())["judge"] == find_judge("new")


@pytest.mark.parametrize("key", [lambda row: row["prompt"], by_number])
@pytest.mark.slow
def test_a_prompt_that_memorises_its_examples_is_not_called_better(improving, key):
    run = improving.begin(120, 120)
    trial = improving.try_prompt(memorise(split_labelled(run)[0], key))
    assert trial["right"] == trial["tried"]
    found = improving.prove()
    assert (found["result"], found["changed"], found["difference"]["value"]) == ("undecided", 0, 0)

    # Nor when the share that is held out grows, or the same answers are labelled anew in another batch.
    Sample.objects.update(held_out_percent=100)
    assert improving.compare()["changed"] == 0
    improving.begin(120, 0, "again")
    run.criterion.batch.criteria.update(archived=True)
    assert improving.prove(name="again")["changed"] == 0


@pytest.mark.slow
def test_a_draft_that_is_edited_on_its_own_form_or_loses_its_base_gets_no_credit_for_its_examples(improving):
    run = improving.begin(80, 5)
    improving.try_prompt("Be kind.")
    improving.label(improving.draw(75))
    save_judge("new", parameters={"prompt": memorise(split_labelled(run)[0], by_number)})
    delete_batch(run.criterion.batch)
    run_command("judges", "delete", "old")
    improving.server.add_judge("old")
    improving.begin(80, 0, "again")
    found = improving.prove(name="again")
    assert (found["result"], found["changed"]) == ("undecided", 0)


@pytest.mark.slow
def test_on_the_next_version_a_memorising_draft_neither_borrows_nor_counts_what_it_recites(improving):
    shown, _held = split_labelled(improving.begin(120, 120, flags=["--series", "towns"]))
    known = shown | {f"q{n}" for n in range(160) if n % 10 == 7}
    improving.try_prompt(memorise(known, by_number))
    run_command("judge", "towns", "--judge", "new")
    batch = improving.versions.upload("v2", distance_rows(160), "--series", "towns")
    run_command("judge", "v2", "--judge", "new")
    assert not Loan.objects.exists()
    with pytest.raises(CommandError, match="written from answers in this batch"):
        run_command("borrow", "v2", "--from", "towns")

    improving.label(improving.draw(160, name="v2"), "v2")
    failing = [n % 10 for n in range(160) if n % 10 in (0, 7, 8, 9) and f"q{n}" not in shown]
    report = report_on(batch)
    assert report["q0"]["value"] == pytest.approx((failing.count(0) + failing.count(7)) / len(failing))
    assert report["corrected_rate"]["value"] == pytest.approx(0.6)


@pytest.mark.slow
def test_a_second_draft_is_not_flattered_by_leaving_out_the_labels_of_the_first_proof(improving):
    batch = improving.begin(150, 10).criterion.batch
    improving.try_prompt(RULE)
    run_command("judge", "towns", "--judge", "new")
    improving.label(improving.draw(50, *RIVALS))
    improving.try_prompt("Be kind.")  # It judges just as the old one does.
    run_command("judge", "towns", "--judge", "new")
    improving.label(improving.draw(150))
    report, found = report_on(batch, "new"), improving.compare()
    assert holds(report["agreement"], 0.7) and holds(report["q0"], 0.25)
    assert (found["judge_version"], found["result"], found["changed"]) == (2, "undecided", 0)


def test_a_paused_run_is_not_the_last_look(improving):
    improving.begin(30, 0)
    improving.server.add_judge("new", parameters={"prompt": "Be kind."})
    run_command("judge", "towns", "--judge", "new", "--pilot", 3)
    found = improving.compare()
    assert not found["exhausted"] and found["difference"]["low"] < -0.5 and "not yet known" in found["headline"]
    assert found["notes"] == ["A run has not finished, so more items may come."]

    save_judge("new", parameters={"prompt": RULE})
    assert "now new v2" in improving.compare()["notes"][-1]


def test_an_item_on_which_a_retry_ends_the_difference_is_not_drawn(improving):
    improving.begin(30, 0)
    improving.server.add_judge("new", parameters={"prompt": RULE})
    improving.server.respond = lambda asked: Said("No idea.") if "2 is" in asked.answers[0] else obey(asked)
    run_command("judge", "towns", "--judge", "new")
    run_command("goal", "towns", *RIVALS)
    assert improving.compare()["changed"] == 12
    improving.server.respond = obey
    run_command("run", "retry", find_judge("new").runs.get().pk)
    assert sorted(row["id"][-1] for row in improving.draw(30, *RIVALS)) == list("777888999")


@pytest.mark.slow
def test_the_series_takes_the_winner_with_its_strategy_and_never_points_to_a_proof_as_a_change(improving, admin_client):
    improving.versions.upload("first", distance_rows(5, 100), "--series", "towns")
    batch = improving.versions.upload("towns", distance_rows(40), "--series", "towns")
    improving.server.add_judge("new", parameters={"prompt": RULE})
    run_command("judge", "towns", "--judge", "new", "--rounds", 2)
    run_command("judge", "towns", "--judge", "old")
    run_command("goal", "towns", *RIVALS)
    assert "with its baseline" not in admin_client.get(reverse("series", args=[batch.series_id])).text
    improving.label(improving.draw(40, *RIVALS))
    improving.compare("--adopt")
    inherited = inherit_judging(improving.versions.upload("next", distance_rows(5), "--series", "towns").criteria.get())
    assert (inherited["judge"].name, inherited.get("strategy")) == ("new", "rounds")


def test_two_runs_of_one_judge_leave_the_series_nothing_to_adopt(improving, admin_client):
    improving.server.respond = lambda asked: Said("No idea.") if " km" in asked.answers[0] else obey(asked)
    old = improving.begin(30, 0, flags=["--series", "towns"])
    improving.server.respond = obey
    run_command("judge", "towns", "--judge", "old", "--rounds", 2)
    improving.label(improving.draw(30))
    address = f"?run={improving.old.runs.first().pk}&baseline={old.pk}"
    page = admin_client.post(reverse("proof-adopt", args=[old.criterion.batch_id]) + address, follow=True)
    assert "is better than" in page.text and "Both runs have the same judge" in page.text
    assert Series.objects.get().judge is None


def test_items_that_a_prompt_quotes_are_no_evidence_although_they_had_no_label(improving):
    improving.begin(100, 0)
    prompt = memorise({f"q{n}" for n in range(90)}, lambda row: row["prompt"])
    improving.server.add_judge("new", parameters={"prompt": prompt})
    found = improving.prove()
    assert (found["result"], found["quoted"], found["changed"]) == ("undecided", 27, 0)


def test_a_prompt_written_outside_the_workbench_is_held_to_the_same_rule(improving):
    shown, _held = split_labelled(improving.begin(100, 100))
    improving.server.add_judge("new", parameters={"prompt": memorise(shown, by_number)})
    found = improving.prove()
    assert (found["result"], found["seen"], found["changed"]) == ("undecided", len(shown), 0)


def test_an_equal_judge_is_not_called_worse_because_the_old_conflicts_were_labelled_first():
    batch = make_pairs(count=600)
    record(batch, lambda item: "conflict" if int(item.external_id) % 4 == 0 else truth(item), "old")
    label_drawn(batch, 300)
    record(batch, lambda item: "conflict" if int(item.external_id) % 4 == 1 else truth(item), "new")
    label_all(batch)
    found = compare(batch)
    assert found["exhausted"] and found["broken"] > found["mended"] + 25
    assert found["result"] == "undecided" and holds(found["difference"], 0)


def test_with_nothing_held_out_the_interval_allows_for_any_change_on_the_seen_items():
    batch = make_pairs(count=200)
    record(batch, lambda item: "conflict" if int(item.external_id) % 2 else truth(item), "old")
    label_drawn(batch, 100)
    Sample.objects.update(held_out_percent=0)
    record(batch, truth, "new")
    label_all(batch)
    found = compare(batch)
    assert found["result"] == "undecided" and found["difference"]["low"] < -0.3 and found["difference"]["high"] > 0.5


@pytest.mark.slow
def test_the_queue_serves_only_items_that_differ_and_stops_when_it_is_settled(improving, reviewer, admin_client):
    run = improving.begin(300, 20)
    improving.try_prompt(RULE)
    query = f"?run={run.pk}&draft={find_judge('new').pk}"
    page = admin_client.post(reverse("workbench-prove", args=[run.criterion.batch_id]) + query, follow=True)
    assert "not yet known" in page.text
    run_command("judge", "towns", "--judge", "new")

    [backlog], count = blind_queue.list_open_queues(reviewer), 0
    lease = blind_queue.serve_answer(backlog.comparison, reviewer)
    while lease:
        assert " km" not in lease.entry.item.text.answers[0]
        lease, count = blind_queue.save_answer(backlog.comparison, reviewer, lease.pk, "fail", ""), count + 1
    assert 5 < count < 40 and Comparison.objects.get().goal == "settled"
    assert improving.compare()["result"] == "better"
    blind_queue.undo_answer(backlog.comparison, reviewer, None, "")
    assert Comparison.objects.get().goal == "open"
    assert assess_batch(run.criterion.batch).report.labels.counted == 20


@pytest.mark.slow
def test_the_api_tries_a_prompt_and_proves_it(improving, admin):
    run, api = improving.begin(120, 30, flags=["--series", "towns"]), Api(admin)
    path, rivals = f"/batches/{run.criterion.batch_id}", "?judge=new&baseline_judge=old"
    started = api.post(f"{path}/workbench/trials", name="new", prompt=RULE)
    run_command("run", "resume", started["id"])
    assert api.get(f"{path}/workbench", name="new")["trial"]["broken"] == []
    assert f"+{RULE}" in api.get(f"/judges/{find_judge('new').pk}/diff")["patch"]
    run_command("judge", "towns", "--judge", "new")
    assert api.post(f"{path}/proof/goal{rivals}")["queue"] == "open"
    improving.label(improving.draw(40, *RIVALS))
    assert api.get(f"{path}/proof", judge="new", baseline_judge="old") == improving.compare()
    assert api.post(f"{path}/proof/adopt{rivals}") == {"series": "towns", "judge": "new", "judge_version": 1}


@pytest.mark.slow
def test_on_llmbar_gpt4_is_better_than_chatgpt_and_saves_labels(shared_data, versions):
    folder = shared_data / "ready" / "llmbar"
    labels = {row["id"]: row for row in read_lines(folder / "labels.jsonl")}
    run_command("upload", folder / "items.jsonl", "--name", "llmbar")
    for judge in ("chatgpt", "gpt4"):
        run_command("judge", "llmbar", "--judge", judge, "--verdicts", folder / f"verdicts-{judge}.jsonl")
    batch, rivals = find_batch("llmbar"), ("--judge", "gpt4", "--baseline-judge", "chatgpt")
    drawn = map(json.loads, run_command("draw", "llmbar", *rivals, "--count", 40).splitlines())
    run_command("label", "llmbar", versions.file([labels[row["id"]] for row in drawn]))
    early = compare(batch, "gpt4", "chatgpt")
    assert (early["result"], early["labels"], early["saving"]) == ("better", 40, None)

    run_command("label", "llmbar", folder / "labels.jsonl")
    found = compare(batch, "gpt4", "chatgpt")
    new, old = (json.loads(run_command("report", "llmbar", "--judge", name, "--json")) for name in ("gpt4", "chatgpt"))
    assert found["difference"]["value"] == pytest.approx(new["agreement"]["value"] - old["agreement"]["value"])
    assert holds(early["difference"], found["difference"]["value"]) and found["saving"]["labels"]["low"] > 0
    assert compare(batch, "chatgpt", "gpt4")["result"] == "worse"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["compare", "--judge", "old", "--baseline-judge", "old"], "own baseline"),
        (["compare", "--baseline-judge", "old v2"], "No judge called"),
        (["compare", "--baseline-judge", "old", "--baseline", "pairs"], "leave out --baseline"),
        (["compare", "--adopt"], "two judges"),
        (["compare", "--judge", "new v1", "--baseline-judge", "old", "--adopt"], "in no series"),
        (["draw", "--judge", "new", "--count", 5], "--baseline-judge"),
        (["goal", *RIVALS, "--max-drop", 0.1], "takes no number"),
    ],
)
def test_mistakes_are_named(arguments, cause):
    batch = make_pairs(count=10)
    record(batch, judge="old")
    record(batch, truth, "new")
    with pytest.raises(CommandError, match=cause):
        run_command(arguments[0], batch.name, *arguments[1:])


def test_the_page_finds_a_proof_from_either_of_its_runs(admin_client):
    batch = make_pairs(count=20)
    old, new = record(batch, judge="old"), record(batch, truth, "new")

    def show():
        return admin_client.get(reverse("proof", args=[batch.pk]), {"run": old.pk, "baseline": new.pk})

    assert show().context["rivals"].new == old
    run_command("goal", batch.name, *RIVALS)
    assert show().context["rivals"].new == new
    assert str(Comparison.objects.get()) == f"{batch.name} · new / old"
