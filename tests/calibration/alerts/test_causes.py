"""One alert for a cause, for as long as the cause is there."""

import pytest
from django.utils import translation

from calibration.alerts.notifications import send_notifications
from calibration.models import Alert
from judging.formats.layouts.verdicts_and_labels import VerdictRow
from judging.runs.recorded import record_verdicts
from tests.support.batches import make_pairs
from tests.support.results import label_all, record, report_on, run_command, truth

pytestmark = pytest.mark.django_db(transaction=True)


def spoiling(count, outcome="conflict"):
    return lambda item: outcome if int(item.external_id) <= count else truth(item)


def stored():
    return sorted(Alert.objects.values_list("kind", "state"))


def test_a_judge_that_takes_the_first_answer_has_one_alert(admin_client, webhook):
    batch = make_pairs(count=200)
    record(batch, spoiling(170))
    label_all(batch)
    send_notifications()
    assert stored() == [("position_bias", "open")]
    [text] = webhook.texts
    assert all(words in text for words in ("shown first", "holds on only 15%", "adds little"))
    causes = {alert["kind"]: alert["cause"] for alert in report_on(batch)["alerts"]}
    assert causes == {"position_bias": None, "low_consistency": "position_bias", "weak_judge": "position_bias"}
    assert run_command("report", "pairs").count("  Also: ") == 2
    assert admin_client.get(f"/batches/{batch.pk}/").text.count('<li class="alert') == 1


def test_failed_calls_do_not_also_make_a_good_judge_weak():
    batch = make_pairs(count=200)
    record(batch, spoiling(170, "failed"))
    label_all(batch)
    assert stored() == [("failed_calls", "open")]


def test_a_second_run_with_the_same_fault_takes_over_the_alert(webhook):
    batch = make_pairs(count=100)
    record(batch, spoiling(40))
    send_notifications()
    Alert.objects.update(state="acknowledged")
    second = record(batch, spoiling(41))
    send_notifications()
    assert list(Alert.objects.values_list("run", "state")) == [(second.pk, "acknowledged")]
    assert len(webhook.texts) == 1
    record(batch, truth)
    assert stored() == [("position_bias", "resolved")]
    record(batch, spoiling(42))
    send_notifications()
    assert (stored(), len(webhook.texts)) == ([("position_bias", "open")], 2)


def test_a_run_that_cannot_show_the_fault_does_not_resolve_it(admin_client):
    batch = make_pairs(count=100)
    record(batch, spoiling(40))
    record(batch, lambda item: "failed")
    record_verdicts(batch.criteria.get(), "judge", [VerdictRow("", str(n), "ab", "first") for n in range(1, 101)])
    assert stored() == [("failed_calls", "resolved"), ("position_bias", "open")]
    assert "favours the answer shown first" in admin_client.get(f"/batches/{batch.pk}/").text


def test_no_warning_is_raised_on_an_interval_that_holds_zero_and_none_resolves_on_a_wobble():
    def record_flips(batch, first, second):
        said = ["first"] * first + ["second"] * second
        rows = [
            VerdictRow("", str(n + 1), order, said[n] if n < len(said) else usual)
            for n in range(60)
            for order, usual in (("ab", "first"), ("ba", "second"))
        ]
        record_verdicts(batch.criteria.get(), "judge", rows)
        return report_on(batch)["position_bias"]

    bias = record_flips(make_pairs("noisy", 60), 12, 5)
    assert bias["value"] > 0.1 and bias["low"] < 0 and stored() == []
    batch = make_pairs(count=60)
    record_flips(batch, 15, 0), record_flips(batch, 12, 5)
    assert stored() == [("position_bias", "open")]


def test_an_alert_is_in_the_readers_language_whoever_raised_it(admin_client):
    with translation.override("zh-hans"):
        record(make_pairs(count=100), spoiling(40))
    page = admin_client.get("/alerts/").text
    assert "position bias is +0.40 (+0.29 to +0.50)" in page and "holds on only 60% (50 to 69)" in page


def test_a_judge_that_goes_by_length_alone_is_weak_for_that_reason():
    batch = make_pairs(count=200)
    record(batch, lambda item: "ab"[len(item.text.answers[1]) > len(item.text.answers[0])])
    label_all(batch)
    assert {alert["kind"]: alert["cause"] for alert in report_on(batch)["alerts"]}["weak_judge"] == "length_bias"


def test_a_run_that_mostly_failed_resolves_nothing():
    def longer(item):
        return "ab"[len(item.text.answers[1]) > len(item.text.answers[0])]

    batch = make_pairs(count=200)
    record(batch, longer)
    label_all(batch)
    record(batch, lambda item: "failed" if int(item.external_id) % 20 else longer(item))
    assert stored() == [("failed_calls", "open"), ("length_bias", "open")]
