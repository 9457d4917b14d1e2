"""Which neighbouring strata are too thin to stand alone."""

from collections.abc import Sequence

THIN_SHARE = 0.08


def group_thin(sizes: Sequence[int]) -> list[list[int]]:
    """Group the indexes: the smallest group joins its smaller neighbour, until none has under 8% of the items."""
    groups = [[at] for at in range(len(sizes))]
    while len(groups) > 1:
        totals = [sum(sizes[at] for at in group) for group in groups]
        thin = totals.index(min(totals))
        if totals[thin] >= THIN_SHARE * sum(sizes):
            break
        other = min((at for at in (thin - 1, thin + 1) if 0 <= at < len(groups)), key=totals.__getitem__)
        first = min(thin, other)
        groups[first : first + 2] = [groups[first] + groups[first + 1]]
    return groups
