import pytest

from calibration.results.updates import update_outdated_runs
from judging.batches.lookups import find_run
from judging.errors import InputError
from judging.formats.layouts.verdicts_and_labels import VerdictRow
from judging.models import Batch, Run, Series
from judging.runs.engine.states import CAP_HELD, CAP_REACHED
from judging.runs.recorded import record_verdicts
from judging.streams.period_runs import advance_streams
from judging.streams.stream_settings import change_stream, read_stream
from reviews.offline.draws import draw_items
from reviews.queue.leases import serve_next
from reviews.queue.status import read_status
from tests.support.results import holds, label_drawn, report_on, run_command
from tests.support.streams import give_judge, make_rows, send, work

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("clock")]


def make_pairs(count, tag):
    rows = [{"prompt": f"Q{tag}{n}", "answer_a": "A", "answer_b": "B" if n % 10 else "A"} for n in range(count)]
    return [row | {"quality": [0, 0]} for row in rows]


def test_rows_are_judged_as_they_come_and_a_few_are_labelled_once_the_period_closes(clock, admin):
    send(make_pairs(20, "early"))
    work()
    assert not Run.objects.exists()
    give_judge(parameters={"position_bonus": 1})
    for tag in "ab":
        send(make_pairs(20, tag))
        work()
    run, criterion = Run.objects.get(), Batch.objects.get().criteria.get()
    assert (run.state, run.concluded, run.calls_made) == ("running", 60, 108)
    assert (read_status(criterion).waiting, serve_next(criterion, admin, "queue")) == (0, None)
    with pytest.raises(InputError, match="once it has closed"):
        draw_items(criterion, 5)
    change_stream(Series.objects.get(), labels=8)
    clock.advance(hours=13)
    advance_streams()
    assert Run.objects.get().state == "finished"
    assert run.outcomes.filter(value="conflict").count() > 8 == read_status(criterion).waiting
    label_drawn(Batch.objects.get(), 8, lambda item: "tie")
    assert read_status(criterion).done


def test_a_cap_leaves_a_random_sample_of_the_whole_day(clock):
    give_judge(input_price=1000, concurrency=2)
    change_stream(Series.objects.get(), spending_cap=40)
    send(make_rows(150, rate=1, tag="morning"))
    work()
    send(make_rows(150, rate=0, tag="evening"))
    work()
    run, batch = Run.objects.get(), Batch.objects.get()
    assert (run.pause_reason, run.outcomes.filter(value="fail").count()) == (CAP_HELD, 0)
    assert report_on(batch)["judge_rate"] is None
    assert "no random sample" in report_on(batch)["headline"]
    clock.advance(hours=13)
    work()
    run.refresh_from_db()
    report = report_on(batch)
    assert run.pause_reason == CAP_REACHED and 39 < run.spent < 41
    assert 60 < report["judged"] < run.concluded < 150
    assert holds(report["judge_rate"], 0.5)
    assert read_status(run.criterion).waiting == 20
    label_drawn(batch, 20)
    assert holds(report_on(batch)["corrected_rate"], 0.5)
    assert len(run_command("export", batch.name).splitlines()) == 300


@pytest.mark.slow
def test_a_higher_cap_resumes_the_open_period_and_none_stays_none(clock):
    give_judge(input_price=1000)
    series = change_stream(Series.objects.get(), spending_cap=4)
    send(make_rows(30))
    work()
    assert Run.objects.get().concluded < 30
    change_stream(series, spending_cap=100)
    work()
    assert Run.objects.get().concluded == 30
    change_stream(series, spending_cap=None)
    send(make_rows(1, days_ago=1))
    assert list(Run.objects.values_list("spending_cap", flat=True)) == [None, None]


def test_a_judge_that_the_cap_cannot_limit_is_not_started():
    change_stream(Series.objects.create(name="live", every="day"), spending_cap=5)
    give_judge()
    assert "has no prices" in " ".join(send(make_rows(2)).notes)
    assert "has no prices" in read_stream(Series.objects.get()).obstacle
    assert (Run.objects.count(), Batch.objects.get().item_count) == (0, 2)


@pytest.mark.slow
def test_an_idle_sweep_costs_the_same_however_many_periods_there_are(clock, django_assert_max_num_queries):
    give_judge()
    send([row for days in range(1, 5) for row in make_rows(2, days_ago=days)])
    clock.advance(hours=1)
    work()
    for _sweep in range(2):
        update_outdated_runs()
        clock.advance(days=1)
    with django_assert_max_num_queries(7):
        advance_streams()
        update_outdated_runs()


@pytest.mark.slow
def test_scored_criteria_share_the_cap_and_each_asks_for_its_few_labels(clock):
    give_judge(input_price=1)
    change_stream(Series.objects.get(), spending_cap=8, labels=10)
    for tag in "ab":
        send(make_rows(15, tag=tag), criterion="tone", scale="1-5", rubric="summaries")
        work()
    clock.advance(hours=13)
    work()
    runs = list(Run.objects.all())
    assert len(runs) > 2 and sum(run.spending_cap for run in runs) == pytest.approx(8)
    assert {(run.state, run.concluded, read_status(run.criterion).waiting) for run in runs} == {("finished", 30, 10)}


@pytest.mark.parametrize("closed", [False, True])
def test_a_criterion_that_is_added_later_keeps_the_period_within_its_cap(clock, closed):
    give_judge(input_price=1000, output_price=1000)
    change_stream(Series.objects.get(), spending_cap=8)
    send(make_rows(40))
    clock.advance(hours=13 * closed)
    work()
    run_command("addcriterion", "live-2026-03-18", "tone", "--question", "Is it polite?")
    work()
    clock.advance(hours=13)
    work()
    spent = list(Run.objects.values_list("spent", flat=True))
    assert len(spent) == 2 and sum(spent) == pytest.approx(8, abs=0.8)  # Each may end a call past its cap.


@pytest.mark.parametrize("imported", [False, True])
def test_a_run_that_the_period_outgrows_gives_no_figure_and_the_streams_judge_takes_over(clock, imported):
    send(make_rows(20, 1))
    period = Batch.objects.get()
    if imported:
        verdicts = [VerdictRow("row", item.external_id, "", "pass") for item in period.items.all()]
        record_verdicts(period.criteria.get(), "recorded", verdicts)
    else:
        run_command("addjudge", "other", "--simulated")
        run_command("judge", period.name, "--judge", "other", "--sample", 10)
    send(make_rows(20, 0, tag="later"))
    clock.advance(hours=13)
    work()
    assert "no random sample" in report_on(Batch.objects.get())["headline"]
    give_judge()
    work()
    assert "passes 50%" in report_on(Batch.objects.get())["headline"]


def test_a_small_trial_does_not_displace_a_run_that_the_cap_has_ended(clock):
    judge = give_judge(input_price=1000, output_price=1000)
    change_stream(Series.objects.get(), spending_cap=6)
    send(make_rows(40, days_ago=1))
    clock.advance(hours=1)
    work()
    run_command("addjudge", "other", "--simulated")
    run_command("judge", "live-2026-03-17", "--judge", "other", "--sample", 3)
    assert find_run(Batch.objects.get().criteria.get()).judge == judge
