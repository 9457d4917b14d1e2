"""Which cases a budget of calls can pay to try each proposal on."""

from typing import NamedTuple

from django.utils.translation import gettext as _

from calibration.workbench.cases import Case, Details, read_details
from calibration.workbench.trials import list_trusted_cases
from judging.errors import InputError
from judging.models import Run
from judging.runs.cost_forecast import count_most_calls
from judging.runs.strategies import StrategyRunner

DEFAULT_CALLS = 500
MAX_CALLS = 100_000
_ROUNDS_PLANNED = 3
_FEW_CASES = 10  # Rather than go under this, it plans fewer rounds.
_FEWEST_CASES = 4


class Plan(NamedTuple):
    weights: dict[Case, float]  # for how many of all the cases each one stands
    trial_calls: int  # at most


def plan_trials(base: Run, calls: int) -> Plan:
    """All cases if three rounds on them fit the budget. Otherwise up to two thirds of a part are disagreements."""
    cases = list_trusted_cases(base)
    details = dict(zip(cases, read_details(base, cases), strict=True))
    wrong = sorted((case for case in cases if not case.backs(case.outcome)), key=lambda case: not details[case].notes)
    right = [case for case in cases if case.backs(case.outcome)]
    if not wrong:
        raise InputError(_("The judge agrees with every label that is not held out, so there is nothing to mend."))

    runner = StrategyRunner(base)
    each = max(_count_calls(runner, about) for about in details.values())
    if calls < (least := 1 + each * min(len(cases), _FEWEST_CASES)):
        cause = _("That budget is too small to write and try one proposal. Allow at least %(least)s calls.")
        raise InputError(cause % {"least": least})
    size = min(len(cases), max((calls // _ROUNDS_PLANNED - 1) // each, min(_FEW_CASES, (calls - 1) // each)))
    taken = min(len(wrong), max(size - len(right), 2 * size // 3))
    parts = ((wrong, taken), (right, size - taken))
    return Plan({case: len(group) / count for group, count in parts for case in group[:count]}, each * size)


def _count_calls(runner: StrategyRunner, about: Details) -> int:
    opening = runner.advance(about.item, [])
    return count_most_calls(runner.run, about.item, opening).total() if isinstance(opening, list) else 0
