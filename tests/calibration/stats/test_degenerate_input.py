"""Whatever the input, figures are finite, no interval is a point, and None comes only where there is too little."""

import math
from collections import Counter
from dataclasses import astuple, fields, is_dataclass

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from calibration.stats import Estimate, corrected_rate, rogan_gladen
from calibration.stats.accuracy import confusion_table, judge_accuracy
from calibration.stats.agreement import krippendorff_alpha, rater_agreement
from calibration.stats.allocation import adapt_spreads
from calibration.stats.bias import adjusted_excess, excess, probe_shift, raw_preference
from calibration.stats.borrowing import spot_check
from calibration.stats.drift import mix_shift, paired_change
from calibration.stats.planning import half_width_at, labels_needed, labels_saved, labels_to_decide, make_forecast
from calibration.stats.position import order_effect, pick_shares, position_bias
from calibration.stats.ratings import corrected_leaderboard, judge_leaderboard
from calibration.stats.sample import read_sample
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


def check(result, low=0.0, high=1.0, *, given=True):
    """`given` says whether the input allows a result. A result has no part that is None."""
    assert (result is not None) == bool(given)
    if isinstance(result, Estimate):
        assert low <= result.low <= result.value <= result.high <= high
        assert result.high - result.low > 1e-10
    elif is_dataclass(result):
        check([getattr(result, field.name) for field in fields(result)], low, high)
    elif isinstance(result, dict | list | tuple):
        for part in result.values() if isinstance(result, dict) else result:
            check(part, low, high)
    elif given:
        assert math.isfinite(result)


def is_covered(batch, among=slice(None)):
    """Whether nine in ten of these items are in strata that have a label among them."""
    strata, labels = batch["strata"][among], batch["labels"][among]
    return 10 * np.isin(strata, strata[~np.isnan(labels)]).sum() >= 9 * len(strata) > 0


def sample_of(batch, **more):
    return read_sample(batch["strata"], batch["labels"], batch["prompts"], **more)


def check_accuracy(found, batch):
    check(found.q1, given=is_covered(batch) and (batch["labels"] > 0).any())
    check(found.q0, given=is_covered(batch) and (batch["labels"] < 1).any())


@given(batches())
def test_rates(batch):
    arrays, clusters = (batch["strata"], batch["labels"]), batch["prompts"]
    sample, covered = sample_of(batch), is_covered(batch)
    predictors = np.column_stack([batch["others"], batch["gaps"]])
    check(corrected_rate(*arrays, clusters=clusters), given=covered)
    check(corrected_rate(*arrays, clusters=clusters, unsure=batch["others"] > 0, predictors=predictors), given=covered)
    check(labels_alone(sample), given=covered)
    check(paired_difference(sample, batch["labels"], batch["scores"]), -1, given=covered)

    accuracy = judge_accuracy(sample, batch["scores"])
    check_accuracy(accuracy, batch)
    check([accuracy.m1, accuracy.m0])
    table = confusion_table(sample, batch["scores"])
    check(table)
    assert sum(cell.labels for cell in table.values()) == np.isfinite(batch["labels"]).sum()


@given(batches())
def test_biases(batch):
    scores, others, gaps, clusters = (batch[name] for name in ("scores", "others", "gaps", "prompts"))
    check(excess(sample_of(batch), scores, gaps), -1, given=is_covered(batch, gaps != 0))
    check(raw_preference(scores, gaps, clusters), given=gaps.any())
    check(probe_shift(scores, clusters), -1, given=len(scores))
    check(position_bias(scores, others, clusters), -1, given=(scores + others).any())
    for measure in (order_effect, paired_change):
        check(measure(scores, others, clusters), -1, given=len(scores))
    picks = np.column_stack([batch["a"], batch["b"]])
    check(pick_shares(picks, clusters=clusters), given=picks.any())


@given(batches())
def test_an_adjusted_excess_needs_five_labels_that_tell_the_trait_from_length(batch):
    sample, scores, trait = sample_of(batch), batch["scores"], batch["others"] - 0.5
    found = adjusted_excess(sample, scores, trait, batch["gaps"])
    telling = np.isfinite(batch["labels"]) & (trait != 0)
    if not is_covered(batch) or not telling.any():
        assert found is None
    elif found or (telling & (batch["gaps"] == 0)).sum() >= 5:
        check(found, -1)
    equal_lengths = adjusted_excess(sample, scores, trait, np.zeros(len(trait)))
    check(equal_lengths, -1, given=is_covered(batch) and telling.sum() >= 5)


@given(batches())
def test_agreement(batch):
    items, labels = batch["a"], batch["scores"]
    shared = labels[np.isin(items, [item for item, ratings in Counter(items).items() if ratings > 1])]
    check(krippendorff_alpha(items, labels), given=len(set(shared)) > 1)
    check(rater_agreement(items, labels, batch["prompts"]), given=len(shared))


@given(batches(), shares)
def test_plans(batch, target):
    forecast = make_forecast(sample_of(batch, predictors=batch["gaps"]))
    items, labels = len(batch["strata"]), np.isfinite(batch["labels"]).sum()
    assert (forecast is None) == (not items)
    if forecast:
        assert all(0 < half_width_at(forecast, total) <= 0.5 for total in (0, 1, 50, 10**6))
        needed = labels_needed(forecast, target)
        if needed.more is None:
            assert half_width_at(forecast, items) > target
        else:
            assert half_width_at(forecast, forecast.labels + needed.more) <= target
        for count in (*astuple(needed), *astuple(labels_to_decide(forecast, target, 20))):
            assert count in [None, *range(items - labels + 1)]
        check(labels_saved(forecast), given=labels)
        tally = forecast.tally
        spreads = adapt_spreads(tally.sizes, tally.counts, tally.sums, tally.squares, forecast.spreads)
        assert [0.3 <= spread < math.inf for spread in spreads] == [True] * len(set(batch["strata"]))


@given(batches())
def test_leaderboards(batch):
    models, clusters = (batch["a"], batch["b"]), batch["prompts"]
    games, labelled = batch["a"] != batch["b"], np.isfinite(batch["labels"])
    played = {
        model: games & ((batch["a"] == model) | (batch["b"] == model)) for model in np.array(models)[:, games].flat
    }
    enough = all(labelled[own].sum() >= min(5, own.sum()) for own in played.values()) and is_covered(batch, games)
    for board, expected in [
        (judge_leaderboard(*models, batch["scores"], clusters=clusters), played),
        (judge_leaderboard(*models, batch["scores"], clusters=clusters, covariates=batch["gaps"]), played),
        (corrected_leaderboard(*models, sample_of(batch)), enough),
    ]:
        check(board, -1e5, 1e5, given=expected)
        if board:
            assert {row.model: row.items for row in board.standings} == {key: own.sum() for key, own in played.items()}


@given(shares, shares, shares, sizes, sizes, sizes)
@example(0.5, 0.8, 0.8, 30, 30, 30)
def test_a_borrowed_rate_needs_a_judge_that_is_better_than_chance(p, q0, q1, n, m0, m1):
    found = rogan_gladen(p, q0, q1, n, m0, m1)
    if q0 + q1 <= 1 or min(n, m0, m1) == 0:
        assert found is None
    elif found or (q0 + q1 >= 1.5 and min(n, m0, m1) >= 30 and 1 - q0 < p < q1):
        check(found)


@given(batches(), shares, shares, sizes, sizes)
def test_spot_checks(batch, q0, q1, m0, m1):
    found = spot_check(sample_of(batch), batch["scores"], q0=q0, q1=q1, m0=m0, m1=m1)
    check(found and [found.p_value], given=is_covered(batch))


@given(*[st.dictionaries(st.sampled_from("abcd"), st.integers(0, 10**6))] * 2)
def test_mixes(before, after):
    check(mix_shift(before, after), given=any(before.values()) and any(after.values()))
