"""Whatever the input, each function answers None or finite figures, and no interval is a point."""

import math
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.stats import Estimate, corrected_rate, rogan_gladen
from calibration.stats.accuracy import confusion_table, judge_accuracy
from calibration.stats.agreement import krippendorff_alpha, rater_agreement
from calibration.stats.allocation import adapt_spreads
from calibration.stats.bias import adjusted_excess, anchoring_shift, excess, raw_preference
from calibration.stats.borrowing import spot_check
from calibration.stats.drift import mix_shift, paired_change
from calibration.stats.planning import half_width_at, labels_needed, labels_saved, labels_to_clear, make_forecast
from calibration.stats.position import order_effect, pick_shares, position_bias
from calibration.stats.ratings import corrected_leaderboard, judge_leaderboard
from calibration.stats.stratified import labels_alone, paired_difference

pytestmark = pytest.mark.filterwarnings("error")

shares = st.sampled_from([0, 0.5, 1]) | st.floats(0, 1)
scores = st.sampled_from([0, 0.5, 1])
sizes = st.sampled_from([0, 1, 30, 10**9]) | st.floats(0, 1000)
COLUMNS = {
    "strata": st.integers(0, 3),
    "labels": scores | st.sampled_from([math.nan, 1 / 3]),
    "scores": scores,
    "others": scores,
    "gaps": st.sampled_from([-1, -0.1, 0, 0.3]),
    "a": st.integers(0, 3),
    "b": st.integers(0, 3),
    "prompts": st.integers(0, 5),
}


@st.composite
def batches(draw):
    """A few kinds of item, each repeated, so that empty, constant and unanimous batches are common."""
    rows = draw(st.lists(st.tuples(st.sampled_from([1, 2, 7, 60]), *COLUMNS.values()), max_size=8))
    repeats = [row[0] for row in rows]
    batch = {name: np.repeat([row[at] for row in rows], repeats) for at, name in enumerate(COLUMNS, start=1)}
    return batch | ({"prompts": None} if draw(st.booleans()) else {})


def check(result, low=0.0, high=1.0):
    if isinstance(result, Estimate):
        assert low <= result.low <= result.value <= result.high <= high
        assert result.high - result.low > 1e-10
    elif isinstance(result, float):
        assert math.isfinite(result)
    elif is_dataclass(result):
        check([getattr(result, field.name) for field in fields(result)], low, high)
    elif isinstance(result, dict | list | tuple):
        for part in result.values() if isinstance(result, dict) else result:
            check(part, low, high)


@given(batches())
def test_rates(batch):
    sample, clusters = (batch["strata"], batch["labels"]), batch["prompts"]
    predictors = np.column_stack([batch["others"], batch["gaps"]])
    check(corrected_rate(*sample, clusters=clusters))
    check(corrected_rate(*sample, clusters=clusters, unsure=batch["others"] > 0, predictors=predictors))
    check(labels_alone(*sample, clusters=clusters))
    check(judge_accuracy(*sample, batch["scores"], clusters=clusters))
    check(confusion_table(*sample, batch["scores"]))
    check(paired_difference(*sample, batch["scores"], clusters=clusters), -1)


@given(batches())
def test_biases(batch):
    sample, clusters = (batch["strata"], batch["labels"], batch["scores"]), batch["prompts"]
    check(excess(*sample, batch["gaps"], clusters=clusters), -1)
    check(adjusted_excess(*sample, batch["others"] - 0.5, batch["gaps"], clusters=clusters), -1)
    check(raw_preference(batch["scores"], batch["gaps"], clusters))
    check(anchoring_shift(batch["scores"], clusters), -1)
    for measure in (position_bias, order_effect, paired_change):
        check(measure(batch["scores"], batch["others"], clusters), -1)
    check(pick_shares(np.column_stack([batch["a"], batch["b"]]), clusters=clusters))


@given(batches())
def test_agreement(batch):
    check(krippendorff_alpha(batch["a"], batch["scores"]))
    check(rater_agreement(batch["a"], batch["scores"], batch["prompts"]))


@given(batches(), shares)
def test_plans(batch, target):
    forecast = make_forecast(batch["strata"], batch["labels"], clusters=batch["prompts"], predictors=batch["gaps"])
    assert (forecast is None) == (not len(batch["strata"]))
    if forecast:
        check([labels_needed(forecast, target), labels_to_clear(forecast, target), labels_saved(forecast)])
        assert all(0 < half_width_at(forecast, total) <= 0.5 for total in (0, 1, 50, 10**6))
        tally = forecast.tally
        spreads = adapt_spreads(tally.sizes, tally.counts, tally.sums, tally.squares, forecast.spreads)
        assert all(0.3 <= spread < math.inf for spread in spreads)


@given(batches())
def test_leaderboards(batch):
    models, clusters = (batch["a"], batch["b"]), batch["prompts"]
    check(judge_leaderboard(*models, batch["scores"], clusters=clusters), -1e5, 1e5)
    check(judge_leaderboard(*models, batch["scores"], clusters=clusters, covariates=batch["gaps"]), -1e5, 1e5)
    check(corrected_leaderboard(*models, batch["strata"], batch["labels"], clusters=clusters), -1e5, 1e5)


@given(batches(), shares, shares, shares, sizes, sizes, sizes)
def test_borrowing(batch, p, q0, q1, n, m0, m1):
    check(rogan_gladen(p, q0, q1, n, m0, m1))
    sample = batch["strata"], batch["labels"], batch["scores"]
    check(spot_check(*sample, q0=q0, q1=q1, m0=m0, m1=m1, clusters=batch["prompts"]))


@given(*[st.dictionaries(st.sampled_from("abcd"), st.integers(0, 10**6))] * 2)
def test_mixes(before, after):
    check(mix_shift(before, after))
