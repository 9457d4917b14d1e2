import pytest
from django.urls import reverse
from django.utils.html import escape

from calibration.alerts.findings import AlertKind, Finding
from calibration.results.defences import choose_defence, suggest_study
from tests.support.batches import make_pairs
from tests.support.results import record
from tests.support.runs import judge_batch, start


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


@pytest.mark.django_db(transaction=True)
def test_a_weak_judge_leads_to_the_workbench_if_it_has_a_prompt(admin_client, judge_server):
    batch, weak = make_pairs(count=2), Finding(AlertKind.WEAK_JUDGE, "warning", {})
    run = judge_batch(batch, judge_server.add_judge())
    link = suggest_study(run, weak)
    assert admin_client.get(link.url).context["bench"].run == run
    assert escape(link.url) in admin_client.get(reverse("judge", args=[run.judge_id])).text
    assert suggest_study(record(batch), weak) is None
