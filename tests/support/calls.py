"""One call to a judge about an item that is in no database."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

from judging.judges.providers import open_session, prepare, send
from judging.kinds.values import LETTERS
from judging.models import Batch, Criterion, Item, ItemText, Judge, Run


def make_request(
    judge=None,
    answers=("Paris.", "It is Lyon."),
    *,
    kind="pair",
    order=None,
    round=0,
    id="1",
    models=(),
    criterion=None,
    run=None,
    **text,
):
    item = Item(external_id=id, size=len(answers), lineup=json.dumps(list(models)))
    item.text = ItemText(answers=list(answers), **{"prompt": "What is the capital of France?", **text})
    run = Run(criterion=Criterion(batch=Batch(kind=kind), **criterion or {}), **run or {})
    return prepare(judge or Judge(), run, item, order or LETTERS[: len(answers)], round)


def send_all(judge, requests, **options):
    async def send_each():
        async with open_session() as session:
            return [await send(session, judge, request, **options) for request in requests]

    # In a thread of its own, because Playwright may have left an event loop running in this one.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, send_each()).result()


def ask(judge, *answers, **item):
    request = make_request(judge, answers, **item) if answers else make_request(judge, **item)
    return send_all(judge, [request])[0]


def judge_on(server, provider="openai", key_variable="", timeout=30, **parameters):
    return Judge(
        name="served",
        provider=provider,
        base_url=server.url,
        model="test-model",
        key_variable=key_variable,
        timeout=timeout,
        parameters=parameters,
    )


def simulated(name="sim", model="", **parameters):
    return Judge(name=name, provider="simulated", model=model, parameters=parameters)
