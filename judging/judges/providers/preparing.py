"""From an item to a request, without touching the database."""

import json
from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple

from judging.answers import traits
from judging.answers.material import gather_material
from judging.answers.texts import own_words
from judging.judges.median_lengths import take_median
from judging.judges.prompts.building import Prompt, write_prompt
from judging.judges.prompts.custom import explain_misfit
from judging.judges.prompts.fences import fence_material
from judging.judges.prompts.variants import VARIATIONS
from judging.judges.providers.api_formats import API_FORMATS, Body
from judging.judges.providers.calls import Request
from judging.judges.providers.parameters import ServerOptions, Simulation, options_class
from judging.judges.providers.simulated import write_reply
from judging.judges.providers.token_counts import estimate_tokens
from judging.judges.replies.score_questions import ScoreQuestion
from judging.judges.replies.verdicts import Question
from judging.kinds.values import LETTERS
from judging.models import Item, Judge, Run

QUESTIONS = {"words": Question, "numbers": ScoreQuestion}  # by a kind's notation

_TOKENS_FOR_VERDICT = 10
_TOKENS_PER_ANSWER_REASONED = 60
_SLOT = "\0"  # No stored text has one.


def prepare(judge: Judge, run: Run, item: Item, order: str, round: int = 0) -> Request:
    """Load `item.text` and `run.criterion.batch` first. The run need not be saved."""
    return Preparer(judge, run).prepare(item, order, round)


class _Frame(NamedTuple):
    """A request's body around the user's message, which is its last."""

    body: Body
    optional: frozenset[str]
    before: str
    after: str


class Preparer:
    """Works out once what a judge's requests in one run have in common."""

    def __init__(self, judge: Judge, run: Run) -> None:
        self._judge, self._run, self._briefing = judge, run, run.briefing
        self._spec = spec = run.criterion.spec
        self._options = options = options_class(judge.provider)(**judge.parameters | spec.fixed_parameters)
        self._misfit = explain_misfit(options.prompt, spec) if options.prompt else ""
        self._repeated = run.strategy == "rounds"
        # A check for drift that was answered from earlier calls would never find any.
        self._occasion = run.pk if run.purpose == Run.Purpose.DRIFT else None
        self._variation = VARIATIONS.get(run.strategy)
        self._frames: dict[int, _Frame] = {}

    def prepare(self, item: Item, order: str, round: int = 0) -> Request:
        judge, run, spec, options = self._judge, self._run, self._spec, self._options
        material = gather_material(item, self._briefing, order)
        if self._variation:
            material = self._variation.apply(material, order, round)
        fenced = fence_material(run, item, material, order, options.strip_markdown)
        hinted = LETTERS[order.index(LETTERS[round])] if run.strategy == "anchor" else ""
        prompt = write_prompt(options, run.criterion, fenced, hinted)
        lengths = [traits.length(answer) for answer in material.answers] if options.length_penalty else []
        # An example belongs to no batch, so its own answers stand in for one.
        ideal = options.ideal_length or run.median_length or (take_median(lengths) if lengths else 0)
        repeat = round if self._repeated else None
        # A probe's unchanged answer is asked afresh: against an old reply, drift would look like a shift.
        occasion = run.strategy if self._variation else self._occasion

        body: Body
        if isinstance(options, Simulation):
            body, optional = {}, frozenset[str]()
            payload = write_reply(
                judge, options, item, fenced, order, hinted, (round if self._variation else repeat or 0, occasion)
            )
        else:
            empty, optional, before, after = self._frames.get(len(order)) or self._make_frame(options, prompt, order)
            *earlier, last = empty["messages"]
            body = empty | {"messages": [*earlier, last | {"content": prompt.user}]}
            payload = f"{before}{json.dumps(prompt.user)}{after}".encode()

        digest = sha256(payload if body else payload + prompt.user.encode())
        reading = (lengths, ideal) if options.length_penalty else None
        digest.update(repr((str(judge.provider), judge.base_url, repeat, occasion, reading)).encode())
        shown = [own_words(option) for option in fenced.material.answers] if spec.exact_match else ()
        return Request(
            digest=digest.hexdigest(),
            input_tokens=estimate_tokens(prompt),
            output_tokens=_TOKENS_FOR_VERDICT + _TOKENS_PER_ANSWER_REASONED * len(order) * (not options.letter_only),
            prompt=prompt,
            question=QUESTIONS[spec.notation](spec.verdicts(len(order)), len(order), fenced.words, shown),
            options=options,
            lengths=lengths,
            ideal_length=ideal,
            body=body,
            payload=payload,
            optional=optional,
            misfit=self._misfit,
        )

    def _make_frame(self, options: ServerOptions, prompt: Prompt, order: str) -> _Frame:
        """The system message and the schema depend only on the number of answers."""
        write = API_FORMATS[self._judge.provider].write_body
        parts = write(self._judge.model, replace(prompt, user=_SLOT), options, self._repeated)
        body, optional = finish_body(options, *parts)
        frame = self._frames[len(order)] = _Frame(body, optional, *json.dumps(body).split(json.dumps(_SLOT)))
        return frame


def finish_body(options: ServerOptions, needed: Body, optional: Body) -> tuple[Body, frozenset[str]]:
    """Lay the user's own fields over ours. A null takes one of ours out."""
    body = needed | optional
    if "max_completion_tokens" in options.extra_body:
        del body["max_tokens"]
    for name, value in options.extra_body.items():
        if value is None:
            body.pop(name, None)
        else:
            body[name] = body.get(name, {}) | value if name == "output_config" and isinstance(value, dict) else value
    return body, frozenset(optional.keys() - options.extra_body.keys())
