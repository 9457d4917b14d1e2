"""What narrows the interval by default, and what is kept from doing so."""

import re
from pathlib import Path

import pytest

from calibration.reports import predictors
from judging.batches.criteria import edit_criterion
from judging.errors import InputError
from judging.formats.layouts.verdicts_and_labels import read_verdicts
from judging.formats.readers.sources import Source
from judging.judges.versions import save_judge
from judging.runs.recorded import record_verdicts
from reviews.sampling.samples import catch_up
from reviews.sampling.seen_labels import find_seen_entries
from tests.support.batches import make_pairs
from tests.support.exports import export_bytes
from tests.support.results import holds, label, label_drawn, record, report_on, truth
from tests.support.runs import start

pytestmark = pytest.mark.django_db


def poor(item):
    return truth(item) if int(item.external_id) % 3 == 0 else "a"


def width(rate):
    return rate["high"] - rate["low"]


def true_rate(batch):
    return sum(truth(item) == "a" for item in batch.items.select_related("text")) / batch.item_count


@pytest.mark.parametrize("head", [10_000, 400])
def test_another_judge_narrows_the_interval_and_the_documented_recipe_gives_it_back(tmp_path, monkeypatch, head):
    monkeypatch.setattr(predictors, "HEAD", head), monkeypatch.setattr(predictors, "_ITEMS_A_LABEL", 1)
    batch = make_pairs(count=600)
    record(batch, poor), record(batch, truth, "perfect")
    label_drawn(batch, 120)
    found = report_on(batch, "judge")
    assert width(found["corrected_rate"]) < 0.75 * width(found["unadjusted_rate"])
    assert holds(found["corrected_rate"], true_rate(batch))
    assert found["corrected_rate"] == report_on(batch, "perfect")["corrected_rate"]

    (tmp_path / "results.jsonl").write_bytes(export_bytes(batch.criteria.get()))
    recipe = re.search(r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/exports.md").read_text(), re.S)[1]
    monkeypatch.chdir(tmp_path)
    exec(
        recipe.replace('open("results.jsonl", encoding="utf-8")', "lines"),
        names := {"lines": Path("results.jsonl").read_text().splitlines()},
    )
    assert vars(names["estimate"]) == pytest.approx(found["corrected_rate"])
    assert names["value"] == pytest.approx(found["unadjusted_rate"]["value"])


def test_a_judge_that_learnt_the_labels_narrows_nothing():
    batch = make_pairs(count=600)
    record(batch, poor)
    seen = label_drawn(batch, 150)
    before = report_on(batch)["corrected_rate"]
    record(batch, lambda item: truth(item) if item in seen else "aaab"[item.key // 100 % 4], "fitted")
    after = report_on(batch)["corrected_rate"]
    assert after == pytest.approx(before, abs=0.001)


def test_a_first_judge_that_learnt_the_labels_makes_no_strata_of_them():
    batch = make_pairs(count=600)
    seen = list(batch.items.order_by("key")[:150])
    label(batch, seen, sampling="random")
    record(batch, lambda item: truth(item) if item in seen else "a")
    found = report_on(batch)
    assert found["unadjusted_rate"]["value"] == pytest.approx(sum(truth(item) == "a" for item in seen) / 150)
    assert holds(found["corrected_rate"], true_rate(batch)) and found["judge_rate"]["value"] > 0.8
    assert any("labelled before the first verdicts" in note for note in found["notes"])
    for count in (2, 10, 100):
        before = found["corrected_rate"]
        label_drawn(batch, count)
        found = report_on(batch)
        assert holds(found["corrected_rate"], true_rate(batch)) and width(found["corrected_rate"]) < width(before)


def test_which_runs_could_have_seen_which_labels():
    batch = make_pairs(count=100)
    criterion = edit_criterion(batch.criteria.get(), "overall quality", "", "Be strict")
    own = {"base_url": "http://127.0.0.1:1/v1", "model": "m"}
    prompt = "{prompt} {answer_a} {answer_b} Which?"
    old = save_judge("old", **own, parameters={"prompt": prompt})
    record(batch), start(make_pairs("earlier", 2), old)
    label_drawn(batch, 40)

    def count_seen(run):
        return find_seen_entries(catch_up(criterion), run).count()

    built_in = save_judge("built-in", **own)
    runs = [start(batch, judge) for judge in (built_in, old, save_judge("new", **own, parameters={"prompt": prompt}))]
    edit_criterion(criterion, "overall quality", "", "Be kind")
    runs += [start(batch, built_in), record(batch, truth, "recorded")]
    label_drawn(batch, 40)
    assert [count_seen(run) for run in runs] == [0, 0, 40, 40, 40]


def test_probabilities_are_read_as_people_save_them_and_exported_again(tmp_path):
    criterion, file = make_pairs(count=2).criteria.get(), tmp_path / "verdicts.csv"
    file.write_text("ID;Order;Verdict;Probability\n1;ab;first;0,85\n1;ba;second;10%\n2;ab;tie;\n2;ba;first;1\n")
    run = record_verdicts(criterion, "judge", read_verdicts(Source.at(file)))
    assert list(run.calls.order_by("pk").values_list("probabilities", flat=True)) == [
        {"a": 0.85, "b": 0.15},
        {"b": 0.1, "a": 0.9},
        None,
        {"b": 1, "a": 0},
    ]
    file.write_bytes(export_bytes(criterion, "calls", "csv"))
    assert record_verdicts(criterion, "judge", read_verdicts(Source.at(file))) == run
    file.write_text("id,order,verdict,probability\n1,ab,first,85\n")
    with pytest.raises(InputError, match="“85” is not a number from 0 to 1"):
        list(read_verdicts(Source.at(file)))
