"""Simulated judges with one bias planted, and with none."""

import random
from collections import Counter
from itertools import product

import numpy as np
import pytest

from calibration.alerts.drift import _CRITICAL_P
from calibration.alerts.faults import find_faults
from calibration.reports.building import Report
from calibration.reports.drift_checks import CheckResult, compare_frames
from calibration.reports.figures.biases import measure_biases
from calibration.reports.figures.positions import measure_stability
from calibration.reports.figures.probes import ProbeResult
from calibration.reports.figures.rates import measure_rates
from calibration.reports.frames import Column, Frame, make_column
from calibration.stats.bias import probe_shift
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.judges.versions import save_judge
from judging.kinds import SPECS
from judging.models import Batch, Criterion, Run
from reviews.sampling.allocation import default_spread, next_stratum
from tests.support.results import alerts_of, label_drawn
from tests.support.runs import judge_batch

TRAITS = ("length", "self", "style", "complexity")


def write_answer(chance):
    """Length, Markdown and sentence length vary independently."""
    words = chance.randrange(3, 9) * 12
    sentence = chance.choice([4, 6, 12])
    bold = chance.choice([0, 1, 3])
    parts = [("**word**" if n < bold else "wordword") + ("." if (n + 1) % sentence == 0 else "") for n in range(words)]
    return " ".join(parts)


def make_varied_pairs():
    chance = random.Random(1)
    rows = [
        ItemRow(
            str(number),
            f"Question {number}?",
            [write_answer(chance), write_answer(chance)],
            chance.sample(["gpt-4", "claude-3"], 2),
            extra={"quality": [chance.gauss(0, 1), chance.gauss(0, 1)]},
        )
        for number in range(240)
    ]
    return create_batch("varied", "pair", rows)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("planted", "kind"),
    [
        ({}, None),
        ({"position_bonus": 0.45}, "position_bias"),
        ({"length_bonus": 1.5}, "length_bias"),
        ({"family_bonus": 1.0}, "self_preference"),
        ({"style_bonus": 1.5}, "style_bias"),
        ({"complexity_bonus": 1.5}, "complexity_bias"),
        ({"hint_bonus": 1.0}, "anchoring"),
        ({"failure_rate": 0.1}, "failed_calls"),
    ],
)
@pytest.mark.slow
def test_a_planted_bias_raises_its_own_alert_and_no_other(planted, kind):
    batch = make_varied_pairs()
    judge = save_judge("sim", provider="simulated", model="gpt-4", parameters={"noise": 0.2} | planted, concurrency=64)
    judge_batch(batch, judge)
    if kind in (None, "anchoring"):
        judge_batch(batch, judge, strategy="anchor")
    label_drawn(batch, 200)
    critical = [name for name, severity in alerts_of(batch).items() if severity == "critical"]
    assert critical == ([kind] if kind else [])


def judge_fairly(rng, gaps, truth=None, labels=120, ballots=None, strata=None):
    """A frame of a judge that sees each pair's gap in quality through fresh noise in each order."""
    size = len(gaps)
    calls = np.where(gaps + rng.normal(0, 0.6, (2, size)) > 0, "a", "b")
    flipped = calls[0] != calls[1]
    outcomes = make_column(np.where(flipped, "conflict", calls[0]).tolist())
    if ballots is None:
        strata, ballots = outcomes.codes, make_column(serve_labels(outcomes, gaps if truth is None else truth, labels))
    numbers, blank = np.arange(size), Column(np.zeros(size, np.intp), [""])
    return Frame(
        SPECS["pair"],
        ids=numbers,
        keys=numbers,
        prompts=numbers,
        sizes=np.full(size, 2),
        strata=strata,
        mirrored=np.zeros(size, bool),
        equal=np.zeros(size, bool),
        known=np.zeros(size, bool),
        **dict.fromkeys(("skipped", "studied", "recited", "set_aside"), np.zeros(size, bool)),
        flipped=flipped,
        scores=(calls == "a").mean(axis=0),
        labels=ballots.map(lambda ballot: {"a": 1.0, "b": 0.0, "": np.nan}[ballot]),
        categories=blank,
        lineups=blank,
        outcomes=outcomes,
        rankings=blank,
        trails=make_column(f"ab:{one} ba:{two}" for one, two in calls.T),
        correct=blank,
        ballots=ballots,
    )


def serve_labels(outcomes, gaps, count):
    members = [np.flatnonzero(outcomes.codes == code) for code in range(len(outcomes.names))]
    drawn, ballots = [0] * len(members), [""] * len(gaps)
    for _ in range(count):
        stratum = next_stratum(list(map(len, members)), drawn, list(map(default_spread, outcomes.names)))
        item = members[stratum][drawn[stratum]]
        ballots[item] = "a" if gaps[item] > 0 else "b"
        drawn[stratum] += 1
    return ballots


@pytest.mark.slow
def test_a_fair_judge_raises_each_critical_alert_in_at_most_one_trial_in_twenty():
    run = Run(strategy="swap", criterion=Criterion(batch=Batch(kind="pair")))
    raised = Counter()
    for seed in range(200):
        rng = np.random.default_rng(seed)
        gaps = rng.normal(0, 1.4, 400)
        frame = judge_fairly(rng, gaps)
        hinted = (gaps[:100] + rng.normal(0, 0.6, (2, 100)) > 0).astype(float)
        report = Report(
            judged=len(frame),
            stability=measure_stability(frame, run),
            rates=measure_rates(frame, frame.sample),
            biases=measure_biases(frame, {name: rng.uniform(-1, 1, len(frame)) for name in TRAITS}),
            probes={"anchor": ProbeResult(1, probe_shift((1 + hinted[0] - hinted[1]) / 2), 100, 0, 0, 0, 0)},
        )
        assert {name for name, bias in report.biases.items() if bias.excess} == set(TRAITS)
        again = judge_fairly(rng, gaps, ballots=frame.ballots, strata=frame.strata)
        check = CheckResult(100, compare_frames(frame[:100], again[:100]), [])
        findings = find_faults(report, run.criterion.spec)
        raised.update({finding.kind for finding in findings if finding.severity == "critical"})
        assert check.changes
        raised["drift"] += any(p_value < _CRITICAL_P for p_value in check.p_values.values())
    assert max(raised.values()) <= 10, raised


@pytest.mark.slow
@pytest.mark.parametrize(("items", "labels", "errors"), [(60, 40, 0.1), (150, 60, 0.2), (400, 200, 0.3)])
def test_a_fair_judge_raises_any_alert_in_at_most_one_batch_in_twenty(items, labels, errors):
    """People dislike every trait, so the judge's random errors give each an excess."""
    run, alerted = Run(strategy="swap", criterion=Criterion(batch=Batch(kind="pair"))), 0
    for seed in range(300):
        rng = np.random.default_rng(seed)
        gaps = rng.normal(0, 2.5, items)
        frame = judge_fairly(rng, np.where(rng.random(items) < errors - 0.05, -gaps, gaps), gaps, labels)
        report = Report(
            judged=len(frame),
            stability=measure_stability(frame, run),
            rates=measure_rates(frame, frame.sample),
            biases=measure_biases(frame, {name: np.tanh(rng.normal(0, 1, items) - gaps / 3) for name in TRAITS}),
        )
        alerted += bool(find_faults(report, run.criterion.spec))
    assert alerted <= 15


@pytest.mark.slow
def test_that_holds_when_the_report_is_made_again_every_ten_labels():
    run, alerted = Run(strategy="swap", criterion=Criterion(batch=Batch(kind="pair"))), set()
    for seed, labels in product(range(200), range(30, 201, 10)):
        rng = np.random.default_rng(seed)
        gaps = rng.normal(0, 2.5, 400)
        traits = {name: np.tanh(rng.normal(0, 1, 400) - gaps / 3) for name in TRAITS}
        frame = judge_fairly(rng, np.where(rng.random(400) < 0.25, -gaps, gaps), gaps, labels)
        stability, rates = measure_stability(frame, run), measure_rates(frame, frame.sample)
        report = Report(judged=400, stability=stability, rates=rates, biases=measure_biases(frame, traits))
        if find_faults(report, run.criterion.spec):
            alerted.add(seed)
    assert len(alerted) <= 10
