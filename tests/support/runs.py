"""Starting runs and reading what they concluded."""

from contextlib import contextmanager

from judging.runs.engine import work_until_done
from judging.runs.engine.threads import start_lane, stop_lanes
from judging.runs.starting import start_run


def start(batch, judge, **options):
    return start_run(batch.criteria.get(), judge, **options)


def judge_batch(batch, judge, **options):
    return work_until_done(start(batch, judge, **options))


def read_outcomes(run):
    return dict(run.outcomes.values_list("item__external_id", "value"))


def longest_answers(batch):
    """What the loopback server concludes when it is left alone."""
    texts = batch.items.values_list("external_id", "text__answers")
    return {id: "abcdefgh"[answers.index(max(answers, key=lambda text: (len(text), text)))] for id, answers in texts}


@contextmanager
def holding(judge):
    """Work the judge's lane in the background, as a worker would."""
    thread = start_lane(judge.name)
    try:
        yield thread
    finally:
        stop_lanes([thread], grace=0)
