"""A row per call that has ended. For pairs and single answers it is also a file of recorded verdicts."""

from collections.abc import Iterator

from calibration.exports.fetching import fetch_rows, list_ids
from judging.kinds import KindSpec
from judging.kinds.orders import name_answer
from judging.kinds.values import LETTERS, is_letter
from judging.models import Call, Judge, Run

_CALL: dict[str, type] = {"id": str, "judge": str, "judge_version": int, "order": str, "round": int, "verdict": str}
_REPLY: dict[str, type] = {
    "probabilities": dict,
    "served_model": str,
    "input_tokens": int,
    "output_tokens": int,
    "reused": bool,
    "reply": str,
    "error": str,
}


def call_columns(spec: KindSpec) -> dict[str, type]:
    return _CALL | spec.call_columns | _REPLY


def list_calls(run: Run) -> Iterator[dict[str, object]]:
    spec = run.criterion.spec
    shuffled = "mapping" in spec.call_columns
    judges = Judge.objects.in_bulk([run.judge_id, run.second_judge_id, *run.panel.values_list("pk", flat=True)])
    # Retrying a failed call takes its reply away, which then counts as a row that has gone.
    calls = Call.objects.filter(reply__isnull=False).select_related("reply", "item__text" if shuffled else "item")
    for call in fetch_rows(calls, list_ids(run.calls.exclude(state=Call.State.PENDING))):
        yield {
            "id": call.item.external_id,
            "judge": judges[call.judge_id].name,
            "judge_version": judges[call.judge_id].version,
            "order": call.order,
            "round": call.round,
            "verdict": spec.spell_verdict(_find_position(call)) or "error",
            "answer": call.verdict or None,
            "scores": call.scores,
            **(_describe_shuffle(call) if shuffled else {}),
            "probability": _find_probability(call, spec),
            "probabilities": call.probabilities,
            "served_model": call.served_model,
            "input_tokens": call.input_tokens,
            "output_tokens": call.output_tokens,
            "reused": call.reused,
            "reply": call.reply.text,
            "error": call.reply.error,
        }


def _find_position(call: Call) -> str:
    """The verdict as the judge gave it: of a place, not of an answer."""
    return LETTERS[call.order.index(call.verdict)] if is_letter(call.verdict) else call.verdict


def _find_probability(call: Call, spec: KindSpec) -> float | None:
    """As a file of verdicts has it: for pass, or for the answer shown first."""
    if not (call.probabilities and spec.scores and "probability" in spec.call_columns):
        return None
    return call.probabilities.get(name_answer(call.order, spec.verdicts(len(call.order))[0]), 0.0)


def _describe_shuffle(call: Call) -> dict[str, object]:
    correct = call.item.text.correct
    return {
        "mapping": dict(zip(LETTERS.upper(), call.order.upper(), strict=False)),
        "original_answer": correct.upper(),
        "new_answer": LETTERS[call.order.index(correct)].upper(),
        "original_choice": call.verdict.upper() or None,
    }
