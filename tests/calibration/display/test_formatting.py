import pytest

from calibration.display.charts import fit_scale
from calibration.display.formatting import write_estimate, write_number
from calibration.stats import Estimate


@pytest.mark.parametrize(
    ("estimate", "style", "text"),
    [
        (Estimate(0.58, 0.531, 0.629), "percent", "58% (53 to 63)"),
        (Estimate(0.5801, 0.5791, 0.5811), "percent", "58.0% (57.9 to 58.1)"),
        (Estimate(1, 0.9996, 1), "percent", "100.00% (99.96 to 100.00)"),
        (Estimate(-0.05, -0.12, -0.001), "signed", "−0.050 (−0.120 to −0.001)"),
    ],
)
def test_an_interval_never_rounds_to_nothing(estimate, style, text):
    assert write_estimate(estimate, style) == text


def test_a_small_share_does_not_show_as_none():
    assert [write_number(share) for share in (0, 0.004, 0.5, 1)] == ["0%", "0.4%", "50%", "100%"]


@pytest.mark.parametrize("values", [[0.53, 0.71], [0.5], [-0.12, 0.3], [0, 1], [832, 1184]])
def test_a_scale_holds_its_values_in_a_few_steps(values):
    scale = fit_scale(values, 0.05)
    assert scale.low <= min(values) and max(values) <= scale.high
    assert 2 <= len(scale.ticks) <= 7


def test_a_clear_change_never_reads_as_reaching_zero():
    assert write_estimate(Estimate(0.42, 0.003, 0.54), "points") == "+42.0 (+0.3 to +54.0)"
    assert write_estimate(Estimate(0.42, -0.003, 0.54), "points") == "+42 (+0 to +54)"
