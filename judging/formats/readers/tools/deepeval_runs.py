"""DeepEval's test runs: a row for each test case, and a mark for each metric."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _

from judging.formats.readers.cells import read_name, read_string
from judging.formats.readers.tools.marks import (
    Entries,
    Mark,
    Origin,
    Repeats,
    Tool,
    ToolRow,
    describe_item,
    digest_id,
    read_number,
)

_Json = Mapping[str, Any]

_BY_POSITION = re.compile(r"(conversational_)?test_case_(\d+|None)")
_METRIC_CLASS = re.compile(r" [\[(](Conversational )?(GEval|DAG)[\])]$")
_KEPT = {
    "retrievalContext": "retrieval_context",
    "context": "context",
    "toolsCalled": "tools_called",
    "expectedTools": "expected_tools",
    "scenario": "scenario",
    "tags": "tags",
    "comments": "comments",
}


def _read_run(entries: Entries) -> Iterator[ToolRow]:
    repeats = Repeats()
    for entry in entries():
        case = entry.value
        prompt, answer = _split(case["turns"]) if "turns" in case else (case["input"], case.get("actualOutput"))
        name = read_name(case.get("name"))
        name = digest_id(prompt) if not name or _BY_POSITION.fullmatch(name) else name
        kept = {column: case[key] for key, column in _KEPT.items() if case.get(key)}
        if passages := [passage for turn in case.get("turns", []) for passage in turn.get("retrievalContext") or []]:
            kept["retrieval_context"] = passages
        cells = {
            "id": repeats.name(name, entry.number),
            "prompt": prompt,
            "answer": answer,
            "reference": case.get("expectedOutput") or case.get("expectedOutcome"),
            **describe_item((case.get("metadata") or case.get("additionalMetadata") or {}) | kept),
        }
        if answer is None:
            yield ToolRow(entry, cells, error=_("The test case has no output."))
        else:
            names = Repeats()
            metrics = enumerate(case.get("metricsData") or case.get("metricsMetadata") or [])
            yield ToolRow(entry, cells, [_read_metric(metric, names, at) for at, metric in metrics])


def _split(given: list[_Json]) -> tuple[object, object]:
    """A conversational metric judges every reply, so the answer is all from the first reply to the user on."""
    turns = [{"role": role, "content": content} for turn in given for role, content in _list_messages(turn)]
    roles = [turn["role"] for turn in turns]
    asked = roles.index("user") if "user" in roles else len(roles)
    if "assistant" not in roles[asked:]:
        return turns, None
    cut = roles.index("assistant", asked)
    prompt, answer = (part[0]["content"] if len(part) == 1 else part for part in (turns[:cut], turns[cut:]))
    return prompt, answer


def _list_messages(turn: _Json) -> list[tuple[str, Any]]:
    """In older versions a turn is a test case."""
    if "role" in turn:
        return [(turn["role"], turn["content"])]
    return [("user", turn["input"]), ("assistant", turn["actualOutput"])]


def _read_metric(metric: _Json, names: Repeats, at: int) -> Mark:
    """`success` has the threshold applied, whichever way the metric's score runs."""
    model, success = read_name(metric.get("evaluationModel")), metric.get("success")
    score = read_number(metric.get("score"))
    return Mark(
        names.name(_METRIC_CLASS.sub("", read_name(metric.get("name") or metric["metric"])), at),
        Origin.JUDGE if model else Origin.PROGRAM,
        read_string(score),
        model,
        read_string(metric.get("error") or metric.get("reason")),
        success if isinstance(success, bool) else None,
        score,
        is_share=True,
        failed=bool(metric.get("error")) or score is None,
    )


DEEPEVAL = Tool("DeepEval", _read_run)
