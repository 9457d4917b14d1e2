"""The public sets with scores, through the commands."""

import json
from collections import defaultdict

import krippendorff
import numpy as np
import pytest

from calibration.analysis.reviewers import assess_team
from judging.batches.deletion import delete_batch
from judging.batches.lookups import find_batch, find_criterion
from tests.support.results import read_lines, run_command

pytestmark = pytest.mark.django_db(transaction=True)

KNOWN = {
    ("hanna", "coherence"): (3.150, {"chatgpt": 1.470, "beluga": 2.066}),
    ("hanna", "relevance"): (2.625, {"chatgpt": 1.827, "beluga": 2.257}),
    ("hanna", "engagement"): (2.676, {"chatgpt": 1.371, "beluga": 2.283}),
    ("topical-chat", "coherence"): (2.248, {"unieval": 2.484}),
    ("topical-chat", "naturalness"): (2.278, {"unieval": 2.595}),
}
SCALES = {"hanna": "1-5", "topical-chat": "1-3"}
QUICK = [("hanna", "coherence"), ("topical-chat", "naturalness")]


def judge_set(folder, criteria, judges):
    run_command("upload", folder / "items.jsonl", "--name", folder.name)
    for criterion in criteria:
        run_command("addcriterion", folder.name, criterion, "--scale", SCALES[folder.name])
        for judge in judges:
            verdicts = folder / f"verdicts-{judge}-{criterion}.jsonl"
            run_command("judge", folder.name, "--criterion", criterion, "--judge", judge, "--verdicts", verdicts)


def report(name, criterion, *more):
    return json.loads(run_command("report", name, "--criterion", criterion, "--json", *more))


def read_votes(path):
    votes = defaultdict(list)
    for row in read_lines(path):
        votes[row["id"]].append(row["label"])
    return votes


@pytest.mark.parametrize(
    "case", [case if case in QUICK else pytest.param(case, marks=pytest.mark.slow) for case in KNOWN], ids="-".join
)
def test_all_labels_give_the_known_means(shared_data, case):
    (name, criterion), (people, judges) = case, KNOWN[case]
    folder = shared_data / "scored" / name
    judge_set(folder, [criterion], judges)
    run_command("label", name, folder / f"labels-{criterion}.jsonl", "--criterion", criterion)
    votes = read_votes(folder / f"labels-{criterion}.jsonl")
    for judge, mean in judges.items():
        found = report(name, criterion, "--judge", judge)
        assert [round(found[key]["value"], 3) for key in ("corrected_mean", "judge_mean")] == [people, mean]
        assert found["corrected_rate"] is found["judge_rate"] is found["q1"] is None
        scores = {row["id"]: row["verdict"] for row in read_lines(folder / f"verdicts-{judge}-{criterion}.jsonl")}
        expected = np.corrcoef([[np.mean(votes[id]), score] for id, score in scores.items()], rowvar=False)[0, 1]
        assert found["correlation"]["value"] == pytest.approx(expected)
        assert sum(each["level"] * each["share"]["value"] for each in found["levels"]) == pytest.approx(
            people, abs=1e-3
        )
        kinds, gap = {alert["kind"] for alert in found["alerts"]}, (mean - people) / (found["scale"]["high"] - 1)
        assert name != "hanna" or "length_bias" not in kinds  # its stories are not included
        assert ("harsh_judge" in kinds, "lenient_judge" in kinds) == (gap < -0.1, gap > 0.1)
    if name == "hanna":
        alpha = assess_team(find_criterion(find_batch(name), criterion), None).alpha
        table = np.array(list(votes.values())).T
        assert alpha == pytest.approx(krippendorff.alpha(table, level_of_measurement="ordinal"))


@pytest.mark.slow
def test_reading_200_items_once_is_as_good_for_each_criterion_as_its_own_200(shared_data, tmp_path):
    folder, names = shared_data / "scored" / "hanna", ["coherence", "relevance", "engagement"]
    judge_set(folder, names, ["chatgpt"])
    votes = {name: read_votes(folder / f"labels-{name}.jsonl") for name in names}

    def read(criteria, *choice):
        for _ in range(4):
            ids = [json.loads(line)["id"] for line in run_command("draw", "hanna", "--count", 50, *choice).splitlines()]
            rows = [{"id": id} | {name: np.mean(votes[name][id]) for name in criteria} for id in ids]
            (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
            run_command("label", "hanna", tmp_path / "labels.jsonl")
        found = [report("hanna", name) for name in criteria]
        assert [each["labels"] for each in found] == [200] * len(criteria)
        return [each["corrected_mean"]["high"] - each["corrected_mean"]["low"] for each in found]

    shared = read(names, "--all-criteria")
    delete_batch(find_batch("hanna"))
    judge_set(folder, names, ["chatgpt"])
    own = [width for name in names for width in read([name], "--criterion", name)]
    print("shared over own:", np.divide(shared, own))
    assert shared == pytest.approx(own, rel=0.1)
