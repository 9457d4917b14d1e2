"""Reading the spellings of a conversation into OpenAI's chat format, and writing that format."""

from collections.abc import Mapping
from typing import Any

from judging.answers.texts import Function, Message, Text, ToolCall
from judging.answers.thinking import wrap_thinking
from judging.formats.faults import quote
from judging.formats.readers.cells import is_blank, read_string, unpack

_ROLES = dict.fromkeys(["gpt", "bot", "model"], "assistant") | dict.fromkeys(["function", "observation"], "tool")
_ROLES["human"] = "user"
_CONTENTS = {"content", "tool_calls", "function_call", "refusal"}
# By a content part's type: the key that holds its substance.
_TEXTS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_THOUGHTS = {"thinking": "thinking", "redacted_thinking": "data", "reasoning": "summary"}
_CALLS = {"tool_use": "input", "function_call": "arguments"}
_RESULTS = {"tool_result": "content", "function_call_output": "output"}
_PARTS = _TEXTS | _THOUGHTS | _CALLS | _RESULTS


def read_text(value: object, *, flat: bool = False) -> Text:
    """Read a prompt or an answer. In a `flat` file, whose cells hold no lists, a conversation is spelled in JSON."""
    found = _read_structure(unpack(value) if flat else value)
    return read_string(value) if found is None else found


def write_text(text: Text) -> object:
    """The inverse of read_text in any file: text that would pass for a conversation is marked as text."""
    if isinstance(text, str):
        return text if _read_structure(unpack(text)) is None else [{"type": "text", "text": text}]
    return [{**turn, "content": turn["content"] or None} if "tool_calls" in turn else turn for turn in text]


def is_message(value: object) -> bool:
    return isinstance(value, dict) and (
        (isinstance(value.get("role"), str) and not _CONTENTS.isdisjoint(value))
        or (isinstance(value.get("from"), str) and "value" in value)
    )


def _part_type(value: object) -> str:
    kind = value.get("type") if isinstance(value, dict) else None
    return kind if isinstance(value, dict) and isinstance(kind, str) and _PARTS.get(kind) in value else ""


def _read_structure(value: Any) -> Text | None:
    if is_message(value) and (value.get("tool_calls") or value.get("function_call")):
        value = [value]
    if not isinstance(value, list) or not value or not all(is_message(each) or _part_type(each) for each in value):
        return None
    reader = _Conversation()
    if any(map(is_message, value)):
        # The Responses API lists its calls and results beside the messages.
        for each in value:
            reader.add(each if is_message(each) else {"role": "assistant", "content": [each]})
        return reader.messages
    reader.add({"role": "assistant", "content": value})
    first, *rest = reader.messages
    return reader.messages if rest or len(first) > 2 else first["content"]


class _Conversation:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._calls = 0
        self._unanswered: dict[str, str] = {}  # the calls that came without an id: from ours to the function's name

    def add(self, turn: Mapping[str, Any]) -> None:
        role = quote(turn.get("role") or turn.get("from") or "user").lower()
        role, content = _ROLES.get(role, role), turn.get("content", turn.get("value"))
        if isinstance(content, dict) and "answer" in content:  # Arena-Hard
            content = content["answer"]
        calls = [*_as_list(turn.get("tool_calls")), *_as_list(turn.get("function_call"))]
        if role == "function_call":  # ShareGPT
            role, content, calls = "assistant", None, _as_list(content)
        if role == "tool":
            self._add_result(turn.get("tool_call_id"), turn.get("name"), content)
            return
        thoughts = [read_string(turn.get("reasoning_content") or turn.get("reasoning") or None)]
        words, before = [], len(self.messages)
        for part in _list_parts(content):
            kind = _part_type(part)
            if kind in _RESULTS:
                outcome = "[error]\n" * (part.get("is_error") is True) + _join(part[_RESULTS[kind]])
                self._add_result(part.get("tool_use_id", part.get("call_id")), None, outcome)
            elif kind in _CALLS:
                calls.append(part)
            elif kind in _THOUGHTS:
                thoughts.append(read_string(part[_THOUGHTS[kind]] or None))
            else:
                words.append(_spell_part(part))
        words += filter(None, [read_string(turn.get("refusal") or None)])
        if words or calls or len(self.messages) == before:
            self._add_message(role, "\n".join(filter(None, thoughts)), "\n".join(words), calls)

    def _add_message(self, role: str, thinking: str, words: str, calls: list[Any]) -> None:
        opening = wrap_thinking(thinking) + "\n" * bool(words) if thinking and role == "assistant" else ""
        message = Message(role=role, content=opening + words)
        if calls:
            message["tool_calls"] = [self._read_call(call) for call in calls]
        self.messages.append(message)

    def _read_call(self, given: object) -> ToolCall:
        """A call in an unknown shape keeps all of itself as its arguments."""
        call = given if isinstance(given, dict) else {}
        function = call["function"] if isinstance(call.get("function"), dict) else call
        key = next((key for key in ("arguments", "input", "args") if key in function), None)
        name = read_string(function.get("name"))
        arguments = function[key] if key else None if function.keys() == {"name"} else given
        self._calls += 1
        if not (call_id := read_string(call.get("call_id") or call.get("id"))):
            self._unanswered[call_id := f"call_{self._calls}"] = name
        return ToolCall(id=call_id, type="function", function=Function(name=name, arguments=read_string(arguments)))

    def _add_result(self, given_id: object, given_name: object, content: object) -> None:
        message = Message(role="tool", content=_join(content))
        call_id, name = read_string(given_id), read_string(given_name)
        if not call_id and (oldest := next(iter(self._unanswered), "")) and name in ("", self._unanswered[oldest]):
            del self._unanswered[call_id := oldest]
        if call_id:
            message["tool_call_id"] = call_id
        if name:
            message["name"] = name
        self.messages.append(message)


def _as_list(value: object) -> list[Any]:
    value = unpack(value)
    return value if isinstance(value, list) else [] if is_blank(value) else [value]


def _list_parts(content: object) -> list[Any]:
    if isinstance(content, list) and any(map(_part_type, content)):
        return content
    return [] if content is None or content == [] else [content]


def _spell_part(part: Any) -> str:
    """A part that is not text, such as an image, is kept as its JSON."""
    kind = _part_type(part)
    return read_string(part[_TEXTS[kind]] if kind in _TEXTS else part)


def _join(content: object) -> str:
    return "\n".join(map(_spell_part, _list_parts(content))) if content != [] else "[]"
