import pytest

from benchmarks.estimators.streams import STEADY, count_catches, count_false_alarms, count_version_alerts
from calibration.alerts.findings import read_finding
from calibration.alerts.notifications import send_notifications
from calibration.models import Alert, Loan
from calibration.results.defences import find_items_url
from calibration.results.updates import update_outdated_runs
from calibration.stats.rate_drops import Level, find_period_fall
from judging.formats.layouts.verdicts_and_labels import VerdictRow
from judging.formats.readers.json_items import receive_items
from judging.models import Batch
from judging.runs.recorded import record_verdicts
from judging.uploads.importing import ImportOptions, import_batch
from tests.support.results import alerts_of, holds, label_drawn, report_on, run_command, truth
from tests.support.streams import give_judge, make_rows, send, work

commits = pytest.mark.django_db(transaction=True)


def add_version(name, rows, say=truth, **options):
    with receive_items(rows) as source:
        batch = import_batch(name, [source], ImportOptions(series="bot", **options))
    verdicts = [VerdictRow("row", item.external_id, "", say(item)) for item in batch.items.select_related("text")]
    record_verdicts(batch.criteria.get(), "judge", verdicts)
    return batch


@pytest.mark.parametrize(("rows", "before"), [(300, 1), (200, 2), (200, 28)])
def test_a_fall_from_58_to_44_percent_is_found_after_few_periods(rows, before):
    fall = find_period_fall(Level(0.44, rows), [Level(0.58, rows)] * before, [day % 7 for day in range(before + 1)])
    assert fall.before == pytest.approx(0.58)


def test_a_weekday_that_is_always_low_is_no_fall_but_another_day_as_low_is():
    earlier, days = [Level(0.44 if day % 7 == 0 else 0.58, 2000) for day in range(28)], [day % 7 for day in range(28)]
    assert find_period_fall(Level(0.44, 2000), earlier, [0, *days]) is None
    assert find_period_fall(Level(0.44, 2000), earlier, [3, *days]).before == pytest.approx(0.58, abs=0.01)


@pytest.mark.slow
def test_steady_streams_rarely_alert_and_falls_mostly_do():
    shares = [count_false_alarms(traffic, 400, 8) for traffic in STEADY.values()]
    assert sum(shares) / len(shares) < 0.01
    assert count_catches(STEADY["no effects"], 500, 3, 300) > 0.9
    assert count_version_alerts(0.58, 300, 5, 5000) < 0.012


@commits
@pytest.mark.slow
def test_commands_alone_give_the_alert_and_labels_confirm_it(clock, save, webhook, admin_client):
    rows = [row for days, rate in [(3, 0.58), (2, 0.58), (1, 0.44)] for row in make_rows(300, rate, days)]
    run_command("upload", save("log.jsonl", rows).path, "--series", "live", "--every", "day")
    run_command("addjudge", "sim", "--simulated")
    *earlier, last = Batch.objects.order_by("starts_on")
    for batch in (last, *earlier):
        run_command("judge", batch.name, "--judge", "sim")
    alert = Alert.objects.get()
    assert (alert.kind, alert.severity, alert.run.criterion.batch) == ("rate_drop", "warning", last)
    assert "from 58% to 44% (38 to 50). People's labels cannot tell yet" in read_finding(alert).message
    listed = admin_client.get(find_items_url(alert.run, read_finding(alert))).context["rows"]
    assert {outcome for _item, _prompt, outcome, _gold in listed} == {"fail"}
    send_notifications()
    for batch in (last, *earlier):
        label_drawn(batch, 150)
    send_notifications()
    assert [text.split(" in ")[0] for text in webhook.texts] == ["Warning: Rate drop", "Critical: Rate drop"]
    assert "People's labels confirm a fall" in webhook.texts[1]


@commits
@pytest.mark.slow
def test_an_open_period_does_not_alert_until_its_day_is_over(clock):
    give_judge()
    send(make_rows(60, 0.9, 2) + make_rows(60, 0.9, 1) + make_rows(60, 0.3))
    work()
    update_outdated_runs()
    assert not Alert.objects.exists()
    clock.advance(hours=13)
    work()
    assert Alert.objects.get().run.criterion.batch.name == "live-2026-03-18"


@commits
@pytest.mark.slow
def test_a_period_borrows_from_the_recent_ones_and_its_own_labels_check_that(clock):
    give_judge()
    send([row for days in range(1, 5) for row in make_rows(100, 0.6, days)])
    clock.advance(hours=1)
    work()
    *earlier, last = Batch.objects.order_by("starts_on")
    label_drawn(earlier[0], 20)
    assert not Loan.objects.exists()
    for batch in earlier[1:]:
        label_drawn(batch, 20)
    report = report_on(last)
    assert report["borrowed"]["batch"] == "live-2026-03-14 … live-2026-03-16"
    assert report["borrowed"]["state"] == "unchecked" and holds(report["borrowed"]["rate"], 0.6)
    label_drawn(last, 20, lambda item: "fail")
    assert report_on(last)["borrowed"]["state"] == "withdrawn"
    assert "by people's standard" in report_on(last)["headline"] and "drift" in alerts_of(last)


@commits
@pytest.mark.slow
def test_a_version_that_only_the_judge_sees_fall_is_denied_and_an_outage_is_no_fall():
    first = add_version("v1", make_rows(60, 0.9))
    outage = add_version("v2", make_rows(60, 0.9, 1), lambda item: truth(item) if item.pk % 2 else "error")
    harsh = add_version("v3", make_rows(60, 0.9, 2), lambda item: truth(item) if item.pk % 2 else "fail")
    assert "rate_drop" not in alerts_of(outage)
    for batch in (first, outage, harsh):
        label_drawn(batch, 60)
    alert = Alert.objects.get(kind="rate_drop")
    assert (alert.run.criterion.batch, alert.topic, alert.evidence["baseline"]) == (harsh, "denied", "v2")


@commits
def test_a_mean_score_falls_in_its_own_units(admin_client):
    add_version("v1", make_rows(40), lambda item: "45"[item.pk % 2], scale="1-5")
    add_version("v2", make_rows(40, days_ago=1), lambda item: "34"[item.pk % 2])
    alert = Alert.objects.get(kind="rate_drop")
    assert "from 4.50 to 3.50" in read_finding(alert).message
    listed = admin_client.get(find_items_url(alert.run, read_finding(alert))).context["rows"]
    assert [item.outcome for item, *_rest in listed] == ["3"] * 20


@commits
def test_a_pairs_rate_falls_for_its_subject_on_either_side(clock, admin_client):
    def make_pairs(rate, days):
        sides = [{"model_a": "new", "model_b": "old"}, {"model_a": "old", "model_b": "new"}]
        return [
            {"time": row["time"], "prompt": row["prompt"], "answer_a": "A", "answer_b": "B", **sides[n % 2]}
            | {"quality": [row["quality"][0], 0][:: -1 if n % 2 else 1]}
            for n, row in enumerate(make_rows(40, rate, days))
        ]

    give_judge()
    send(make_pairs(0.9, 2) + make_pairs(0.25, 1))
    clock.advance(hours=1)
    work()
    alert = Alert.objects.get(kind="rate_drop")
    assert "from 90% to 25%" in read_finding(alert).message
    assert len(admin_client.get(find_items_url(alert.run, read_finding(alert))).context["rows"]) == 30


def test_an_archived_version_does_not_excuse_the_next_one(db):
    add_version("v1", make_rows(40, 0.9))
    add_version("v2", make_rows(120, 0.5, 1))
    run_command("archive", "v2")
    assert "rate_drop" in alerts_of(add_version("v3", make_rows(40, 0.5, 2)))
