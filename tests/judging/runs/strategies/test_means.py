import pytest
from django.urls import reverse

from judging.batches.criteria import add_criterion
from judging.errors import InputError
from judging.judges.versions import save_judge
from judging.kinds.scales import read_scale
from judging.models import Batch, Criterion, Run
from judging.runs.cost_forecast import forecast_run
from judging.runs.descriptions import describe_strategy
from judging.runs.engine import work_until_done
from judging.runs.starting import draft_run, start_draft
from judging.runs.strategies import StrategyRunner
from tests.support.batches import make_singles
from tests.support.strategies import judge_called, make_item, play


def conclude(strategy, verdicts):
    criterion = Criterion(batch=Batch(kind="single"), scale_low=1, scale_high=5)
    run = Run(criterion=criterion, judge=judge_called(1), strategy=strategy, rounds=len(verdicts))
    panel = [judge_called(pk + 1) for pk in range(1, len(verdicts)) if strategy == "panel"]
    outcome, calls = play(
        StrategyRunner(run, panel), make_item(1), lambda call: verdicts[call.round + call.judge.pk - 1]
    )
    assert len(calls) == len(verdicts)
    return outcome.value, outcome.score, outcome.flipped


@pytest.fixture
def criterion():
    save_judge("one", provider="simulated")
    save_judge("two", provider="simulated")
    return add_criterion(make_singles(count=4), "clear", scale=read_scale("1-5"))


def test_a_single_call_keeps_its_exact_score():
    assert conclude("single", ["2.6667"]) == ("3", pytest.approx(1.6667 / 4), False)
    assert conclude("single", [""]) == ("failed", 0.5, False)


@pytest.mark.parametrize("strategy", ["rounds", "panel"])
@pytest.mark.parametrize(
    ("verdicts", "value", "mean", "flipped"),
    [
        (["4", "4", "4", "4", "4"], "4", 4, False),
        (["2", "3", "3"], "3", 8 / 3, False),
        (["2.4", "2.4", "3.4"], "3", 8.2 / 3, False),
        (["2.1", "4.1"], "3", 3.1, False),
        (["1", "4"], "3", 2.5, True),
        (["5", "", "4"], "5", 4.5, False),
        (["5", "", "1", ""], "failed", 3, False),
    ],
)
def test_the_outcome_is_the_mean_if_most_gave_a_score(strategy, verdicts, value, mean, flipped):
    assert conclude(strategy, verdicts) == (value, pytest.approx((mean - 1) / 4, abs=1e-9), flipped)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("options", "calls", "words"), [({"rounds": 3}, 12, "Mean of 3 rounds"), ({"panel": ["two"]}, 8, "Panel")]
)
def test_the_forecast_has_the_calls_that_are_made(criterion, options, calls, words):
    draft = draft_run(criterion, "one", **options)
    forecast = forecast_run(draft)
    run = work_until_done(start_draft(draft))
    assert (forecast.least.calls, forecast.most.calls, run.calls_made) == (calls, calls, calls)
    assert describe_strategy(run) == words


@pytest.mark.django_db
def test_nothing_is_offered_for_conflicts(criterion, admin_client):
    page = admin_client.get(reverse("run-new", args=[criterion.batch_id]), {"criterion": criterion.pk}).text
    assert "Every round is asked." in page
    assert not [words for words in ("majority", "a vote", "at most", "Second judge", "as ties") if words in page]
    for option in ({"second_judge": "two"}, {"conflicts_as_ties": True}):
        with pytest.raises(InputError, match="no conflicts to settle"):
            draft_run(criterion, "one", rounds=3, **option)
