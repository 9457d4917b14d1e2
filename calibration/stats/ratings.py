"""Leaderboards: win rates and ratings as the judge sees them, corrected by labels, or controlled for covariates."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from calibration.stats.arrays import Codes, Floats, Keys, encode, read_features, read_numbers
from calibration.stats.bradley_terry import Fit, Games, fit_strengths
from calibration.stats.clustering import Z, cluster_variance, read_clusters, widen_z
from calibration.stats.estimates import Estimate, enclose, mean_rate, share_interval
from calibration.stats.sample import StratifiedSample

MEAN_RATING = 1000.0
# A corrected figure for a model or a matchup needs this many labels on its own items, or on all of them.
MIN_LABELS = 5
_POINTS_PER_LOG_ODDS = 400 / math.log(10)

# From the indexes of some items, and for each whether the model in question is side B, to that model's win rate.
_WinRate = Callable[[Codes, Floats], Estimate | None]


@dataclass(frozen=True)
class Standing:
    """A model's row. Its rank is 1 plus the number of models that are clearly better.

    Ratings and ranks compare only within a group: no chain of games links two groups.
    """

    model: Hashable
    rating: Estimate
    rank: int
    group: int
    win_rate: Estimate
    items: int


@dataclass(frozen=True)
class Leaderboard:
    """Standings, best first within each group; and by (model, opponent) the model's win rate, where there is one."""

    standings: tuple[Standing, ...]
    matchups: dict[tuple[Hashable, Hashable], Estimate]


def judge_leaderboard(
    models_a: Keys,
    models_b: Keys,
    scores: ArrayLike,
    *,
    clusters: Keys | None = None,
    covariates: ArrayLike | None = None,
) -> Leaderboard | None:
    """From side A's score on each item. None when no item has two different models.

    `covariates` (items x features, each A's value minus B's) are held at 0 in the ratings; win rates stay as observed.
    """
    games, names, kept = _read_games(models_a, models_b, clusters, covariates)
    judged = read_numbers(scores, "scores", size=len(models_a))[kept]
    if not len(kept):
        return None

    def win_rate(items: Codes, flipped: Floats) -> Estimate | None:
        return mean_rate(np.abs(flipped - judged[items]), None if games.clusters is None else games.clusters[items])

    return _tabulate(games, names, fit_strengths(games, judged), win_rate)


def corrected_leaderboard(models_a: Keys, models_b: Keys, sample: StratifiedSample) -> Leaderboard | None:
    """What people would say, from a stratified sample of labels. None until every model has a few labels."""
    games, names, kept = _read_games(models_a, models_b, sample.clusters, None)
    sample = sample.select(kept)
    if not sample.is_usable:
        return None
    imputed, noise = sample.impute(sample.values[sample.labelled]), _imputation_noise(sample)
    has_label = ~np.isnan(sample.values)

    def win_rate(items: Codes, flipped: Floats) -> Estimate | None:
        count = int(has_label[items].sum())
        scores = flipped + (1 - 2 * flipped) * imputed[items]
        prompts = None if games.clusters is None else games.clusters[items]
        if count == len(items):
            return mean_rate(np.clip(scores, 0, 1), prompts)
        return _imputed_rate(scores, noise[items], prompts, count) if count >= MIN_LABELS else None

    return _tabulate(games, names, fit_strengths(games, imputed, noise), win_rate)


def _read_games(
    models_a: Keys, models_b: Keys, clusters: Keys | None, covariates: ArrayLike | None
) -> tuple[Games, list[Hashable], Codes]:
    """The games, the models' names, and the indexes of the items kept: a model against itself says nothing."""
    a, names_a = encode(models_a, "models_a")
    b, names_b = encode(models_b, "models_b", size=len(a))
    joint, names = encode(names_a + names_b, "models")
    a, b = joint[a], joint[len(names_a) + b]
    kept = np.flatnonzero(a != b)
    sides, playing = encode(np.concatenate([a[kept], b[kept]]), "models")
    codes = read_clusters(clusters, len(a))
    prompts = None if codes is None else read_clusters(codes[kept], len(kept))
    features = np.empty((len(kept), 0))
    if covariates is not None and len(kept):
        features = read_features(covariates, "covariates", len(a))[kept]
        scales = np.sqrt((features**2).mean(axis=0))
        features = np.asfortranarray(features[:, scales > 0] / scales[scales > 0])
    games = Games(sides[: len(kept)], sides[len(kept) :], len(playing), prompts, features)
    return games, [name for number, name in enumerate(names) if number in playing], kept


def _imputation_noise(sample: StratifiedSample) -> Floats:
    """Each imputed score's expected variance, which a model with few labels cannot show by itself."""
    tally = sample.tally(sample.sizes > 0)
    per_stratum = np.zeros(len(sample.keys))
    per_stratum[sample.sizes > 0] = tally.smooth(0.5)[1] * (tally.sizes - tally.counts) / np.maximum(tally.counts, 1)
    return per_stratum[sample.strata]


def _imputed_rate(scores: Floats, noise: Floats, prompts: Codes | None, labels: int) -> Estimate:
    residuals = scores - scores.mean()
    rate = min(1.0, max(0.0, float(scores.mean())))
    centre = (rate * labels + 1) / (labels + 2)
    between_items = len(scores) * centre * (1 - centre)
    variance = max(float(residuals @ residuals), float(noise.sum()) + between_items)
    variance += cluster_variance(residuals, read_clusters(prompts, len(scores)), between_items)
    return share_interval(rate, centre * (1 - centre) * len(scores) ** 2 / variance)


def _tabulate(games: Games, names: list[Hashable], fit: Fit, win_rate: _WinRate) -> Leaderboard | None:
    margins = Z * np.sqrt(fit.variances()) * _POINTS_PER_LOG_ODDS
    ratings = MEAN_RATING + fit.strengths * _POINTS_PER_LOG_ODDS
    # Bonferroni's correction: the chance of any false difference in the whole table is 5%.
    pairs = sum(size * (size - 1) // 2 for size in np.bincount(games.groups).tolist())
    units = len(games.a) if games.clusters is None else int(games.clusters.max()) + 1
    behind = fit.strengths - fit.strengths[:, None] > widen_z(pairs, units) * np.sqrt(fit.gap_variances()) + 1e-9
    ranks = 1 + (behind & (games.groups == games.groups[:, None])).sum(axis=1)
    standings = []
    for model, entries in _group(np.concatenate([games.a, games.b])):
        flipped, items = np.divmod(entries, len(games.a))
        rate = win_rate(items, flipped.astype(np.float64))
        if rate is None:
            return None
        rating = enclose(ratings[model], ratings[model] - margins[model], ratings[model] + margins[model])
        standings.append(Standing(names[model], rating, int(ranks[model]), int(games.groups[model]), rate, len(items)))
    standings.sort(key=lambda standing: (standing.group, standing.rank, -standing.rating.value))
    return Leaderboard(tuple(standings), _matchups(games, names, win_rate))


def _matchups(games: Games, names: list[Hashable], win_rate: _WinRate) -> dict[tuple[Hashable, Hashable], Estimate]:
    matchups = {}
    for cell, items in _group(np.minimum(games.a, games.b) * games.models + np.maximum(games.a, games.b)):
        model, opponent = divmod(cell, games.models)
        rate = win_rate(items, (games.b[items] == model).astype(np.float64))
        if rate is not None:
            matchups[names[model], names[opponent]] = rate
            matchups[names[opponent], names[model]] = Estimate(1 - rate.value, 1 - rate.high, 1 - rate.low)
    return matchups


def _group(codes: Codes) -> Iterator[tuple[int, Codes]]:
    """Each code that occurs, with the indexes where it does."""
    counts = np.bincount(codes)
    # NumPy sorts 16-bit integers in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")
    ends = np.cumsum(counts)
    for code in np.flatnonzero(counts).tolist():
        yield code, order[ends[code] - counts[code] : ends[code]]
