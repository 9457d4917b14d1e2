"""Turning pending calls into requests that are ready to send."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from judging.kinds import LETTERS
from judging.models import Call, Item, Judge, Run
from judging.providers import Request, Response, prepare


@dataclass(slots=True, eq=False)
class Job:
    """A pending call that a lane has taken up."""

    call_id: int
    run: Run
    judge: Judge
    item: Item
    order: str
    request: Request
    digest: str | None  # None where the call must be a real one
    response: Response | None = None
    reused: bool = False
    cost: float = 0.0
    in_flight: bool = False


def load_jobs(run: Run, judges: dict[int, Judge], held: Collection[int], wanted: int) -> list[Job]:
    """Take up the oldest pending calls to these judges. One whose request was answered before has its response."""
    pending = [
        row
        for judge_id in judges
        for row in Call.objects.filter(run=run, judge=judge_id, state=Call.State.PENDING)
        .order_by("pk")
        .values_list("pk", "judge", "item", "order", "round")[: len(held) + wanted]
        if row[0] not in held
    ]
    pending = sorted(pending)[:wanted]
    items = {item.pk: item for item in Item.objects.select_related("text").filter(pk__in={row[2] for row in pending})}
    jobs = []
    for call_id, judge_id, item_id, order, repeat in pending:
        if item := items.get(item_id):  # The batch may be being deleted.
            request = prepare(judges[judge_id], run, item, order, repeat)
            digest = None if run.purpose == Run.Purpose.DRIFT else request.digest
            jobs.append(Job(call_id, run, judges[judge_id], item, order, request, digest))
    _reuse_replies(jobs)
    return jobs


def _reuse_replies(jobs: Sequence[Job]) -> None:
    digests = {job.digest for job in jobs if job.digest}
    earlier = Call.objects.filter(digest__in=digests).select_related("reply", "judge") if digests else []
    # Two judges that are set up alike are still two opinions.
    found = {(call.digest, call.judge.name): call for call in earlier}
    for job in jobs:
        if call := found.get((job.digest, job.judge.name)):
            job.response, job.reused = _recall_response(call), True


def _recall_response(call: Call) -> Response:
    """Map a stored call back to positions: the same request can come from an item with its answers the other way."""
    by_answer = Response(
        text=call.reply.text,
        verdict=call.verdict,
        scores=call.scores,
        probabilities=call.probabilities,
        served_model=call.served_model,
        input_tokens=call.input_tokens,
        output_tokens=call.output_tokens,
    )
    return by_answer.for_order("".join(LETTERS[call.order.index(letter)] for letter in sorted(call.order)))


@dataclass(frozen=True)
class Witness:
    """A request about another item, which tells a server that is down from an item that it cannot handle."""

    request: Request
    answered_before: bool


def find_witness(job: Job) -> Witness | None:
    others = Call.objects.filter(run=job.run, judge=job.judge).exclude(item=job.item).select_related("item__text")
    call = next(iter(others.filter(state=Call.State.DONE)[:1]), None) or others.filter(state=Call.State.PENDING).last()
    if call is None:
        return None
    return Witness(prepare(job.judge, job.run, call.item, call.order, call.round), call.state == Call.State.DONE)
