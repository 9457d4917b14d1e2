"""The rates that docs/strategies.md gives for probes of simulated judges."""

import pytest

from benchmarks.probes import BIASED, FAIR, SIZES, measure_alert_rate

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("setting", FAIR, ids=lambda setting: setting.name)
def test_a_fair_judge_gets_an_alert_in_under_one_probe_in_a_hundred(setting):
    assert max(measure_alert_rate(setting, size, 1_000) for size in SIZES) < 0.01


@pytest.mark.parametrize("setting", BIASED, ids=lambda setting: setting.name)
def test_the_usual_sample_mostly_catches_a_bias(setting):
    assert measure_alert_rate(setting, 200, 300) > 0.7
