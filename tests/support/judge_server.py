"""A model server on loopback that speaks both wire formats and does what a test tells it to.

    judge = judge_server.add_judge("fake", concurrency=4)
    judge_server.script(error(429, headers={"Retry-After": "1"}), RESET, '{"verdict": "B"}')   # the next requests
    judge_server.respond = lambda asked: verdict("A")                                          # all later ones

Left alone it prefers the longest answer wherever that is shown, and passes an answer of even length.
"""

import asyncio
import inspect
import json
import re
import threading
import time
from collections import deque
from dataclasses import dataclass, field

import pytest
from aiohttp import web

from judging.judges.providers import parameter_fallbacks
from judging.judges.versions import save_judge

RESET = object()  # drop the connection
HANG = object()  # never answer


@dataclass
class Asked:
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def answers(self):
        """The answers or options, in the order shown."""
        if options := re.search(r"<options-(\w+)>\n(.*)\n</options-\1>", self.prompt, re.DOTALL):
            return re.split(r"(?:^|\n)[A-H]\. ", options[2])[1:]
        return [text for _, text in re.findall(r"<(answer(?:_[A-H])?-\w+)>\n(.*?)\n</\1>", self.prompt, re.DOTALL)]


@dataclass
class Said:
    """A completion. `ending` is stop, length or refusal; `message` and `choice` add fields in OpenAI's format."""

    text: str | None
    ending: str = "stop"
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int = 20
    message: dict = field(default_factory=dict)
    choice: dict = field(default_factory=dict)


@dataclass
class Raw:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


def verdict(word, scores=None):
    scored = {"scores": dict(zip("ABCDEFGH", scores, strict=False))} if scores else {}
    return json.dumps({"reasoning": "A scripted reply.", **scored, "verdict": word})


def error(status, message="Scripted failure.", code=None, headers=None):
    return Raw(status, {"error": {"message": message, "type": code, "code": code}}, headers or {})


def prefer_longest(asked):
    answers = asked.answers
    if len(answers) == 1:
        return verdict("fail" if len(answers[0]) % 2 else "pass")
    ranked = sorted(answers, key=lambda answer: (len(answer), answer))
    scores = [ranked.index(answer) + 2 for answer in answers] if '"scores"' in str(asked.body) else None
    return verdict("ABCDEFGH"[answers.index(ranked[-1])], scores)


def _write_openai(said, model, read):
    refused = said.ending == "refusal"
    message = {
        "role": "assistant",
        "content": None if refused else said.text,
        "refusal": said.text if refused else None,
    }
    choice = {"index": 0, "message": message | said.message, "finish_reason": "stop" if refused else said.ending}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [choice | said.choice],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": said.output_tokens,
            "total_tokens": read + said.output_tokens,
        },
    }


def _write_anthropic(said, model, read):
    thinking = {"type": "thinking", "thinking": 'A draft: {"verdict": "tie"}', "signature": "x"}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [thinking] if said.text is None else [thinking, {"type": "text", "text": said.text}],
        "stop_reason": {"stop": "end_turn", "length": "max_tokens"}.get(said.ending, said.ending),
        "usage": {"input_tokens": read, "output_tokens": said.output_tokens},
    }


class JudgeServer:
    """`respond` may be a coroutine function. `peak` is the most requests that were ever in flight."""

    def __init__(self, tls=None):
        self._tls = tls
        self.respond = prefer_longest
        self.latency = 0.0
        self.requests = []
        self.in_flight = self.peak = 0
        self._scripted = deque()

    def __enter__(self):
        parameter_fallbacks.granted.clear()  # An earlier server may have had this port.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def script(self, *replies):
        self._scripted.extend(replies)

    def add_judge(self, name="served", **fields):
        return save_judge(name, by_operator=True, **({"base_url": self.url, "model": "test-model"} | fields))

    async def _start(self):
        app = web.Application(client_max_size=2**26)
        app.add_routes([web.post("/v1/chat/completions", self._handle), web.post("/v1/messages", self._handle)])
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=4096, ssl_context=self._tls).start()
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _handle(self, request):
        asked = Asked(
            request.path, {name.lower(): text for name, text in request.headers.items()}, await request.json()
        )
        self.requests.append(asked)
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            reply = self._scripted.popleft() if self._scripted else self.respond(asked)
            if inspect.isawaitable(reply):
                reply = await reply
            await asyncio.sleep(3600 if reply is HANG else self.latency)
        finally:
            self.in_flight -= 1
        if reply is RESET:
            request.transport.abort()
            return web.Response()
        if isinstance(reply, Raw):
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            return web.Response(status=reply.status, body=body, headers=reply.headers, content_type="application/json")
        said = reply if isinstance(reply, Said) else Said(reply)
        write = _write_anthropic if request.path.endswith("/messages") else _write_openai
        read = request.content_length // 4 if said.input_tokens is None else said.input_tokens
        return web.json_response(write(said, said.model or asked.body["model"], read))


@pytest.fixture
def judge_server():
    with JudgeServer() as server:
        yield server
