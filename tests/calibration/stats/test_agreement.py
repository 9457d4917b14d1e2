import json

import krippendorff
import numpy as np
import pytest
from pytest import approx

from calibration.stats.agreement import krippendorff_alpha, rater_agreement


@pytest.mark.parametrize("missing", [0, 0.3])
def test_alpha_on_pandalm_equals_the_krippendorff_librarys(rng, shared_data, missing):
    rows = json.loads((shared_data / "upstream" / "pandalm" / "testset-v1.json").read_text(encoding="utf-8"))
    ratings = np.array([[row[f"annotator{number}"] for row in rows] for number in (1, 2, 3)], dtype=float)
    ratings[rng.random(ratings.shape) < missing] = np.nan
    raters, items = np.nonzero(~np.isnan(ratings))
    expected = krippendorff.alpha(reliability_data=ratings, level_of_measurement="nominal")
    assert krippendorff_alpha(items, ratings[raters, items]) == approx(expected, abs=1e-12)


def test_alpha_needs_a_shared_item_and_two_kinds_of_label():
    assert krippendorff_alpha([1, 2], ["a", "b"]) is None
    assert krippendorff_alpha([1, 1, 2, 2], ["a"] * 4) is None
    assert krippendorff_alpha([1, 1, 2, 2], ["a", "a", "b", "b"]) == 1


def test_rater_agreement_weighs_each_shared_item_once():
    assert rater_agreement([1, 1, 2, 2, 2, 3], ["a", "a", "a", "a", "b", "b"]).value == approx((1 + 1 / 3) / 2)
