from hypothesis import given
from hypothesis import strategies as st

from reviews.sampling.allocation import default_spread, next_stratum


def serve(sizes, spreads, count):
    drawn, order = [0] * len(sizes), []
    while len(order) < count and (stratum := next_stratum(sizes, drawn, spreads)) is not None:
        drawn[stratum] += 1
        order.append(stratum)
    return drawn, order


def test_each_stratum_opens_with_two_draws_the_largest_first():
    assert serve([5, 900, 1, 0, 90], [1] * 5, 8)[1] == [1, 4, 0, 2, 1, 4, 0, 1]


def test_draws_then_follow_size_times_spread():
    spreads = [default_spread(stratum) for stratum in ("a", "b", "conflict")]
    assert serve([5000, 3600, 1000], spreads, 200)[0] == [100, 72, 28]


def test_a_stratum_that_is_behind_catches_up_first():
    assert next_stratum([1000, 100], [50, 2], [1, 1]) == 1


@given(st.lists(st.tuples(st.integers(0, 30), st.floats(0.3, 3)), max_size=6))
def test_every_item_is_drawn_once_and_then_nothing(strata):
    sizes, spreads = [size for size, _ in strata], [spread for _, spread in strata]
    assert serve(sizes, spreads, 1000)[0] == sizes
