"""From an item to a request, without touching the database."""

import json
from hashlib import sha256

from judging.answers import traits
from judging.answers.material import gather_material
from judging.answers.texts import own_words
from judging.judges.prompts.building import write_prompt
from judging.judges.prompts.custom import explain_misfit
from judging.judges.prompts.fences import fence_material
from judging.judges.providers.api_formats import API_FORMATS, Body
from judging.judges.providers.calls import Request
from judging.judges.providers.parameters import ServerOptions, Simulation, options_class
from judging.judges.providers.simulated import write_reply
from judging.judges.providers.token_counts import estimate_tokens
from judging.judges.replies.verdicts import Question
from judging.kinds.values import LETTERS
from judging.models import Item, Judge, Run

_TOKENS_FOR_VERDICT = 10
_TOKENS_PER_ANSWER_REASONED = 60


def prepare(judge: Judge, run: Run, item: Item, order: str, round: int = 0) -> Request:
    """Load `item.text` and `run.criterion.batch` first. The run need not be saved."""
    spec = run.criterion.spec
    options = options_class(judge.provider)(**judge.parameters | spec.fixed_parameters)
    material = gather_material(item, run.briefing, order)
    fenced = fence_material(run, item, material, order, options.strip_markdown)
    hinted = LETTERS[order.index(LETTERS[round])] if run.strategy == "anchor" else ""
    prompt = write_prompt(options, run.criterion, fenced, hinted)
    penalised = options.length_penalty
    lengths = [traits.length(answer) for answer in material.answers] if penalised else []
    repeated = run.strategy == "rounds"
    # A check for drift that was answered from earlier calls would never find any.
    occasion = run.pk if run.purpose == Run.Purpose.DRIFT else None

    body: Body
    if isinstance(options, Simulation):
        body, optional = {}, frozenset[str]()
        payload = write_reply(judge, options, item, fenced, order, hinted, (round if repeated else 0, occasion))
    else:
        body, optional = _write_body(
            options, *API_FORMATS[judge.provider].write_body(judge.model, prompt, options, repeated)
        )
        payload = json.dumps(body).encode()

    digest = sha256(payload if body else payload + prompt.user.encode())
    reading = (lengths, options.ideal_length) if penalised else None
    digest.update(repr((str(judge.provider), judge.base_url, round if repeated else None, occasion, reading)).encode())
    shown = [own_words(option) for option in fenced.material.answers] if spec.exact_match else ()
    return Request(
        digest=digest.hexdigest(),
        input_tokens=estimate_tokens(prompt),
        output_tokens=_TOKENS_FOR_VERDICT + _TOKENS_PER_ANSWER_REASONED * len(order) * (not options.letter_only),
        prompt=prompt,
        question=Question(spec.verdicts(len(order)), len(order), fenced.words, shown),
        options=options,
        lengths=lengths,
        body=body,
        payload=payload,
        optional=optional,
        misfit=explain_misfit(options.prompt, spec) if options.prompt else "",
    )


def _write_body(options: ServerOptions, needed: Body, optional: Body) -> tuple[Body, frozenset[str]]:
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
