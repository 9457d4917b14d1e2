import pytest

from judging.errors import InputError
from judging.judges.versions import save_judge
from judging.models import Judge, Run
from judging.runs.starting import draft_run, list_warnings, start_or_find
from tests.support.batches import make_choices, make_pairs, make_rankings, make_singles

pytestmark = pytest.mark.django_db


def simulated(name, **fields):
    return save_judge(name, provider="simulated", **fields)


@pytest.mark.parametrize(
    ("make", "strategy"),
    [(make_pairs, "swap"), (make_singles, "single"), (make_rankings, "rotate"), (make_choices, "rotate")],
)
def test_each_kind_has_its_default_strategy(make, strategy):
    run = draft_run(make(count=6).criteria.get(), simulated("one")).run
    assert (run.strategy, run.total, run.pk) == (strategy, 6, None)


def test_a_panel_or_a_number_of_rounds_implies_its_strategy_and_anchor_its_purpose():
    criterion, judge = make_pairs().criteria.get(), simulated("one")
    assert draft_run(criterion, judge, panel=[simulated("two")]).run.strategy == "panel"
    assert draft_run(criterion, judge, rounds=5).run.strategy == "rounds"
    assert draft_run(criterion, judge, strategy="anchor").run.purpose == "anchoring"


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (make_pairs, {"strategy": "derange"}, "Choose from: swap, single"),
        (make_pairs, {"strategy": "panel"}, "2 to 9 judges"),
        (make_pairs, {"recuse": True}, "need the strategy “panel”"),
        (make_pairs, {"strategy": "swap", "rounds": 3}, "needs the strategy “rounds”"),
        (make_pairs, {"strategy": "rounds", "rounds": 1}, "from 2 to 25"),
        (make_pairs, {"strategy": "single", "conflicts_as_ties": True}, "no conflicts to settle"),
        (make_rankings, {"conflicts_as_ties": True}, "between a pair"),
        (make_pairs, {"pilot": 0}, "at least one item"),
        (make_pairs, {"pilot": 10**30}, "fewer than two billion"),
        (make_pairs, {"spending_cap": float("nan")}, "above zero"),
        (make_pairs, {"context_columns": ["year"]}, "no column “year”"),
        (make_pairs, {"where": ["id=none"]}, "No item matches"),
    ],
)
def test_options_that_do_not_fit_are_refused(make, options, message):
    with pytest.raises(InputError, match=message):
        draft_run(make().criteria.get(), simulated("one"), **options)


def test_a_judge_takes_one_part_and_must_be_callable():
    criterion, judge = make_pairs().criteria.get(), simulated("one")
    with pytest.raises(InputError, match="Name each judge once"):
        draft_run(criterion, judge, second_judge=judge)
    with pytest.raises(InputError, match="recorded elsewhere"):
        draft_run(criterion, Judge.objects.create(name="old", provider="recorded"))


def test_the_same_run_is_started_once():
    criterion, (one, two, three) = make_pairs().criteria.get(), [simulated(name, input_price=1) for name in "xyz"]

    def start(**options):
        return start_or_find(draft_run(criterion, one, **options))

    run, started = start(panel=[two, three], sample=5)
    assert started
    assert start(panel=[three, two], sample=5, seed=0, spending_cap=3) == (run, False)
    assert start(panel=[two], sample=5)[1]
    assert start(panel=[two, three], sample=6)[1]
    Run.objects.update(state="cancelled")
    assert start(panel=[two, three], sample=5)[1]


def test_a_shared_family_is_warned_of_unless_the_judge_sits_out():
    criterion = make_pairs(models=("gpt-3.5-turbo", "llama-3")).criteria.get()
    kin, stranger = simulated("kin", model="gpt-4o"), simulated("stranger", model="claude-3-opus")
    [warning] = list_warnings(draft_run(criterion, kin))
    assert "“kin” is of the same family as gpt-3.5-turbo" in warning
    assert list_warnings(draft_run(criterion, stranger)) == []
    assert list_warnings(draft_run(criterion, kin, panel=[stranger], recuse=True)) == []


def test_a_judge_without_prices_is_warned_of_where_money_is_counted():
    criterion, free = make_pairs().criteria.get(), simulated("free")
    [warning] = list_warnings(draft_run(criterion, free, panel=[simulated("paid", input_price=1)], spending_cap=1))
    assert "“free” has no prices" in warning


def test_a_prompt_that_does_not_fit_the_kind_is_refused(judge_server):
    judge = judge_server.add_judge("own", parameters={"prompt": "{prompt} {answer_a} {answer_b}"})
    assert draft_run(make_pairs().criteria.get(), judge).run.total == 40
    with pytest.raises(InputError, match=r"^own: "):
        draft_run(make_singles().criteria.get(), judge)
