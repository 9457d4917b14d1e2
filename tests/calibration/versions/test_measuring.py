"""The difference between two versions, through the commands."""

import json
from collections import defaultdict
from statistics import fmean

import pytest

from tests.support.results import holds, read_lines, run_command
from tests.support.versions import answer_rows

pytestmark = pytest.mark.django_db


def test_the_judge_alone_overall_and_by_category(versions):
    versions.judged("v1", answer_rows(100, wrong={1, 3}), "--series", "bot")
    versions.judged("v2", answer_rows(100, wrong={3, *range(0, 24, 2)}, reworded={5}), "--series", "bot")
    found = json.loads(run_command("compare", "v2", "--json"))
    assert (found["matched"], found["changed"], found["labels"], found["difference"]) == (100, 14, 0, None)
    assert found["judge_difference"]["value"] == pytest.approx(-0.11) and found["judge_difference"]["high"] < 0
    assert (found["worse"], found["better"]) == ([f"q{n}" for n in range(0, 24, 2)], ["q1"])
    by_category = {name: each["judge_difference"]["value"] for name, each in found["categories"].items()}
    assert by_category == pytest.approx({"even": -0.24, "odd": 0.02})
    assert run_command("compare", "v2").startswith("By the judge alone, v2 differs from v1 by −11 points (−")


def test_people_find_what_the_judge_is_blind_to(versions):
    for name, rows in (("v1", answer_rows(300)), ("v2", answer_rows(300, wrong=range(60), reworded=range(150)))):
        versions.judged(name, rows, say=lambda answer: "pass")
    rows = versions.draw(70)
    versions.label("v2", rows)
    found = versions.compare()
    assert found["judge_difference"]["value"] == 0 and holds(found["difference"], -0.2)
    assert found["headline"].startswith("v2 is worse than v1 by people's standard")
    assert sorted(found["worse"]) == sorted(row["id"] for row in rows if "wrong" in row["answer"])


def test_a_label_overrules_the_judge_in_the_lists(versions):
    versions.judged("v1", answer_rows(4))
    versions.judged("v2", answer_rows(4, wrong={0, 1}))
    run_command("label", "v2", versions.file([{"id": "q0", "label": "pass"}]))
    assert versions.compare()["worse"] == ["q1"]


def test_two_judges_give_no_difference_and_a_failed_call_is_no_fall(versions):
    versions.judged("v1", answer_rows(40))
    versions.upload("v2", answer_rows(40, reworded=range(40)))
    verdicts = versions.file([{"id": f"q{n}", "verdict": "pass" if n else "error"} for n in range(40)])
    run_command("judge", "v2", "--judge", "another", "--verdicts", verdicts)
    found = versions.compare()
    assert found["judge_difference"] is None and "needs one judge" in found["notes"][0]
    run_command("judge", "v2", "--judge", "recorded", "--verdicts", verdicts)
    found = versions.compare()
    assert (found["judge_difference"]["value"], found["worse"]) == (0, [])
    assert found["notes"] == ["Changed prompts that lack a verdict on either side: 1."]


def test_pairs_are_the_subjects_wins_on_whichever_side(versions):
    for name, side, wins in (("v1", "a", 15), ("v2", "b", 5)):
        other = "b" if side == "a" else "a"
        models = {f"model_{side}": name, f"model_{other}": "base", f"answer_{other}": "Base"}
        versions.upload(
            name, [{"id": n, "prompt": f"Q{n}", f"answer_{side}": name} | models for n in range(20)], "--subject", name
        )
        labels = [{"id": n, "label": side if n < wins else "tie" if n == 19 else other} for n in range(20)]
        run_command("label", name, versions.file(labels))
    found = versions.compare()
    assert (found["difference"]["value"], len(found["worse"]), found["better"]) == (pytest.approx(-0.5), 10, [])


def test_two_trials_of_one_agent_are_not_told_apart(versions, shared_data):
    for trial in range(2):
        path = shared_data / "upstream" / "tau-bench" / f"gpt-4o-airline-trial-{trial}.json"
        run_command("upload", path, "--name", f"v{trial + 1}")
        labels = [
            {"id": f"{row['task_id']}:{trial}", "label": "pass" if row["reward"] else "fail"}
            for row in json.loads(path.read_text())
        ]
        run_command("label", f"v{trial + 1}", versions.file(labels))
    found = versions.compare()
    assert (found["matched"], found["labels"], found["difference"]["value"]) == (50, 50, pytest.approx(0.02))
    assert holds(found["difference"], 0) and "do not tell v2 from v1" in found["headline"]


def test_hannas_systems_have_their_known_differences(versions, shared_data):
    folder = shared_data / "scored" / "hanna"
    run_command("upload", folder / "items.jsonl", "--name", "hanna", "--criterion", "coherence", "--scale", "1-5")
    run_command("judge", "hanna", "--judge", "chatgpt", "--verdicts", folder / "verdicts-chatgpt-coherence.jsonl")
    run_command("label", "hanna", folder / "labels-coherence.jsonl")
    models, scores = {row["id"]: row["model"] for row in read_lines(folder / "items.jsonl")}, defaultdict(list)
    for name in ("labels-coherence", "verdicts-chatgpt-coherence"):
        for row in read_lines(folder / f"{name}.jsonl"):
            scores[name[0], models[row["id"]]].append(row.get("label", row.get("verdict")))
    for new, old, words in [
        ("GPT-2", "Human", "is worse"),
        ("GPT-2", "HINT", "is better"),
        ("GPT-2", "GPT-2 (tag)", "not tell"),
    ]:
        found = versions.compare("hanna", "--model", new, "--baseline-model", old)
        assert (found["matched"], found["labels"]) == (96, 96) and words in found["headline"]
        for key, source in (("difference", "l"), ("judge_difference", "v")):
            known = fmean(scores[source, new]) - fmean(scores[source, old])
            assert found[key]["value"] == pytest.approx(known, abs=1e-3)
