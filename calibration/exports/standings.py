"""The leaderboard as rows: one for each model, or for each matchup, in each of its views."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from calibration.reports.figures.leaderboards import Board
from calibration.results.assessment import assess
from calibration.stats.estimates import Estimate
from judging.errors import InputError
from judging.models import Criterion, Run


def _name_columns(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


STANDING_COLUMNS: dict[str, type] = {
    "view": str,
    "group": int,
    "rank": int,
    "model": str,
    "items": int,
    **dict.fromkeys([*_name_columns("rating"), *_name_columns("win_rate")], float),
}
MATCHUP_COLUMNS: dict[str, type] = {"view": str, "model": str, "opponent": str}
MATCHUP_COLUMNS |= dict.fromkeys(_name_columns("win_rate"), float)


def read_boards(criterion: Criterion, run: Run | None) -> dict[str, Board]:
    boards = assess(criterion, run, wait=True).report.leaderboards
    if boards is None:
        raise InputError(_("A leaderboard takes judged pairs that name their models, and from 3 to 200 models in all."))
    return {view: board for view in ("corrected", "judged", "controlled") if (board := getattr(boards, view))}


def list_standing_rows(boards: dict[str, Board]) -> Iterator[dict[str, object]]:
    for view, board in boards.items():
        for row in board.standings:
            named = {"view": view, "group": row.group + 1, "rank": row.rank, "model": row.model, "items": row.items}
            yield named | _spell("rating", row.rating) | _spell("win_rate", row.win_rate)


def list_matchup_rows(boards: dict[str, Board]) -> Iterator[dict[str, object]]:
    for view, board in boards.items():
        for model, rates in board.matchups.items():
            for opponent, rate in rates.items():
                yield {"view": view, "model": model, "opponent": opponent} | _spell("win_rate", rate)


def _spell(name: str, estimate: Estimate | None) -> dict[str, object]:
    return dict(zip(_name_columns(name), vars(estimate).values(), strict=True)) if estimate else {}
