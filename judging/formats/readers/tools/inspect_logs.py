"""Inspect's logs: a row for each sample and epoch, and a mark for each scorer."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from judging.formats.readers.cells import read_name, read_string
from judging.formats.readers.messages import read_text
from judging.formats.readers.tools.marks import (
    Entries,
    Mark,
    Origin,
    Tool,
    ToolRow,
    describe_item,
    number_repeat,
    read_number,
)
from judging.kinds.values import LETTERS

_Json = Mapping[str, Any]

# As Inspect's own metrics count them.
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_UNCHANGED = "UNCHANGED"
_ATTACHED = "attachment://"


def _read_log(entries: Entries) -> Iterator[ToolRow]:
    model = ""
    for entry in entries():
        if entry.is_heading:
            model = entry.value["model"]
            continue
        sample = entry.value
        name = number_repeat(read_name(sample["id"]), sample.get("epoch", 1))
        cells = {"id": name, **_read_texts(sample), "model": model, "reference": sample.get("target")}
        cells |= describe_item(sample.get("metadata") or {})
        if sample.get("invalidation"):
            yield ToolRow(entry, cells, error=_("The sample was invalidated."))
        elif sample.get("error") and not sample.get("scores"):
            yield ToolRow(entry, cells, error=_("The model gave no answer, because of an error."))
        else:
            yield ToolRow(entry, cells, list(_read_marks(sample)))


def _read_texts(sample: _Json) -> dict[str, object]:
    """The prompt is the data set's, without a solver's template, so that it is the same in every run."""
    attached, prompt, messages = sample.get("attachments") or {}, sample["input"], sample.get("messages") or []
    given = [] if isinstance(prompt, str) else [_read_message(message, attached) for message in prompt]
    prompt = given or _resolve(prompt, attached)
    if options := "\n".join(
        f"{a.upper()}) {text}" for a, text in zip(LETTERS, sample.get("choices") or [], strict=False)
    ):
        prompt = [*given, {"role": "user", "content": options}] if given else f"{prompt}\n\n{options}"
    turns = [_read_message(message, attached) for message in messages]
    own = (at for at, each in enumerate(messages) if each["role"] == "assistant" and each.get("source") != "input")
    start = next(own, len(messages))
    system = [_spell(turn) for turn in turns[:start] if turn["role"] == "system" and turn not in given]
    return {"prompt": prompt, "system": "\n\n".join(system), "answer": _read_answer(sample, turns[start:], attached)}


def _read_answer(sample: _Json, turns: list[dict[str, Any]], attached: _Json) -> object:
    """All from the model's first reply on. A solver may set the output, which is what is scored, to something else."""
    output = sample.get("output") or {}
    choices = output.get("choices") or []
    said = _spell(_read_message(choices[0]["message"], attached)) if choices else ""
    said = _resolve(output.get("completion") or said, attached)
    if said and said not in [_spell(turn) for turn in turns if turn["role"] == "assistant"][-1:]:
        turns = [*turns, {"role": "assistant", "content": said}]
    answer = read_text(turns) if turns else ""
    return answer[0]["content"] if isinstance(answer, list) and len(answer) == 1 and len(answer[0]) == 2 else answer


def _resolve(text: str, attached: _Json) -> str:
    return attached.get(text.removeprefix(_ATTACHED), text) if text.startswith(_ATTACHED) else text


def _read_message(message: _Json, attached: _Json) -> dict[str, Any]:
    """In OpenAI's chat format. An image keeps the reference to its attachment, since nothing here could show it."""
    content = message.get("content") or ""
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    thoughts = [part["reasoning"] for part in parts if part["type"] == "reasoning" and not part.get("redacted")]
    shown = [
        {"type": "text", "text": _resolve(part["text"], attached) if part["type"] == "text" else read_string(part)}
        for part in parts
        if part["type"] != "reasoning"
    ]
    if error := message.get("error"):
        shown.insert(0, {"type": "text", "text": f"[error]\n{error['message']}"})
    calls = message.get("tool_calls") or []
    return {
        "role": message["role"],
        "content": shown or "",
        "reasoning_content": "\n".join(_resolve(thought, attached) for thought in thoughts),
        "tool_calls": [{"id": call["id"], "name": call["function"], "arguments": call["arguments"]} for call in calls],
        "tool_call_id": message.get("tool_call_id"),
        "name": message.get("function"),
    }


def _spell(turn: _Json) -> str:
    return "\n".join(part["text"] for part in turn["content"])


def _read_marks(sample: _Json) -> Iterator[Mark]:
    """An edit replaces a score's value. The scorer's own is then the first in its history."""
    graders = _find_graders(sample)
    lone = {"score": sample["score"]} if sample.get("score") else {}  # in the earliest logs
    for name, score in (sample.get("scores") or lone).items():
        original, *edits = score.get("history") or [score]
        if original.get("provenance"):  # The score was added by an edit.
            edits.insert(0, original)
        else:
            grading = (original.get("metadata") or {}).get("grading")
            model = graders.get(name) or (grading[-1].get("model") if isinstance(grading, list) and grading else "")
            is_judge = model or grading or name.startswith("model_graded")
            comment = _resolve(read_string(original.get("explanation")), sample.get("attachments") or {})
            mark = Mark(name, Origin.JUDGE if is_judge else Origin.PROGRAM, "", read_name(model), comment, may_ask=True)
            # Older versions give a grade that they cannot read as incorrect.
            yield from _read_value(mark, None if comment.startswith("Grade not found") else original.get("value"))
        for edit in [edit for edit in edits if edit.get("value") != _UNCHANGED][-1:]:
            who = edit.get("provenance") or {}
            mark = Mark(name, Origin.PERSON, "", read_name(who.get("author")), read_string(who.get("reason")))
            # An edit of one key repeats the scorer's values for the others.
            kept = list(_read_value(mark, original.get("value"))) if original is not edits[0] else []
            is_whole = not isinstance(edit.get("value"), dict)
            yield from (new for new in _read_value(mark, edit.get("value")) if is_whole or new not in kept)


def _find_graders(sample: _Json) -> dict[str, str]:
    """By scorer, the model that it called."""
    scorers: dict[str, str] = {}  # by span
    graders = {}
    for event in sample.get("events") or []:
        if event["event"] == "span_begin":
            scorers[event["id"]] = (
                event["name"] if event.get("type") == "scorer" else scorers.get(event.get("parent_id"), "")
            )
        elif event["event"] == "model" and (scorer := scorers.get(event.get("span_id"))):
            graders[scorer] = event["model"]
    return graders


def _read_value(mark: Mark, value: object) -> Iterator[Mark]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _read_value(replace(mark, name=f"{mark.name}.{key}"), part)
        return
    spelled = read_string(value)
    share = _GRADES.get(spelled, _WORDS.get(spelled.lower()))
    score = read_number(value) if share is None else share
    passed = bool(score) if score in (0, 1) else None
    yield replace(mark, spelled=spelled, passed=passed, score=score, is_share=share is not None, failed=not spelled)


INSPECT = Tool("Inspect", _read_log)
