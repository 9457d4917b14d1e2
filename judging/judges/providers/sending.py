"""Making a call and reading its reply. Waiting and trying again after a server's error is left to the caller."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from judging.answers.texts import clean_text
from judging.judges.providers.api_formats import Body
from judging.judges.providers.api_keys import read_key, redact
from judging.judges.providers.calls import Completion, Interruption, Request, Response, StopRun, Usage
from judging.judges.providers.parameters import DEFAULT_MAX_TOKENS, ServerOptions, Simulation
from judging.judges.providers.presets import find_hosted_preset
from judging.judges.providers.simulated import SERVED_MODEL
from judging.judges.providers.token_counts import OUTPUT_LIMITS, may_be_cut, must_be_cut
from judging.judges.providers.transport import Exchange, Turn
from judging.judges.replies.scores import penalise_length
from judging.judges.replies.verdicts import Question, UnreadableError, drop_thinking, read_reply
from judging.models import Judge

if TYPE_CHECKING:
    from aiohttp import ClientSession


_PADDING = " x" * 32


async def send(session: "ClientSession", judge: Judge, request: Request, before_repeat: Turn | None = None) -> Response:
    """Return a verdict or this item's error, or else raise RetryLater or StopRun.

    `before_repeat` is awaited before each request but the first, so that the caller can keep to a rate limit.
    """
    if request.misfit:
        raise StopRun(request.misfit)
    if isinstance(request.options, Simulation):
        await asyncio.sleep(request.options.latency)
        reply = request.payload.decode()
        usage = Usage(request.input_tokens, len(reply) // 4)
        return _conclude(request, Completion(reply, served_model=SERVED_MODEL), usage, key="")

    exchange = Exchange(session, judge, request, read_key(judge.key_variable), before_repeat)
    try:
        return _conclude(request, await _ask(exchange), exchange.usage, exchange.key)
    except Interruption as interruption:
        interruption.usage = exchange.usage
        raise


async def _ask(exchange: Exchange) -> Completion:
    request = exchange.request
    first = await exchange.complete(request.body)
    if not first.error and await _was_cut(exchange, first.usage.input_tokens):
        cut = _("The server cut the prompt to %(read)s tokens. Give it a larger context window.")
        return replace(first, error=cut % {"read": first.usage.input_tokens})
    if first.error or not _explain_unfinished(first):
        return first
    if not request.question:
        return replace(first, error=_explain_unfinished(first))
    second = await exchange.complete(_make_room(request) if first.cut_off else request.body)
    return replace(second, text=second.text or first.text, error=second.error or _explain_unfinished(second))


async def _was_cut(exchange: Exchange, read: int) -> bool:
    """Where the count alone cannot tell, send a longer prompt: a server that cuts counts just as many again."""
    request, body = exchange.request, exchange.request.body
    if must_be_cut(request, read):
        return True
    if not request.question or not may_be_cut(request, read) or find_hosted_preset(exchange.judge.base_url):
        return False
    *earlier, last = body["messages"]
    longer = body | {"messages": [*earlier, last | {"content": last["content"] + _PADDING}]}
    again = await exchange.complete(longer | {name: 1 for name in OUTPUT_LIMITS if name in body})
    return again.usage.input_tokens == read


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
    if request.options.max_tokens or request.options.extra_body.keys() & OUTPUT_LIMITS:
        return request.body
    return request.body | {"max_tokens": 2 * DEFAULT_MAX_TOKENS}


def _conclude(request: Request, completion: Completion, usage: Usage, key: str) -> Response:
    error, verdict, scores, probabilities = completion.error, "", None, None
    if request.question and not error:
        try:
            verdict, scores, probabilities = _read(request, request.question, completion)
        except UnreadableError as unreadable:
            error = str(unreadable)
    return Response(
        text=clean_text(redact(completion.text, key)),
        error=redact(error, key),
        verdict=verdict,
        scores=scores,
        probabilities=probabilities,
        served_model=clean_text(redact(completion.served_model, key)[:200]),
        usage=usage,
    )


def _read(
    request: Request, question: Question, completion: Completion
) -> tuple[str, list[float] | None, dict[str, float] | None]:
    reading = read_reply(completion.text, question)
    verdict, scores, chances = reading.verdict, reading.scores, None
    if completion.tokens:
        verdict, chances = question.weigh(verdict, completion.tokens)
    if request.lengths:
        if scores is None:
            raise UnreadableError(_("The length penalty needs a score from 0 to 10 for each answer."))
        verdict, scores = penalise_length(verdict, scores, request.lengths, request.ideal_length)
    return verdict, scores, chances
