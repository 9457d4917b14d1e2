"""A criterion with a scale, from its labels to its result, gate, goal and files."""

import json
import math
import re
from statistics import fmean

import pytest
from django.core.management import CommandError
from django.urls import reverse

from calibration.gate.decision import run_gate
from calibration.goals.settling import set_goal
from calibration.reports.borrowing import list_lenders
from calibration.stats import corrected_rate
from judging.errors import InputError
from judging.kinds.orders import stable_key
from reviews.offline.draws import draw_items
from reviews.sampling.samples import catch_up
from tests.support.exports import export_rows
from tests.support.results import holds, run_command
from tests.support.scales import judge_by, make_answers, read_report, vote_on

pytestmark = pytest.mark.django_db(transaction=True)


def people(number):
    return 2 + number % 4


def harsh(number):
    return people(number) - 1 + stable_key(number) % 3 / 4


def label_drawn(criterion, count, say=people):
    vote_on(criterion, {item.external_id: say(int(item.external_id)) for item in draw_items(criterion, count)})


def kinds_of(criterion):
    return {alert["kind"] for alert in read_report(criterion)["alerts"]}


@pytest.fixture
def graded():
    batch = make_answers(200, models=lambda at: ["new"], category=lambda at: "xy"[at % 2])
    criterion = judge_by(batch, "clarity", harsh, words={"5": "<b>Flawless</b>"})
    label_drawn(criterion, 80)
    return criterion


def test_the_result_is_in_the_scales_units(graded, admin_client):
    found = read_report(graded)
    assert found["scale"] == {"low": 1, "high": 5}
    assert found["judge_mean"]["value"] == pytest.approx(fmean(map(harsh, range(200))))
    assert holds(found["corrected_mean"], 3.5) and not holds(found["corrected_mean"], found["judge_mean"]["value"])
    assert re.fullmatch(r"new scores 3\.\d\d \(3\.\d\d to 3\.\d\d\) out of 5 by .* says 2\.\d\d\.", found["headline"])
    assert holds(found["categories"]["x"]["corrected_mean"], 3) and holds(found["categories"]["y"]["corrected_mean"], 4)
    assert [holds(each["share"], share) for each, share in zip(found["levels"], [0, *[0.25] * 4], strict=True)] == [
        True
    ] * 5
    assert [target["half_width"] for target in found["label_plan"]] == [0.2, 0.15, 0.1, 0.05]
    assert kinds_of(graded) == {"harsh_judge"}
    text = run_command("report", "essays")
    page = admin_client.get(reverse("batch", args=[graded.batch_id])).text
    document = run_command("export", "essays", "--content", "report")
    for shown in (text, page, document):
        assert "Corrected mean" in shown and not re.search(r"\bq[01]\b|\d\d\d%\s*(<small>)?\(|<b>Flawless", shown)
    assert "5 · &lt;b&gt;Flawless" in page and page.count('class="whisker"') == 5
    for name in ("criteria", "comparison", "items", "reviewers", "labelling", "exports"):
        assert admin_client.get(reverse(name, args=[graded.batch_id])).status_code == 200


def test_the_results_file_gives_back_the_mean(graded):
    rows = export_rows(graded)
    assert [row["outcome"] for row in rows] == list(map(harsh, range(200)))
    assert {row["label"] - people(int(row["id"])) for row in rows if row["weight"]} == {0}
    labels = [row["label_score"] if row["weight"] else math.nan for row in rows]
    again = corrected_rate([row["stratum"] for row in rows], labels, predictors=[row["predictors"] for row in rows])
    assert {end: 1 + 4 * share for end, share in vars(again).items()} == pytest.approx(
        read_report(graded)["corrected_mean"]
    )


def test_the_gate_and_the_goal_take_a_score(graded, admin_client):
    assert [run_gate(graded, min_score=bar).result for bar in (3, 3.5, 4)] == ["pass", "undecided", "fail"]
    decided = json.loads(run_command("gate", "essays", "--min-score", 3, "--json"))
    assert (decided["min_score"], decided["min_rate"], decided["rate"]) == (3, None, None)
    assert 3 < decided["interval"]["low"] < decided["mean"]["low"] and "the mean score is 3." in decided["message"]
    for wrong in (["--min-rate", 0.5], ["--min-score", 0.5], ["--min-score", "nan"]):
        with pytest.raises(CommandError, match="minimum score from 1 to 5"):
            run_command("gate", "essays", *wrong)
    with pytest.raises(InputError, match="has no scale"):
        run_gate(graded.batch.criteria.first(), min_score=1)

    goal = json.loads(run_command("goal", "essays", "--min-score", 3, "--json"))
    assert (goal["result"], goal["min_score"], goal["min_rate"]) == ("pass", 3, None) and "above 3." in goal["message"]
    admin_client.post(reverse("goal", args=[graded.batch_id]), {"aim": "half_width", "percent": 0.1})
    assert "to ±0.1 points. The queue serves" in read_report(graded)["goal"]["message"]
    admin_client.post(reverse("goal", args=[graded.batch_id]), {"aim": "min_rate", "percent": 4})
    assert read_report(graded)["goal"]["result"] == "fail"
    with pytest.raises(InputError, match="between 0 and 2"):
        set_goal(graded, half_width=2)


def test_several_models_each_get_a_mean_and_the_gate_needs_a_name():
    criterion = judge_by(make_answers(80, models=lambda at: ["ab"[at % 2]]), "clarity", harsh)
    vote_on(criterion, {at: people(at) for at in range(80)})
    found = read_report(criterion)
    assert {name: each["corrected_mean"]["value"] for name, each in found["models"].items()} == {"a": 3, "b": 4}
    assert (
        found["headline"].startswith("The answers score 3.50 (") and "b scores highest, with 4.00" in found["headline"]
    )
    assert run_gate(criterion, min_score=3, model="b").result == "pass"
    with pytest.raises(InputError, match="Name the model"):
        run_gate(criterion, min_score=3)


def test_a_failed_call_is_left_out_of_the_judges_mean_and_goes_to_people():
    criterion = judge_by(make_answers(40), "clarity", lambda at: "error" if at < 10 else 5)
    vote_on(criterion, {at: 1 if at < 10 else 5 for at in range(40)})
    found = read_report(criterion)
    assert (found["judge_mean"]["value"], found["corrected_mean"]["value"], found["failed"]) == (5, 4, 10)
    assert {(row["outcome"], row["judge_score"]) for row in export_rows(criterion)[:10]} == {(None, None)}


def test_a_judge_with_no_score_at_all_has_no_mean(admin_client):
    criterion = judge_by(make_answers(12), "clarity", lambda at: "error")
    vote_on(criterion, dict.fromkeys(range(12), 4))
    assert "the mean score of essays is 4.00" in read_report(criterion)["headline"]
    assert admin_client.get(reverse("batch", args=[criterion.batch_id]), {"criterion": criterion.pk}).status_code == 200


@pytest.mark.parametrize(
    ("judge", "alerts"),
    [
        (lambda at: min(5, people(at) + (stable_key(at) % 5 - 2) / 4), set()),
        (lambda at: min(5, people(at) + 1), {"lenient_judge"}),
        (lambda at: 2 + stable_key(at) % 4, {"weak_judge"}),
        (lambda at: 3.5, {"weak_judge"}),
        (lambda at: min(5, people(at) + (0.5 if at // 4 % 2 else -0.5)), {"length_bias"}),
    ],
)
def test_each_fault_of_a_judge_raises_its_own_alert(admin_client, judge, alerts):
    criterion = judge_by(make_answers(240, words=lambda at: 40 if at // 4 % 2 else 5), "clarity", judge)
    vote_on(criterion, {at: people(at) for at in range(240)})
    assert kinds_of(criterion) == alerts
    page = admin_client.get(reverse("alerts")).text
    assert ("essays · clarity" in page) == bool(alerts)
    assert all(alert["message"].replace("'", "&#x27;") in page for alert in read_report(criterion)["alerts"])


def test_thin_levels_share_a_stratum():
    scores = [1] * 60 + [2.4] * 30 + [2.5] * 4 + [4] * 3 + [5] * 3
    sample = catch_up(judge_by(make_answers(100), "clarity", scores.__getitem__))
    assert {each.outcome: (each.size, each.entries.count()) for each in sample.strata.all()} == {
        "1": (60, 60),
        "2": (30, 30),
        "3-5": (10, 10),
    }


def test_the_items_that_differ_are_those_over_half_a_level_off(admin_client):
    criterion = judge_by(make_answers(4), "clarity", lambda at: 3.2)
    criterion.sample.held_out_percent = 0
    criterion.sample.save()
    vote_on(criterion, {0: 3, 1: 3.4, 2: 4, 3: "unsure"})
    page = admin_client.get(reverse("items", args=[criterion.batch_id]), {"label": "disagrees"})
    assert [(item.external_id, outcome, gold) for item, _, outcome, gold in page.context["rows"]] == [("2", "3.2", "4")]


def test_scores_neither_lend_nor_borrow():
    passes = judge_by(make_answers(40, "old"), "clarity", lambda at: "pass", scale="")
    scored = [judge_by(make_answers(40, name), "clarity", people) for name in ("first", "second")]
    vote_on(passes, dict.fromkeys(range(40), "pass"))
    vote_on(scored[0], dict.fromkeys(range(40), 3))
    assert not list_lenders(scored[1].runs.get()) and not list_lenders(passes.runs.get())


def test_all_criteria_are_reported_side_by_side(graded, admin_client):
    judge_by(graded.batch, "true", lambda at: "pass", scale="")
    found = json.loads(run_command("report", "essays", "--all-criteria", "--json"))
    assert [(each["criterion"], bool(each["judge_mean"]), bool(each["judge_rate"])) for each in found] == [
        ("overall quality", False, False),
        ("clarity", True, False),
        ("true", False, True),
    ]
    page = admin_client.get(reverse("criteria", args=[graded.batch_id])).text
    assert "out of 5 by people" in page and "passes 100%" in page and "Harsh judge" in page and "By category" in page
