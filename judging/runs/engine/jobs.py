"""Turning pending calls into requests that are ready to send."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter

from judging.judges.providers import Request, Response, Usage, prepare
from judging.judges.providers.preparing import Preparer
from judging.kinds.values import LETTERS
from judging.models import Call, Item, ItemText, Judge, Run
from judging.runs.carried_calls import find_alike_runs, find_earlier_calls
from judging.runs.engine.bulk_sql import read_ids, read_models, read_rows
from judging.sql import among, list_columns


@dataclass(slots=True, eq=False)
class Job:
    """A pending call that a lane has taken up."""

    call_id: int
    run: Run
    judge: Judge
    item: Item
    order: str
    round: int
    request: Request
    digest: str | None  # None where the call must be a real one
    response: Response | None = None
    reused: bool = False
    cost: float = 0.0
    stored: dict[str, Response] | None = None  # earlier replies to this request, by the model that the server named
    in_flight: bool = False


def load_jobs(run: Run, judges: dict[int, Judge], held: Collection[int], wanted: int) -> list[Job]:
    """Take up the oldest pending calls to these judges. One whose request was answered before has those replies."""
    calls = Call.objects.filter(run=run, state=Call.State.PENDING).order_by("pk")
    oldest = (read_ids(calls.filter(judge=judge_id)[: len(held) + wanted]) for judge_id in judges)
    if not (ids := sorted(set[int]().union(*oldest).difference(held))[:wanted]):
        return []
    pending = sorted(
        read_rows(among(Call, "id", ids), "id", "judge_id", "item_id", "order", "round"), key=itemgetter(0)
    )
    items = _load_items({row[2] for row in pending})
    preparers = {pk: Preparer(judge, run) for pk, judge in judges.items()}
    jobs, reusable = [], run.purpose != Run.Purpose.DRIFT
    for call_id, judge_id, item_id, order, repeat in pending:
        request = preparers[judge_id].prepare(items[item_id], order, repeat)
        digest = request.digest if reusable else None
        jobs.append(Job(call_id, run, judges[judge_id], items[item_id], order, repeat, request, digest))
    _carry_replies(run, jobs)
    _attach_replies(run, [job for job in jobs if not job.response])
    return jobs


def _load_items(ids: set[int]) -> dict[int, Item]:
    """An item knows its text but not the other way round, so both are freed without the garbage collector."""
    items = {item.id: item for item in read_models(among(Item, "id", ids), *list_columns(Item))}
    for text in read_models(among(ItemText, "item_id", ids), *list_columns(ItemText)):
        items[text.item_id]._state.fields_cache["text"] = text
    return items


def _carry_replies(run: Run, jobs: Sequence[Job]) -> None:
    """An answer that is unchanged in its series keeps its reply, if the very same request was sent about it."""
    earlier = find_earlier_calls(find_alike_runs(run), {job.item.id for job in jobs})
    if not earlier:
        return
    items = _load_items({calls[0].item_id for calls in earlier.values()})
    preparer = cache(Preparer)
    for job in jobs:
        for call in earlier.get(job.item.id, []):
            if (call.judge_id, call.order, call.round) == (job.judge.id, job.order, job.round):
                sent = preparer(job.judge, call.run).prepare(items[call.item_id], call.order, call.round)
                if sent.digest == job.digest:
                    job.response, job.reused = _recall_response(call), True


def _attach_replies(run: Run, jobs: Sequence[Job]) -> None:
    digests = {job.digest for job in jobs if job.digest}
    ids = read_ids(among(Call, "digest", digests)) if digests else []
    found: dict[tuple[str | None, str], dict[str, Response]] = defaultdict(dict)
    for call in Call.objects.filter(pk__in=ids).select_related("reply", "judge") if ids else []:
        # A server that names no model cannot show that it still has the one of an earlier run.
        if call.served_model or call.run_id == run.pk:
            # Two judges that are set up alike are still two opinions.
            found[call.digest, call.judge.name][call.served_model] = _recall_response(call)
    for job in jobs:
        job.stored = found.get((job.digest, job.judge.name))


def _recall_response(call: Call) -> Response:
    """Map a stored call back to positions: the same request can come from an item with its answers the other way."""
    by_answer = Response(
        text=call.reply.text,
        verdict=call.verdict,
        scores=call.scores,
        probabilities=call.probabilities,
        served_model=call.served_model,
        usage=Usage(call.input_tokens, call.output_tokens, call.cache_write_tokens or 0),
    )
    return by_answer.for_order("".join(LETTERS[call.order.index(letter)] for letter in sorted(call.order)))


@dataclass(frozen=True)
class Witness:
    """A request about another item, which tells a server that is down from an item that it cannot handle."""

    request: Request
    answered_before: bool


def find_witness(job: Job) -> Witness | None:
    others = Call.objects.filter(run=job.run, judge=job.judge).exclude(item=job.item).select_related("item__text")
    call = (
        next(iter(others.filter(state=Call.State.DONE, reused=False)[:1]), None)
        or others.filter(state=Call.State.PENDING).last()
    )
    if call is None:
        return None
    return Witness(prepare(job.judge, job.run, call.item, call.order, call.round), call.state == Call.State.DONE)
