import pytest

from calibration.alerts.findings import AlertKind
from calibration.results.defences import choose_defence
from tests.support.batches import make_pairs
from tests.support.runs import start


@pytest.mark.parametrize("cap", [2.5, None])
@pytest.mark.parametrize(
    ("problem", "text"),
    [(AlertKind.POSITION_BIAS, "Judge in rounds"), (AlertKind.SELF_PREFERENCE, "Judge with a panel")],
)
def test_a_link_to_a_new_run_keeps_the_spending_cap(admin_client, judge_server, problem, text, cap):
    run = start(make_pairs(count=2), judge_server.add_judge(input_price=1, output_price=1), spending_cap=cap)
    link = choose_defence(run, problem)
    assert link.text == text
    assert admin_client.get(link.url).context["form"].cleaned_data["spending_cap"] == cap
