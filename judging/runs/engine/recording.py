"""Storing a group of responses and what follows from them. The caller holds the run's lock."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from judging.models import Call, Reply, Run
from judging.runs.engine.bulk_sql import insert_rows, read_models, update_rows
from judging.runs.engine.jobs import Job
from judging.runs.engine.scheduling import store_steps
from judging.runs.progress import note_progress
from judging.runs.strategies import StrategyRunner
from judging.sql import among

_COLUMNS = ("id", "item_id", "judge_id", "order", "round", "state", "verdict", "scores")  # what a runner reads


def record_jobs(run: Run, runner: StrategyRunner, jobs: Sequence[Job]) -> None:
    """Only pending calls change, so a group can be stored again when it is not known whether its commit arrived."""
    if not jobs:
        return
    if run.state == Run.State.CANCELLED:
        _charge(run, jobs)  # Its items may be being deleted, and a new row would get in the way of that.
        return
    items = {job.item.id: job.item for job in jobs}
    calls = read_models(among(Call, "item_id", items).filter(run=run), *_COLUMNS)
    pending = {call.id: call for call in calls if call.state == Call.State.PENDING}
    jobs = [job for job in jobs if job.call_id in pending]
    if not jobs:
        return

    changes, replies = [], []
    for job in jobs:
        change, reply = _describe(job)
        vars(pending.pop(job.call_id)).update(change)
        changes.append(change)
        replies.append(reply)
    update_rows(Call, changes)
    insert_rows(Reply, replies)
    _charge(run, jobs)
    note_progress(run, 0)

    by_item = defaultdict(list)
    for call in sorted(calls, key=attrgetter("id")):
        by_item[call.item_id].append(call)
    complete = {job.item.id for job in jobs} - {call.item_id for call in pending.values()}
    store_steps(run, (runner.advance(item, by_item[pk]) for pk, item in items.items() if pk in complete))


def _charge(run: Run, jobs: Sequence[Job]) -> None:
    run.calls_made += sum(not job.reused for job in jobs)
    run.calls_reused += sum(job.reused for job in jobs)
    run.spent += sum(job.cost for job in jobs)


def _describe(job: Job) -> tuple[dict[str, object], dict[str, object]]:
    """Return the job's columns in Call and in Reply."""
    assert job.response is not None
    response = job.response.for_order(job.order)
    call: dict[str, object] = {
        "id": job.call_id,
        "state": "done" if response.verdict else "failed",
        "verdict": response.verdict,
        "scores": response.scores,
        "probabilities": response.probabilities,
        "served_model": response.served_model,
        **response.usage._asdict(),
        "reused": job.reused,
        # Only an original that has a verdict is worth finding again.
        "digest": job.digest if response.verdict and not job.reused else None,
    }
    return call, {"call_id": job.call_id, "text": response.text, "error": response.error}
