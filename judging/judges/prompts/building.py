"""Writing the two messages of a call, and the schema of its reply."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from judging.judges.prompts.built_in import WORDINGS
from judging.judges.prompts.custom import fill, list_placeholders
from judging.judges.prompts.fences import Fenced
from judging.judges.prompts.options import Prompting
from judging.kinds import KindSpec
from judging.kinds.values import LETTERS
from judging.models import Criterion
from judging.models.batches import DEFAULT_CRITERION


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    user: str
    schema: dict[str, Any] | None  # None where a custom prompt sets its own format


def write_prompt(options: Prompting, criterion: Criterion, fenced: Fenced, hinted: str = "") -> Prompt:
    """`hinted` is the position, if any, for which the anchoring probe plants its hint."""
    wording, spec, material = WORDINGS[options.language], fenced.spec, fenced.material
    system, schema, placed = _write_instructions(
        options.language, options.prompt, spec, len(material.answers), not options.letter_only, options.asks_for_scores
    )
    asked = _describe(criterion)
    answers = fenced.fence_answers()
    reference = material.reference and fenced.fence("reference", material.reference)
    sections = {
        "criterion": wording.criterion.format(asked or wording.default_criterion)
        if asked or not (options.prompt or spec.exact_match)
        else "",
        "scale": spec.write_scale(options.language),
        "guidelines": material.guidelines and f"{wording.guidelines}\n{material.guidelines}",
        "context": fenced.context and fenced.fence("context", fenced.context),
        "prompt": fenced.fence("prompt", material.prompt),
        "reference": reference and f"{wording.reference}\n{reference}",
        "answers": "\n\n".join(answers),
    }
    # What a custom prompt does not place itself goes ahead of it: the judge must see all that people see.
    paragraphs = [section for name, section in sections.items() if name not in placed]
    if placed:
        parts = sections | dict(zip(["answer_a", "answer_b"], answers, strict=False))
        parts |= {"criterion": asked or wording.default_criterion, "reference": reference}
        parts["guidelines"] = material.guidelines
        paragraphs.append(fill(options.prompt, parts | {"question": sections["prompt"], "answer": answers[0]}))
    if hinted:
        paragraphs.append(wording.hint.format(hinted.upper()))
    return Prompt(system, "\n\n".join(filter(None, paragraphs)), schema)


def write_editable(options: Prompting, spec: KindSpec) -> str:
    """The judge's own prompt, or else the built-in instructions without the parts that are added to any prompt."""
    parts = vars(WORDINGS[options.language]) | {"task": spec.task[options.language], "fence_rule": ""}
    return options.prompt or spec.rules.format(**parts).strip()


def _describe(criterion: Criterion) -> str:
    if criterion.asked_name == DEFAULT_CRITERION:
        return criterion.question
    return f"{criterion.asked_name}. {criterion.question}".strip()


@lru_cache(maxsize=256)
def _write_instructions(
    language: str, custom: str, spec: KindSpec, size: int, reasoning: bool, scores: bool
) -> tuple[str, dict[str, Any] | None, frozenset[str]]:
    """Return what is the same for every item: the system message, the schema and the sections that `custom` places."""
    wording = WORDINGS[language]
    placed = frozenset(
        "answers" if name.startswith("answer") else "prompt" if name == "question" else name
        for name in list_placeholders(custom)
    )
    if custom:
        paragraphs = [wording.fence_rule] if placed else [custom, wording.fence_rule]
    else:
        paragraphs = [spec.rules.format(task=spec.task[language], **vars(wording))]
    if spec.has_own_format(custom):
        return "\n\n".join(paragraphs), None, placed
    paragraphs.append(_write_format(language, spec, size, reasoning, scores))
    return "\n\n".join(paragraphs), _write_schema(spec, size, reasoning, scores), placed


def _write_format(language: str, spec: KindSpec, size: int, reasoning: bool, scores: bool) -> str:
    wording, letters = WORDINGS[language], LETTERS[:size].upper()
    fields = []
    if reasoning:
        fields.append(('"reasoning": "..."', wording.reasoning))
    if scores:
        fields.append(('"scores": {' + ", ".join(f'"{letter}": ...' for letter in letters) + "}", wording.scores))
    fields.append((f'"verdict": {spec.verdict_shape}', spec.write_verdict_format(language, size)))
    shapes, meanings = zip(*fields, strict=True)
    return "\n".join([wording.reply, "{" + ", ".join(shapes) + "}", *meanings])


def _write_schema(spec: KindSpec, size: int, reasoning: bool, scores: bool) -> dict[str, Any]:
    """Keep to what every server's strict mode takes: all properties required, and no bounds on numbers."""

    def record(properties: dict[str, Any]) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    properties: dict[str, Any] = {"reasoning": {"type": "string"}} if reasoning else {}
    if scores:
        properties["scores"] = record({letter: {"type": "number"} for letter in LETTERS[:size].upper()})
    return record(properties | {"verdict": spec.write_verdict_schema(size)})
