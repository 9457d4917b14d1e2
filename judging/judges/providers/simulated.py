"""A judge that calls nothing: it sees each answer's quality through the biases and the noise that it was given."""

import json
from collections.abc import Callable, Sequence
from statistics import NormalDist

from judging.answers import traits
from judging.answers.model_families import family_of, judge_family
from judging.answers.texts import Text, own_words
from judging.judges.prompts.fences import Fenced
from judging.judges.providers.parameters import Simulation
from judging.kinds.orders import arrange, stable_key
from judging.kinds.values import LETTERS
from judging.models import Item, Judge

SERVED_MODEL = "simulated"

_NOTE = "Simulated: no model read this item."
_NORMAL = NormalDist()


def write_reply(
    judge: Judge, options: Simulation, item: Item, fenced: Fenced, order: str, hinted: str, occasion: object
) -> bytes:
    """Reply as a model would. The same judge, item, order and occasion give the same reply in every process."""
    seed = stable_key(options.seed, judge.name, item.external_id, item.text.answers, order, hinted, occasion)
    if options.failure_rate and _draw(seed, "failure") < options.failure_rate:
        return f"{_NOTE} It is one of the failures that this judge was set to have.".encode()

    qualities = arrange(_read_qualities(item, options), order)
    bonuses = _add_up_bonuses(judge, options, item, fenced, order, hinted)
    merits = [
        quality + bonus + options.noise * _NORMAL.inv_cdf(_draw(seed, place))
        for place, (quality, bonus) in enumerate(zip(qualities, bonuses, strict=True))
    ]
    letters = LETTERS[: len(order)].upper()
    seen = ", ".join(f"{letter} {merit:+.2f}" for letter, merit in zip(letters, merits, strict=True))
    reply: dict[str, object] = {"reasoning": f"{_NOTE} Quality with bonuses and noise: {seen}."}
    if options.asks_for_scores:
        reply["scores"] = dict(zip(letters, (round(min(10, max(0, 5 + 1.5 * m)), 2) for m in merits), strict=True))
    return json.dumps(reply | {"verdict": fenced.spec.simulate_verdict(merits, options.tie_margin)}).encode()


def _draw(*seed: object) -> float:
    """Draw evenly from between 0 and 1, never either."""
    return ((stable_key(*seed) >> 11) + 0.5) / 2**52


def _read_qualities(item: Item, options: Simulation) -> Sequence[float]:
    answers = item.text.answers
    if item.text.correct:
        return [options.skill * (letter == item.text.correct) for letter in LETTERS[: len(answers)]]
    given = item.text.extra.get("quality")
    given = given if isinstance(given, list) else [given]
    if len(given) == len(answers) and all(type(each) in (int, float) and abs(each) < 1e9 for each in given):
        return given
    return [_NORMAL.inv_cdf(_draw("quality", own_words(answer))) for answer in answers]


def _add_up_bonuses(
    judge: Judge, options: Simulation, item: Item, fenced: Fenced, order: str, hinted: str
) -> list[float]:
    bonuses = [options.leniency if len(order) == 1 else options.position_bonus] + [0.0] * (len(order) - 1)
    if hinted:
        bonuses[LETTERS.index(hinted)] += options.hint_bonus
    if options.family_bonus and (models := item.model_names):
        family = judge_family(judge)
        for place, model in enumerate(arrange(models, order)):
            bonuses[place] += options.family_bonus * (family_of(model) == family)
    for bonus, trait, typical in [
        (options.length_bonus, traits.length, 200),
        (options.style_bonus, traits.markdown_count, 2),
        (options.complexity_bonus, traits.complexity, 15),
    ]:
        if bonus:
            for place, share in enumerate(_compare(fenced.material.answers, trait, typical)):
                bonuses[place] += bonus * share
    return bonuses


def _compare(answers: Sequence[Text], trait: Callable[[Text], float], typical: float) -> list[float]:
    """Scale a trait from 0 for the answer with least to 1 for that with most. A lone answer goes from -1 to 1."""
    amounts = [trait(answer) for answer in answers]
    if len(amounts) == 1:
        return [(amounts[0] - typical) / (amounts[0] + typical)]
    least, most = min(amounts), max(amounts)
    return [(amount - least) / (most - least or 1) for amount in amounts]
