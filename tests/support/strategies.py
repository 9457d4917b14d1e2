"""Playing a strategy out in memory, against a judge that is a function of the call."""

import json

from judging.kinds.orders import name_answer
from judging.models import Batch, Call, Criterion, Item, ItemText, Judge, Outcome, Run
from judging.runs.strategies import StrategyRunner


def judge_called(pk, model=""):
    return Judge(pk=pk, name=f"judge-{pk}", model=model)


def make_runner(kind, strategy, judge=None, panel=(), **options):
    criterion = Criterion(batch=Batch(kind=kind))
    return StrategyRunner(Run(criterion=criterion, judge=judge or judge_called(1), strategy=strategy, **options), panel)


def make_item(size=2, external_id="1", models=()):
    return Item(external_id=external_id, size=size, lineup=json.dumps(list(models)))


def make_question(options, correct="a", external_id="1"):
    item = make_item(len(options), external_id)
    item.text = ItemText(prompt="Which?", answers=list(options), correct=correct)
    return item


def says(position):
    """A judge that always names one position, whatever is there."""
    return lambda call: name_answer(call.order, position)


def prefers(answer):
    return lambda call: answer


def by_judge(*judges):
    """Give the judges with the keys 1, 2, ... a behaviour each."""
    return lambda call: judges[call.judge.pk - 1](call)


def play(runner, item, decide):
    """Return the outcome and the calls made. `decide` gives a call's verdict, and may set its scores."""
    calls = []
    while not isinstance(step := runner.advance(item, calls), Outcome):
        assert step, "a strategy that has no outcome must ask for something"
        for call in step:
            call.verdict = decide(call)
            call.state = Call.State.DONE if call.verdict else Call.State.FAILED
        calls += step
    assert len({(call.judge.pk, call.order, call.round) for call in calls}) == len(calls)
    return step, calls
