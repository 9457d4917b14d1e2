"""How the models of a batch compare, where there are more than two."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from calibration.reports.frames import Column, Frame
from calibration.reports.traits import LENGTH, STYLE
from calibration.stats import ratings
from calibration.stats.arrays import Floats
from calibration.stats.estimates import Estimate, allow_for_unknown, mean_rate
from calibration.stats.stratified import estimate_mean
from judging.kinds.values import FAILED, LETTERS

MAX_MODELS = 200


@dataclass(frozen=True)
class Standing:
    model: str
    rank: int
    group: int
    rating: Estimate
    win_rate: Estimate
    items: int


@dataclass(frozen=True)
class Board:
    standings: list[Standing]
    matchups: dict[str, dict[str, Estimate]]  # by model, then opponent


@dataclass(frozen=True)
class Leaderboards:
    judged: Board | None
    corrected: Board | None
    controlled: Board | None  # the judge's, at equal length and style


@dataclass(frozen=True)
class ModelRate:
    """A model's win rate in pairs, or how often its answer is the best of a ranking."""

    model: str
    items: int
    judged: Estimate | None
    corrected: Estimate | None


def rate_models(frame: Frame, head: Frame, traits: Mapping[str, Floats]) -> Leaderboards:
    """`traits` are those of `head`, the first part of the frame."""
    named = frame.lineups.map(lambda lineup: len(list(filter(None, json.loads(lineup)))) == 2, bool)
    covariates = np.column_stack([traits[LENGTH], traits[STYLE]])[named[: len(head)]]
    frame, head = frame[named], head[named[: len(head)]]
    corrected = _read_board(ratings.corrected_leaderboard(*_sides(frame), frame.sample))
    return Leaderboards(
        _read_board(ratings.judge_leaderboard(*_sides(frame), frame.scores, clusters=frame.prompts)),
        _allow_for_unsure(corrected, frame) if corrected and frame.sample.is_too_unsure else corrected,
        _read_board(
            ratings.judge_leaderboard(*_sides(head), head.scores, clusters=head.prompts, covariates=covariates)
        ),
    )


def _sides(frame: Frame) -> tuple[list[str], list[str]]:
    names = frame.lineups.map(lambda lineup: json.loads(lineup) or ["", ""], object).reshape(-1, 2)
    return list(names[:, 0]), list(names[:, 1])


def _read_board(found: ratings.Leaderboard | None) -> Board | None:
    if found is None:
        return None
    matchups: dict[str, dict[str, Estimate]] = {}
    for (model, opponent), rate in found.matchups.items():
        matchups.setdefault(str(model), {})[str(opponent)] = rate
    rows = [Standing(str(r.model), r.rank, r.group, r.rating, r.win_rate, r.items) for r in found.standings]
    return Board(rows, matchups)


def _allow_for_unsure(board: Board, frame: Frame) -> Board:
    """Widen each win rate by the share of its own pairs that nobody could tell."""
    seen = frame.labelled | frame.known | frame.sample.unsure
    part, weighed = frame[seen], frame.sample.with_values(np.where(seen, 0.0, np.nan)).item_weights()[seen]
    totals: dict[frozenset[str], float] = defaultdict(float)
    untold: dict[frozenset[str], float] = defaultdict(float)
    for a, b, weight, unsure in zip(*_sides(part), weighed.tolist(), frame.sample.unsure[seen].tolist(), strict=True):
        for models in map(frozenset, ([a], [b], [a, b]) if a != b else ()):
            totals[models] += weight
            untold[models] += weight * unsure

    def widen(rate: Estimate, *names: str) -> Estimate:
        return allow_for_unknown(rate, untold[frozenset(names)] / totals[frozenset(names)])

    return Board(
        [replace(row, win_rate=widen(row.win_rate, row.model)) for row in board.standings],
        {
            model: {other: widen(rate, model, other) for other, rate in row.items()}
            for model, row in board.matchups.items()
        },
    )


def list_win_rates(boards: Leaderboards) -> list[ModelRate]:
    corrected = {row.model: row.win_rate for row in boards.corrected.standings} if boards.corrected else {}
    rows = boards.judged.standings if boards.judged else []
    return _best_first([ModelRate(row.model, row.items, row.win_rate, corrected.get(row.model)) for row in rows])


def list_best_rates(frame: Frame) -> list[ModelRate]:
    """Over the rankings that a model takes part in. An answer with no model goes by its letter in the file."""
    lineups = [_name_places(lineup) for lineup in frame.lineups.names]
    winners = Column(frame.rankings.codes, [ranking[:1] for ranking in frame.rankings.names])
    picked = winners.map(lambda winner: [winner == letter for letter in LETTERS])
    places = [Column(np.zeros(len(frame), np.intp), [letter]) for letter in LETTERS]
    backed = np.column_stack([frame.support(place) for place in places])
    offered = np.arange(len(LETTERS)) < frame.sizes[:, None]
    judged = ~frame.outcomes.equals(FAILED)
    rates = []
    for model in list(dict.fromkeys(name for lineup in lineups for name in lineup))[:MAX_MODELS]:
        own = np.array([[name == model for name in lineup] for lineup in lineups])[frame.lineups.codes] & offered
        present = own.any(axis=1)
        if not present.any():
            continue
        shares = np.minimum((backed * own).sum(axis=1)[present], 1)
        by_judge = mean_rate((picked * own).sum(axis=1)[present & judged], frame.prompts[present & judged])
        by_people = estimate_mean(replace(frame.sample.select(present), values=shares))
        rates.append(ModelRate(model, len(shares), by_judge, by_people))
    return _best_first(rates)


def _name_places(lineup: str) -> list[str]:
    names = json.loads(lineup) + [""] * len(LETTERS)
    return [name or letter.upper() for name, letter in zip(names, LETTERS, strict=False)]


def _best_first(rates: list[ModelRate]) -> list[ModelRate]:
    by_people = all(rate.corrected for rate in rates)

    def merit(rate: ModelRate) -> float:
        estimate = rate.corrected if by_people else rate.judged
        return estimate.value if estimate else 0.0

    return sorted(rates, key=merit, reverse=True)
