"""An alert's life: raised, acknowledged, sent once, resolved."""

import pytest
from django.utils import timezone

from calibration.alerts.findings import Finding
from calibration.alerts.lifecycle import Trial, sync_alerts
from calibration.alerts.notifications import send_notifications
from calibration.models import Alert, Snapshot
from calibration.tasks import refresh_reports
from tests.support.batches import make_pairs
from tests.support.results import alerts_of, record, truth

pytestmark = pytest.mark.django_db


def flipping(count):
    return lambda item: "conflict" if int(item.external_id) <= count else truth(item)


def found(severity):
    return [Finding("position_bias", severity, {"figure": "+0.2"})]


def show(run, findings):
    sync_alerts([Trial(run, findings, set(), run.concluded)])


@pytest.mark.parametrize(
    ("items", "flips", "severity"), [(100, 5, None), (100, 12, "warning"), (100, 30, "critical"), (29, 29, None)]
)
def test_severity_follows_the_interval_and_needs_30_items(items, flips, severity):
    batch = make_pairs(count=items)
    record(batch, flipping(flips))
    assert alerts_of(batch).get("position_bias") == severity


def test_an_acknowledged_alert_stays_so_until_it_grows_worse_or_resolves(admin_client, admin):
    run = record(make_pairs())
    show(run, found("warning"))
    assert "+0.2" in admin_client.get("/alerts/").text
    admin_client.post(f"/alerts/{Alert.objects.get().pk}/acknowledge/")
    show(run, found("warning"))
    assert Alert.objects.values_list("state", "acknowledged_by").get() == ("acknowledged", admin.pk)
    assert "+0.2" not in admin_client.get("/alerts/").text
    show(run, found("critical"))
    assert Alert.objects.get().state == "open"
    show(run, [])
    assert Alert.objects.get().state == "resolved"
    assert "+0.2" in admin_client.get("/alerts/?state=resolved").text


@pytest.mark.parametrize("signalled", [True, False])
def test_a_better_run_of_the_same_judge_resolves_the_alerts_of_the_first(django_capture_on_commit_callbacks, signalled):
    batch = make_pairs(count=100)
    first = record(batch, flipping(60))
    refresh_reports()
    assert set(first.alerts.values_list("kind", "state")) == {("position_bias", "open")}
    with django_capture_on_commit_callbacks(execute=signalled):
        record(batch, truth)
    if not signalled:
        Snapshot.objects.update(rests_until=timezone.now())
        refresh_reports()
    assert set(Alert.objects.values_list("state", flat=True)) == {"resolved"}


def test_an_alert_goes_out_once_and_again_only_on_turning_critical(webhook, settings, mailoutbox):
    settings.ALERT_EMAILS = ["team@example.org"]
    run = record(make_pairs("<!channel> & co"))
    for severity in ("warning", "warning", None, "warning", "critical", "warning", "critical"):
        show(run, found(severity) if severity else [])
        send_notifications()
    assert [text.split(":")[0] for text in webhook.texts] == ["Warning", "Critical"]
    assert "&lt;!channel&gt; &amp; co" in webhook.texts[0]
    assert [(mail.to, "<!channel> & co" in mail.subject) for mail in mailoutbox] == [(["team@example.org"], True)] * 2


@pytest.mark.parametrize("status", [500, 301, 302, 307])
def test_a_failed_delivery_is_tried_again_and_logs_no_address(webhook, caplog, status):
    show(record(make_pairs()), found("warning"))
    webhook.status = status
    send_notifications()
    webhook.status = 200
    send_notifications(), send_notifications()
    assert len(webhook.texts) == 1
    assert f"answered {status}); it will be tried again" in caplog.text
    assert "secret-path" not in caplog.text
