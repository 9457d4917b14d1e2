"""promptfoo's results: a row for each test, prompt and provider, and a mark for each metric or type of assertion."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import takewhile
from statistics import fmean
from typing import Any

from django.utils.translation import gettext as _

from judging.formats.readers.cells import read_name, read_string
from judging.formats.readers.messages import read_text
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

_MODEL_GRADED = {
    *["llm-rubric", "agent-rubric", "search-rubric", "g-eval", "pi", "factuality", "trajectory:goal-success"],
    *["model-graded-closedqa", "model-graded-factuality", "answer-relevance", "conversation-relevance"],
    *["context-faithfulness", "context-recall", "context-relevance"],
}
# Not every assertion flags its grader's error, and older versions flag none.
_GRADER_ERRORS = ("Could not extract JSON", "API error:", "API call error:", "No output", "Error parsing output")
_ADDED_METADATA = {"http", "sessionId", "conversationId"}
_ERROR = 2  # as a failureReason
_LABEL_CHARACTERS = 60


def _read_results(entries: Entries) -> Iterator[ToolRow]:
    models, repeats = _name_columns(entries), Repeats()
    seen: Counter[tuple[str, str]] = Counter()
    for entry in entries():
        if entry.is_heading:
            continue
        result, test = entry.value, entry.value.get("testCase") or {}
        given = _own(test.get("vars") or result.get("vars") or {})
        response, checks = result.get("response") or {}, _list_checks(result)
        prompt = response.get("prompt") or result["prompt"]["raw"]
        name = digest_id(sorted(given.items()) or test.get("description") or prompt)
        rubrics = [read_string(check["assertion"].get("value")) for check in checks if _is_model_graded(check)]
        about = {"description": test.get("description"), "rubric": "\n".join(filter(None, rubrics))}
        model = models[_find_column(result)]
        seen[name, model] += 1
        cells = {
            "id": repeats.name(name, result.get("testIdx", seen[name, model])),
            "prompt": read_text(prompt, flat=True),  # A chat prompt is the text of its JSON.
            "answer": response.get("output"),
            "model": model,
            **describe_item({k: v for k, v in about.items() if v} | given | _own(test.get("metadata") or {})),
        }
        if response.get("output") is None and (result.get("error") or result.get("failureReason") == _ERROR):
            yield ToolRow(entry, cells, error=_("The model gave no answer, because of an error."))
        else:
            yield ToolRow(entry, cells, list(_read_marks(checks, test, len(models))), shares_id=len(models) > 1)


def _own(values: _Json) -> dict[str, object]:
    return {key: value for key, value in values.items() if not key.startswith("_") and key not in _ADDED_METADATA}


def _find_column(result: _Json) -> int | tuple[str, str]:
    """Older versions do not number them."""
    return result["promptIdx"] if "promptIdx" in result else _describe_column(result)


def _describe_column(result: _Json) -> tuple[str, str]:
    provider, prompt = result["provider"], result["prompt"]
    return provider.get("label") or provider["id"], prompt.get("label") or prompt.get("display") or ""


def _name_columns(entries: Entries) -> dict[object, str]:
    """Each pair of a provider and a prompt counts as a model. JSON lists them first, and JSON Lines does not."""
    listed = [entry.value for entry in takewhile(lambda entry: entry.is_heading, entries())]
    columns: dict[Any, tuple[str, str]] = {at: (each["provider"], each["label"]) for at, each in enumerate(listed)}
    results = (entry.value for entry in entries() if not entry.is_heading)
    if not listed or "promptIdx" not in next(results, {}):
        columns = {_find_column(each.value): _describe_column(each.value) for each in entries() if not each.is_heading}
    labels, repeats = list(dict.fromkeys(columns[at][1] for at in sorted(columns))), Repeats()
    names: dict[object, str] = {}
    for at, (provider, label) in sorted(columns.items()):
        is_short = len(label) <= _LABEL_CHARACTERS and label.isprintable()
        shown = label if is_short else f"prompt {labels.index(label) + 1}"
        names[at] = repeats.name(f"{provider}/{shown}" if len(labels) > 1 else provider, at)
    return names


def _list_checks(result: _Json) -> list[_Json]:
    """The result's own pass is never read: it mixes judges, programs and people. A set's members follow the set."""
    grading = result.get("gradingResult") or {}
    checks = grading.get("componentResults") or [grading]
    return [check for check in checks if (check.get("assertion") or {}).get("type", "assert-set") != "assert-set"]


def _is_model_graded(check: _Json) -> bool:
    kind = check["assertion"]["type"].removeprefix("not-")
    return kind in _MODEL_GRADED or kind.startswith("promptfoo:redteam:")


def _read_marks(checks: list[_Json], test: _Json, columns: int) -> Iterator[Mark]:
    groups: dict[tuple[str, bool], list[_Json]] = defaultdict(list)
    for check in checks:
        kind, reason = check["assertion"]["type"], read_string(check.get("reason"))
        if kind == "human":
            passed = bool(check["pass"])
            yield Mark(kind, Origin.PERSON, read_string(passed), "", read_string(check.get("comment")), passed)
        elif kind != "select-best":
            groups[read_name(check["assertion"].get("metric") or kind), _is_model_graded(check)].append(check)
        elif columns == 2 and check["pass"]:  # Of more, it does not say how any two losers compare.
            yield Mark(kind, Origin.JUDGE, "best", _name_grader(check, test), reason, side="a", compares=True)
    for (name, is_judge), group in groups.items():
        yield _combine(name, group, _name_grader(group[0], test) if is_judge else None)


def _combine(name: str, checks: list[_Json], grader: str | None) -> Mark:
    """Assertions of one name pass if all do, and their score is the mean."""
    reasons = [read_string(check.get("reason")) for check in checks]
    scores = [score for check in checks if (score := read_number(check.get("score"))) is not None]
    failed = any(
        (check.get("metadata") or {}).get("graderError") or (not check["pass"] and reason.startswith(_GRADER_ERRORS))
        for check, reason in zip(checks, reasons, strict=True)
    )
    passed, origin = all(check["pass"] for check in checks), Origin.PROGRAM if grader is None else Origin.JUDGE
    score = fmean(scores) if len(scores) == len(checks) else None
    said = read_string(passed), grader or "", "\n\n".join(reasons)
    return Mark(name, origin, *said, passed, score, is_share=True, failed=failed)


def _name_grader(check: _Json, test: _Json) -> str:
    provider = check["assertion"].get("provider") or (test.get("options") or {}).get("provider")
    if isinstance(provider, dict):
        provider = provider.get("label") or provider.get("id") or provider.get("modelName")
    return read_name(provider) if isinstance(provider, str) else ""


PROMPTFOO = Tool("promptfoo", _read_results)
