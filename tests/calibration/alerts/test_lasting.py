import pytest

from calibration.alerts.lifecycle import acknowledge_alert
from calibration.alerts.notifications import send_notifications
from calibration.models import Alert
from calibration.results.updates import update_outdated_runs
from judging.formats.layouts.verdicts_and_labels import VerdictRow
from judging.models import Batch
from judging.runs.recorded import record_verdicts
from judging.streams.periods import close_if_over
from tests.support.results import alerts_of, truth
from tests.support.streams import make_rows, send

pytestmark = pytest.mark.django_db(transaction=True)


def add_day(days_ago, rate=0.5, failures=0, rows=40):
    batch = Batch.objects.get(name=send(make_rows(rows, rate, days_ago)).batches[0])
    close_if_over(batch)
    items = batch.items.select_related("text").order_by("pk")
    verdicts = [
        VerdictRow("row", item.external_id, "", "error" if n % 2 and n < 2 * failures else truth(item))
        for n, item in enumerate(items)
    ]
    record_verdicts(batch.criteria.get(), "judge", verdicts)
    send_notifications()
    return batch


def standing():
    return list(Alert.objects.order_by("pk").values_list("run__criterion__batch__starts_on__day", "severity", "state"))


@pytest.mark.slow
def test_a_lasting_problem_has_one_alert_until_it_has_gone_and_come_back(clock, webhook, admin_user):
    first = add_day(9, 1, failures=15)
    acknowledge_alert(Alert.objects.get(), admin_user)
    for days_ago, failures in [(8, 4), (7, 0), (6, 15), (10, 15), (5, 0), (4, 0)]:
        add_day(days_ago, 1, failures)
    assert (standing(), len(webhook.texts)) == ([(12, "critical", "acknowledged")], 1)
    add_day(3, 1)
    update_outdated_runs()
    assert standing() == [(12, "critical", "resolved")] and "failed_calls" in alerts_of(first)
    add_day(2, 1, failures=15)
    assert (standing(), len(webhook.texts)) == ([(16, "critical", "open")], 2)


@pytest.mark.slow
def test_a_lasting_fall_alerts_once_and_again_when_it_deepens(clock, webhook):
    rates = [0.95] * 16 + [0.65, 0.65, 0.2, 0.2]
    days = [add_day(len(rates) - n, rate, rows=100) for n, rate in enumerate(rates)]
    update_outdated_runs()
    assert [day for day, *_rest in standing()] == [14, 16] and len(webhook.texts) == 2
    assert "rate_drop" in alerts_of(days[17])
