"""How the models of a batch compare, where there are more than two."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from calibration.reports.frames import Frame
from calibration.reports.model_rates import ModelRate
from calibration.reports.traits import LENGTH, STYLE
from calibration.stats import ratings
from calibration.stats.arrays import Floats
from calibration.stats.estimates import Estimate, allow_for_unknown


@dataclass(frozen=True)
class Standing:
    model: str
    rank: int
    group: int
    rating: Estimate
    win_rate: Estimate | None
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


def rate_models(frame: Frame, head: Frame, traits: Mapping[str, Floats], rates: Sequence[ModelRate]) -> Leaderboards:
    """`traits` are those of `head`, the first part of the frame."""
    named = frame.lineups.map(lambda lineup: len(list(filter(None, json.loads(lineup)))) == 2, bool)
    covariates = np.column_stack([traits[LENGTH], traits[STYLE]])[named[: len(head)]]
    frame, head = frame[named], head[named[: len(head)]]
    corrected = _read_board(ratings.corrected_leaderboard(*_sides(frame), frame.sample))
    if corrected:
        own = {rate.model: rate.corrected for rate in rates}
        corrected = replace(corrected, standings=[replace(row, win_rate=own[row.model]) for row in corrected.standings])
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
    """Widen each matchup by the share of its own pairs that nobody could tell."""
    seen = frame.labelled | frame.known | frame.sample.unsure
    part, weighed = frame[seen], frame.sample.with_values(np.where(seen, 0.0, np.nan)).item_weights()[seen]
    totals: dict[frozenset[str], float] = defaultdict(float)
    untold: dict[frozenset[str], float] = defaultdict(float)
    for a, b, weight, unsure in zip(*_sides(part), weighed.tolist(), frame.sample.unsure[seen].tolist(), strict=True):
        totals[frozenset([a, b])] += weight
        untold[frozenset([a, b])] += weight * unsure

    def widen(rate: Estimate, *names: str) -> Estimate:
        return allow_for_unknown(rate, untold[frozenset(names)] / totals[frozenset(names)])

    return Board(
        board.standings,
        {
            model: {other: widen(rate, model, other) for other, rate in row.items()}
            for model, row in board.matchups.items()
        },
    )
