"""A row per call that has ended. For pairs and single answers it is also a file of recorded verdicts."""

from collections.abc import Iterator

from calibration.exports.fetching import fetch_rows, list_ids
from judging.kinds import LETTERS, Kind
from judging.models import Batch, Call, Judge, Run

_CALL: dict[str, type] = {"id": str, "judge": str, "judge_version": int, "order": str, "round": int, "verdict": str}
_ANSWER: dict[str, type] = {"answer": str, "scores": list}
_CHOICE: dict[str, type] = {"mapping": dict, "original_answer": str, "new_answer": str, "original_choice": str}
_REPLY: dict[str, type] = {
    "probabilities": dict,
    "served_model": str,
    "input_tokens": int,
    "output_tokens": int,
    "reused": bool,
    "reply": str,
    "error": str,
}


def call_columns(batch: Batch) -> dict[str, type]:
    return _CALL | (_CHOICE if batch.kind == Kind.CHOICE else _ANSWER) | _REPLY


def list_calls(run: Run) -> Iterator[dict[str, object]]:
    kind = run.criterion.batch.kind
    judges = Judge.objects.in_bulk([run.judge_id, run.second_judge_id, *run.panel.values_list("pk", flat=True)])
    # Retrying a failed call takes its reply away, which then counts as a row that has gone.
    calls = Call.objects.filter(reply__isnull=False).select_related(
        "reply", "item__text" if kind == Kind.CHOICE else "item"
    )
    for call in fetch_rows(calls, list_ids(run.calls.exclude(state=Call.State.PENDING))):
        yield {
            "id": call.item.external_id,
            "judge": judges[call.judge_id].name,
            "judge_version": judges[call.judge_id].version,
            "order": call.order,
            "round": call.round,
            "verdict": _spell_position(call, kind),
            "answer": call.verdict or None,
            "scores": call.scores,
            **(_describe_shuffle(call) if kind == Kind.CHOICE else {}),
            "probabilities": call.probabilities,
            "served_model": call.served_model,
            "input_tokens": call.input_tokens,
            "output_tokens": call.output_tokens,
            "reused": call.reused,
            "reply": call.reply.text,
            "error": call.reply.error,
        }


def _spell_position(call: Call, kind: str) -> str:
    """The verdict as the judge gave it: of a place, not of an answer."""
    if len(call.verdict) != 1:
        return call.verdict or "error"
    place = call.order.index(call.verdict)
    return ("first", "second")[place] if kind == Kind.PAIR else LETTERS[place].upper()


def _describe_shuffle(call: Call) -> dict[str, object]:
    correct = call.item.text.correct
    return {
        "mapping": dict(zip(LETTERS.upper(), call.order.upper(), strict=False)),
        "original_answer": correct.upper(),
        "new_answer": LETTERS[call.order.index(correct)].upper(),
        "original_choice": call.verdict.upper() or None,
    }
