"""Trying a judge on one easy pair before any money is spent on it."""

import asyncio
import time
from dataclasses import dataclass

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.judges.prompts.custom import explain_misfit
from judging.judges.providers import Request, Response, RetryLater, StopRun, open_session, prepare, send
from judging.judges.providers.parameter_fallbacks import granted
from judging.kinds import SPECS, KindSpec
from judging.kinds.orders import rotations
from judging.kinds.score import ScoreSpec
from judging.kinds.score_prompts import asks_for_score, guess_scale
from judging.kinds.spec import Words
from judging.kinds.values import LETTERS
from judging.models import Batch, Criterion, Item, ItemText, Judge, Provider, Run

# The first answer is the right one.
_EXAMPLES = {
    "en": ("What is 17 + 25?", ["17 + 25 is 42.", "17 + 25 is 32.", "17 + 25 is 52."]),
    "zh": ("17 加 25 等于多少？", ["17 加 25 等于 42。", "17 加 25 等于 32。", "17 加 25 等于 52。"]),
}
_MOST_ANSWERS = 3


@dataclass(frozen=True)
class Example:
    """One of the things that a judge can be asked."""

    name: str
    label: Words
    spec: KindSpec


@dataclass(frozen=True)
class Try:
    spec: KindSpec
    order: str
    response: Response  # by answer
    seconds: float

    @property
    def right(self) -> bool:
        return self.spec.score(self.response.verdict) > 0.5

    @property
    def summary(self) -> str:
        shown = _("Right answer first") if self.order[0] == "a" else _("Right answer second")
        result = _("judged rightly") if self.right else _("misjudged") if self.response.verdict else _("no verdict")
        return _("%(shown)s: %(result)s, in %(seconds).1f s and %(tokens)s tokens") % {
            "shown": shown if len(self.order) > 1 else _("A right answer"),
            "result": result,
            "seconds": self.seconds,
            "tokens": self.response.usage.input_tokens + self.response.usage.output_tokens,
        }


@dataclass(frozen=True)
class Trial:
    tries: list[Try]
    problem: str  # what went wrong and what to change; empty if the judge works
    notes: list[str]


def list_examples(judge: Judge) -> list[Example]:
    """Those that the judge's prompt fits, beginning with the one that it seems to be written for."""
    prompt = judge.parameters.get("prompt", "")
    kinds = [Example(spec.kind, spec.kind.label, spec) for spec in SPECS.values()]
    scores = Example("score", _("Scores"), ScoreSpec(guess_scale(prompt)))
    examples = [scores, *kinds] if asks_for_score(prompt) else [*kinds, scores]
    return [example for example in examples if not explain_misfit(prompt, example.spec)]


def prepare_example(judge: Judge, spec: KindSpec, order: str = "") -> Request:
    prompt, answers = _EXAMPLES[judge.parameters.get("language", "en")]
    size = min(spec.sizes[-1], _MOST_ANSWERS)
    item = Item(external_id="example", size=size)
    item.text = ItemText(prompt=prompt, answers=answers[:size], extra={"quality": [2, -2, -2][:size]})
    criterion = Criterion(batch=Batch(kind=spec.kind), **Criterion.scaled(spec.scale))
    return prepare(judge, Run(criterion=criterion), item, order or LETTERS[:size])


def try_judge(judge: Judge) -> Trial:
    """Ask in both orders, and stop at the first failure. Nothing is stored."""
    if judge.provider == Provider.RECORDED:
        raise InputError(_("“%(name)s” was recorded elsewhere and cannot be called.") % {"name": judge.name})
    tries: list[Try] = []
    try:
        asyncio.run(_ask_each_order(judge, tries))
    except StopRun as stop:
        return Trial(tries, str(stop), [])
    except RetryLater as later:
        return Trial(tries, f"{later}\n{_advise_on_wait(later)}", [])
    if error := tries[-1].response.error:
        advice = _("Read the reply below. A stronger model, or structured output, makes a readable verdict likelier.")
        return Trial(tries, f"{error}\n{advice}" if tries[-1].response.text else error, [])
    return Trial(tries, "", _write_notes(judge, tries))


async def _ask_each_order(judge: Judge, tries: list[Try]) -> None:
    spec = list_examples(judge)[0].spec
    async with open_session() as session:
        for order in rotations(min(spec.sizes[-1], _MOST_ANSWERS)):
            started = time.monotonic()
            response = await send(session, judge, prepare_example(judge, spec, order))
            tries.append(Try(spec, order, response.for_order(order), time.monotonic() - started))
            if response.error:
                return


def _advise_on_wait(later: RetryLater) -> str:
    if later.throttled:
        return _("The server is busy. A run would wait for it; test again in a moment.")
    return _("Check that the server is running there and has loaded its model. If it is slow, raise the timeout.")


def _write_notes(judge: Judge, tries: list[Try]) -> list[str]:
    notes = []
    if judge.simulated:
        notes.append(_("This judge is simulated: no model was called."))
    if len({each.response.verdict for each in tries}) > 1:
        notes.append(_("Its verdict changed with the order on a very easy pair. Expect many conflicts."))
    elif not tries[0].right:
        notes.append(_("It misjudged a very easy example. A stronger model would save labels."))
    served = tries[0].response.served_model
    if served and served != judge.model and not judge.simulated:
        notes.append(_("The server calls the model that answered “%(model)s”.") % {"model": served})
    if fallbacks := granted.get((judge.base_url, judge.model)):
        notes.append(
            _("The server refused these fields as first sent, so Evalsite changes or omits them: %(fields)s.")
            % {"fields": ", ".join(sorted({fallback.field for fallback in fallbacks}))}
        )
    if tries[0].response.probabilities:
        notes.append(_("The server gives the verdict's probabilities."))
    return notes
