"""Limits on the work of rendering. Work is counted, not timed, so that a page looks the same on every load.

A unit is roughly a microsecond. Showing characters as typed is free.
"""

PER_TEXT = 125_000
# A prompt, a reference and two answers each get a whole allowance, whatever the others hold.
PER_PAGE = 4 * PER_TEXT
_KEPT_FOR_STRUCTURE = PER_TEXT // 5


class OverBudget(Exception):
    pass


class Budget:
    """The work allowed for one page, shared by all its texts."""

    def __init__(self) -> None:
        self.left = PER_PAGE


class Allowance:
    """One text's part of a page's budget."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.left = min(PER_TEXT, budget.left)

    def spend(self, work: int) -> None:
        if work > self.left:
            raise OverBudget
        self.left -= work
        self.budget.left -= work

    def try_spend(self, work: int) -> bool:
        """Pay for a formula or for highlighting, unless too little would be left for the structure around it."""
        if work > self.left - _KEPT_FOR_STRUCTURE:
            return False
        self.spend(work)
        return True
