"""Several judges, a vote each."""

from collections import Counter
from collections.abc import Sequence

from judging.kinds.values import CONFLICT, FAILED, TIE
from judging.runs.strategies.steps import Conclusion


def count_votes(members: Sequence[Conclusion]) -> Conclusion:
    """A member's conflict is a vote for a tie. A member that failed casts no vote, but keeps its seat."""
    votes = Counter(TIE if member.value == CONFLICT else member.value for member in members)
    failures = votes.pop(FAILED, 0)
    flipped = 2 * sum(member.flipped for member in members) > len(members)
    for value, count in votes.items():
        if 2 * count > len(members):
            return Conclusion(value, flipped)
    return Conclusion(FAILED) if failures else Conclusion(CONFLICT, flipped)
