"""One model's part of the sample, from which its rate is estimated, planned and gated."""

import json
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from calibration.reports.figures.rates import mean_counted
from calibration.reports.frames import Column, Frame, in_units
from calibration.stats.arrays import Flags, Floats
from calibration.stats.estimates import Estimate
from calibration.stats.features import standardise
from calibration.stats.sample import StratifiedSample
from calibration.stats.stratified import estimate_mean
from judging.kinds import KindSpec
from judging.kinds.values import FAILED, RANKED_LETTERS
from judging.models import Batch

MAX_MODELS = 200


@dataclass(frozen=True)
class ModelRate:
    """How often a model wins its pairs, passes or gives the best answer of a ranking; or its mean score."""

    model: str
    items: int
    judged: Estimate | None
    corrected: Estimate | None


@dataclass(frozen=True)
class ModelPart:
    items: Flags  # of the frame
    sample: StratifiedSample
    scores: Floats  # the judge's; NaN where they do not count
    strata: dict[Hashable, Hashable]  # from the sample's strata to the frame's


def has_model_rates(batch: Batch, spec: KindSpec) -> bool:
    """Whether the batch's result is a rate for each model, and not one rate."""
    return spec.ranks or (spec.has_rate and len(batch.model_names) > spec.sizes[-1])


def name_models(batch: Batch, spec: KindSpec) -> list[str]:
    places = batch.items.values_list("lineup", "size").distinct()
    return sorted({name for lineup, size in places for name in _name_places(lineup, spec)[:size] if name})


def list_models(frame: Frame, spec: KindSpec) -> list[str]:
    present = (_name_places(lineup, spec) for lineup in frame.lineups.count())
    size = int(frame.sizes.max(initial=0))
    return list(dict.fromkeys(name for names in present for name in names[:size] if name))


def rate_each_model(frame: Frame, sample: StratifiedSample, spec: KindSpec) -> list[ModelRate]:
    """The best first. `sample` is the frame's."""
    rates = []
    for model in list_models(frame, spec)[:MAX_MODELS]:
        part = select_model(frame, sample, spec, model)
        if part.items.any():
            figures = mean_counted(part.scores, frame.prompts[part.items]), estimate_mean(part.sample)
            rates.append(ModelRate(model, len(part.scores), *(in_units(each, spec) for each in figures)))
    by_people = all(rate.corrected for rate in rates)

    def merit(rate: ModelRate) -> float:
        estimate = rate.corrected if by_people else rate.judged
        return estimate.value if estimate else 0.0

    return sorted(rates, key=merit, reverse=True)


def select_model(frame: Frame, sample: StratifiedSample, spec: KindSpec, model: str) -> ModelPart:
    own = frame.lineups.map(lambda lineup: [name == model for name in _name_places(lineup, spec)], bool)
    own &= np.arange(len(RANKED_LETTERS)) < frame.sizes[:, None]
    items, strata = np.asarray(own.any(axis=1)), {key: key for key in sample.keys}
    if spec.ranks:
        return ModelPart(items, *_score_rankings(frame[items], sample.select(items), own[items]), strata)
    if not spec.has_sides:
        return ModelPart(items, sample.select(items), frame.scores[items], strata)
    # Against itself or against no name, a model has no win rate.
    items &= (own[:, 0] != own[:, 1]) & frame.lineups.map(lambda lineup: all(_name_places(lineup, spec)[:2]), bool)
    return _orient_pairs(items, sample.select(items), frame.scores[items], (own[:, 1] != frame.mirrored)[items])


def _orient_pairs(items: Flags, sample: StratifiedSample, scores: Floats, flipped: Flags) -> ModelPart:
    """The judge's outcome means the opposite where the model is on the other side, so split the strata by side."""
    whole = replace(sample, values=np.abs(flipped - sample.values))
    keys: list[tuple[Hashable, int]] = [(key, side) for key in sample.keys for side in (0, 1)]
    split = replace(whole, strata=2 * sample.strata + flipped, keys=list(keys))
    chosen = split if split.is_usable or not whole.is_usable else whole
    if sample.predictors is not None:
        chosen = replace(chosen, predictors=standardise(sample.predictors.T * (1 - 2 * flipped), chosen.strata))
    origins: dict[Hashable, Hashable] = {key: key for key in sample.keys}
    origins.update((key, key[0]) for key in keys)
    return ModelPart(items, chosen, np.abs(flipped - scores), origins)


def _score_rankings(frame: Frame, sample: StratifiedSample, own: Flags) -> tuple[StratifiedSample, Floats]:
    winners = Column(frame.rankings.codes, [ranking[:1] for ranking in frame.rankings.names])
    picked = (winners.map(lambda winner: [winner == letter for letter in RANKED_LETTERS]) * own).sum(axis=1)
    backed = np.column_stack(
        [frame.support(Column(np.zeros(len(frame), np.intp), [letter])) for letter in RANKED_LETTERS]
    )
    shares = np.minimum((backed * own).sum(axis=1), 1)
    return replace(sample, values=shares), np.where(frame.outcomes.equals(FAILED), np.nan, picked)


def _name_places(lineup: str, spec: KindSpec) -> list[str]:
    """In a ranking, an answer with no model goes by its letter in the file."""
    names = json.loads(lineup) + [""] * len(RANKED_LETTERS)
    return [name or letter.upper() * spec.ranks for name, letter in zip(names, RANKED_LETTERS, strict=False)]
