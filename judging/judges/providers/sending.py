"""Making a call and reading its reply. Waiting and trying again after a server's error is left to the caller."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from judging.answers.texts import clean_text
from judging.judges.providers.api_formats import Body
from judging.judges.providers.api_keys import read_key, redact
from judging.judges.providers.calls import Completion, Interruption, Request, Response, StopRun
from judging.judges.providers.parameters import DEFAULT_MAX_TOKENS, ServerOptions, Simulation
from judging.judges.providers.simulated import SERVED_MODEL
from judging.judges.providers.token_counts import was_truncated
from judging.judges.providers.transport import Turn, complete
from judging.judges.replies.logprobs import read_probabilities
from judging.judges.replies.scores import penalise_length
from judging.judges.replies.verdicts import UnreadableError, drop_thinking, read_reply
from judging.models import Judge

if TYPE_CHECKING:
    from aiohttp import ClientSession


async def send(session: "ClientSession", judge: Judge, request: Request, before_repeat: Turn | None = None) -> Response:
    """Return a verdict or this item's error, or else raise RetryLater or StopRun.

    `before_repeat` is awaited before each request but the first, so that the caller can keep to a rate limit.
    """
    if request.misfit:
        raise StopRun(request.misfit)
    if isinstance(request.options, Simulation):
        await asyncio.sleep(request.options.latency)
        reply = request.payload.decode()
        simulated = Completion(
            reply, served_model=SERVED_MODEL, input_tokens=request.input_tokens, output_tokens=len(reply) // 4
        )
        return _conclude(request, simulated, key="")

    key = read_key(judge.key_variable)
    first = _check_usage(request, await complete(session, judge, request, request.body, key, before_repeat))
    if first.error or not _explain_unfinished(first):
        return _conclude(request, first, key)
    body = _make_room(request) if first.cut_off else request.body
    if before_repeat:
        await before_repeat()
    try:
        second = _check_usage(request, await complete(session, judge, request, body, key, before_repeat))
    except Interruption as interruption:
        interruption.input_tokens, interruption.output_tokens = first.input_tokens, first.output_tokens
        raise
    both = replace(
        second,
        text=second.text or first.text,
        error=second.error or _explain_unfinished(second),
        input_tokens=first.input_tokens + second.input_tokens,
        output_tokens=first.output_tokens + second.output_tokens,
    )
    return _conclude(request, both, key)


def _check_usage(request: Request, completion: Completion) -> Completion:
    if not (completion.input_tokens or completion.error):  # With nothing counted, a spending cap would never bite.
        return replace(completion, input_tokens=request.input_tokens, output_tokens=len(completion.text) // 4)
    if was_truncated(request.prompt, request.input_tokens, completion.input_tokens):
        cut = _("The server read only %(read)s tokens of about %(sent)s. Give it a larger context window.")
        return replace(completion, error=cut % {"read": completion.input_tokens, "sent": request.input_tokens})
    return completion


def _explain_unfinished(completion: Completion) -> str:
    if completion.refused:
        return _("The model refused to answer.")
    if completion.cut_off:
        return _("The reply was cut off. Raise the judge's limit on output tokens.")
    if not drop_thinking(completion.text).strip():
        return _("The reply was empty.")
    return ""


def _make_room(request: Request) -> Body:
    """Double our own limit on tokens. One that the user has set stands."""
    assert isinstance(request.options, ServerOptions)
    if request.options.max_tokens or request.options.extra_body.keys() & {"max_tokens", "max_completion_tokens"}:
        return request.body
    return request.body | {"max_tokens": 2 * DEFAULT_MAX_TOKENS}


def _conclude(request: Request, completion: Completion, key: str) -> Response:
    error, verdict, scores, probabilities = completion.error, "", None, None
    if not error:
        try:
            verdict, scores, probabilities = _read(request, completion)
        except UnreadableError as unreadable:
            error = str(unreadable)
    return Response(
        text=clean_text(redact(completion.text, key)),
        error=error,
        verdict=verdict,
        scores=scores,
        probabilities=probabilities,
        served_model=clean_text(redact(completion.served_model, key)[:200]),
        input_tokens=completion.input_tokens,
        output_tokens=completion.output_tokens,
    )


def _read(request: Request, completion: Completion) -> tuple[str, list[float] | None, dict[str, float] | None]:
    reading = read_reply(completion.text, request.question)
    verdict, scores = reading.verdict, reading.scores
    chances = read_probabilities(completion.tokens, verdict, request.question.verdicts) if completion.tokens else None
    if request.lengths:
        if scores is None:
            raise UnreadableError(_("The length penalty needs a score from 0 to 10 for each answer."))
        verdict, scores = penalise_length(verdict, scores, request.lengths, request.options.ideal_length)
    return verdict, scores, chances
