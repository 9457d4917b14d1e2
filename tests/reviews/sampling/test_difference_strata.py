import pytest

from reviews.sampling.difference_strata import choose_spread, choose_strata


@pytest.mark.parametrize(
    ("old", "new", "stratum"),
    [
        (0.0, 1.0, "better"),
        (1.0, 0.5, "worse"),
        (0.0, 0.0, "same"),
        (1.0, 1.0, "same"),
        (0.50, 0.59, "same"),
        (0.2, 0.3, "better"),
        (0.3, 0.2, "worse"),
        (None, 1.0, "unknown"),
        (0.0, None, "unknown"),
        (None, None, "unknown"),
    ],
)
def test_a_stratum_is_the_way_that_the_judges_score_moved(old, new, stratum):
    assert choose_strata([(1.0, 0.0), (old, new)]) == ["worse", stratum]


def test_no_changed_prompts_have_no_strata():
    assert choose_strata([]) == []


def test_only_prompts_without_a_verdict_are_drawn_more_often():
    assert choose_spread("better") == choose_spread("same") == choose_spread("worse") < choose_spread("unknown")
