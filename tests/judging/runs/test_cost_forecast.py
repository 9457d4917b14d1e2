import pytest

from judging.judges.versions import save_judge
from judging.runs.control import resume_run
from judging.runs.cost_forecast import forecast_run, write_cost
from judging.runs.engine import work_until_done
from judging.runs.starting import Draft, draft_run
from tests.support.batches import make_choices, make_pairs, make_rankings, make_singles
from tests.support.judge_server import Said, prefer_longest
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db(transaction=True)


def simulated(name="one", **fields):
    return save_judge(name, provider="simulated", **fields)


def forecast(batch, judge, **options):
    return forecast_run(draft_run(batch.criteria.get(), judge, **options))


@pytest.mark.parametrize(
    ("make", "options", "least", "most"),
    [
        (make_pairs, {}, 20, 20),
        (make_pairs, {"strategy": "single"}, 10, 10),
        (make_pairs, {"strategy": "rounds"}, 40, 70),
        (make_pairs, {"category": "maths"}, 10, 10),
        (make_singles, {"rounds": 5}, 30, 50),
        (make_rankings, {}, 30, 30),
        (make_choices, {}, 40, 40),
    ],
)
def test_the_calls_made_are_within_the_forecast(make, options, least, most):
    batch, judge = make(count=10), simulated()
    expected = forecast(batch, judge, **options)
    assert (expected.least.calls, expected.most.calls, expected.priced) == (least, most, False)
    assert least <= judge_batch(batch, judge, **options).calls_made <= most


def test_each_judge_is_priced_and_a_second_judge_only_at_most():
    batch = make_pairs(count=10, models=("llama-3", "mistral"))
    one, kin = simulated(input_price=2), simulated("kin", model="llama-3", input_price=50)
    second = simulated("second", output_price=4)
    expected = forecast(batch, one, panel=[kin], recuse=True, second_judge=second)
    assert (expected.least.calls, expected.most.calls) == (20, 40)
    assert expected.least.cost == pytest.approx(expected.least.input_tokens * 2e-6)
    assert expected.most.cost - expected.least.cost == pytest.approx(expected.least.output_tokens * 4e-6)


def test_a_large_batch_is_forecast_from_a_sample(django_assert_max_num_queries):
    draft = draft_run(make_pairs(count=1000).criteria.get(), simulated())
    with django_assert_max_num_queries(2):
        assert forecast_run(draft).least.calls == 2000


def test_a_pilot_corrects_the_forecast_for_a_model_that_thinks(judge_server):
    judge_server.respond = lambda asked: Said(prefer_longest(asked), input_tokens=900, output_tokens=2000)
    batch, judge = make_pairs(count=30), judge_server.add_judge(input_price=1, output_price=5)
    guess = forecast(batch, judge)
    run = judge_batch(batch, judge, pilot=10)
    rest, piloted = forecast_run(Draft.of(run)), run.spent
    assert (guess.measured, rest.measured, rest.items) == (False, True, 20)
    assert forecast(batch, judge, strategy="single").least.output_tokens == 30 * 2000
    resume_run(run)
    assert rest.least.cost == pytest.approx(work_until_done(run).spent - piloted, rel=0.01)
    assert guess.least.cost < rest.least.cost / 3


@pytest.mark.parametrize(("cost", "text"), [(0, "0.00"), (0.000123, "0.00012"), (0.05, "0.05"), (1234.5, "1,234.50")])
def test_a_small_cost_does_not_show_as_nothing(cost, text):
    assert write_cost(cost) == text
