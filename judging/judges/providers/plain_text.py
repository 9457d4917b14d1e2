"""A request to a judge's server and model for text, with none of the settings that shape a verdict."""

import json
from dataclasses import replace

from judging.judges.prompts.building import Prompt
from judging.judges.providers.api_formats import API_FORMATS, Body
from judging.judges.providers.calls import Request
from judging.judges.providers.parameters import ServerOptions
from judging.judges.providers.preparing import finish_body
from judging.judges.providers.token_counts import estimate_tokens
from judging.models import Judge

# The fields in which servers take a format for the reply.
_FORMATS = ("response_format", "format", "json_schema", "grammar", "structured_outputs", "guided_", "logit_bias")


def prepare_text(judge: Judge, system: str, user: str, output_tokens: int) -> Request:
    """The reply gets room for `output_tokens`, even if the judge's own limit is lower."""
    own, prompt = ServerOptions(**judge.parameters), Prompt(system, user, None)
    options = replace(
        own,
        max_tokens=max(own.max_tokens or 0, output_tokens),
        probabilities=False,
        extra_body=_drop_formats(own.extra_body),
    )
    body, optional = finish_body(options, *API_FORMATS[judge.provider].write_body(judge.model, prompt, options, True))
    return Request(
        digest="",
        input_tokens=estimate_tokens(prompt),
        output_tokens=output_tokens,
        prompt=prompt,
        question=None,
        options=options,
        lengths=(),
        ideal_length=0,
        body=body,
        payload=json.dumps(body).encode(),
        optional=optional,
        misfit="",
    )


def _drop_formats(fields: Body) -> Body:
    kept = {name: value for name, value in fields.items() if not name.startswith(_FORMATS)}
    if isinstance(config := kept.get("output_config"), dict):
        kept["output_config"] = _drop_formats(config)
    return kept
