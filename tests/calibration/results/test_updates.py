"""Loans, alerts and the allocation follow from a signal or a worker, and never from reading.

These tests commit nothing, so no signal is sent: the site is as a killed process would leave it.
"""

from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from calibration.exports.files import FORMATS
from calibration.models import Alert, Loan, Snapshot
from calibration.results.updates import update_criterion, update_outdated_runs
from evalsite.accounts.invitations import sign_in_link
from evalsite.accounts.models import Change
from evalsite.accounts.tokens import create_token
from judging.judges.versions import save_judge
from judging.models import Batch, Judge, Run
from judging.rubrics.library import find_rubric, save_rubric
from judging.runs.control import cancel_run, pause_run
from judging.series.membership import join_series
from judging.uploads.staging import receive_upload
from reviews.models import Comparison, Entry, Label, Lease, Stratum
from reviews.queue.leases import serve_next
from reviews.queue.second_opinions import ask_second_opinion, serve_item
from reviews.sampling.samples import catch_up
from reviews.versions.blind_queue import serve_answer
from reviews.versions.prompt_draws import draw_offline, release_prompts
from reviews.versions.rivals import Rivals
from reviews.versions.sides import Sides, choose_sides
from tests.support.api import jsonl_file
from tests.support.batches import make_pairs
from tests.support.queues import expire_leases, vote
from tests.support.results import label_drawn, record, report_on
from tests.support.routes import list_routes

pytestmark = pytest.mark.django_db


@pytest.fixture
def runs(admin):
    """A labelled run, and one of the same judge that could borrow from it. The judge favours the first answer."""
    lender, borrower = (record(make_pairs(name, 100)) for name in ("old", "new"))
    Judge.objects.update(provider="simulated")  # Recorded verdicts borrow only on request.
    label_drawn(lender.criterion.batch, 60)
    vote(serve_next(lender.criterion, admin), "a")
    expire_leases()
    catch_up(borrower.criterion)
    return lender, borrower


def read_state():
    rows = {
        "loans": Loan.objects.values(),
        "alerts": Alert.objects.values(),
        "spreads": Stratum.objects.values("pk", "spread"),
        "drawn": Entry.objects.filter(drawn=True).values(),
        "leases": Lease.objects.filter(expires_at__gt=timezone.now()).values(),
        "labels": Label.objects.values(),
        "comparisons": Comparison.objects.values(),
        "changes": Change.objects.values(),
    }
    return {name: list(found.order_by("pk")) for name, found in rows.items()}


def list_addresses(run, ids):
    batch = run.criterion.batch
    ids = ids | {"batch_id": batch.pk, "criterion_id": run.criterion_id, "run_id": run.pk, "judge_id": run.judge_id}
    ids["item_id"] = batch.items.first().pk
    queries = {"api:gate": ["min_rate=0.5"], "api:export": [f"content={content}" for content in FORMATS]}
    queries["review-material"] = [f"lease={ids['lease']}"]
    queries["review-changes-material"] = [f"lease={ids['changed_lease']}"]
    other = Batch.objects.exclude(pk=batch.pk).get().pk
    queries["versions"] = [f"baseline={other}"]
    queries["versions-download"] = [f"baseline={other}"]
    queries |= {
        f"api:{name}": [f"baseline_id={other}&max_drop=0.1"] for name in ("compare", "gate_drop", "list_prompt_draws")
    }
    queries |= {f"api:{name}": ["baseline_judge=rival"] for name in ("read_proof", "list_proof_draws")}
    queries["proof"] = queries["proof-download"] = [f"baseline={run.criterion.runs.get(judge__name='rival').pk}"]
    queries["second-opinions-material"] = [f"lease={ids['second_lease']}"]
    for name, arguments in list_routes():
        ids["queue_id"] = ids["comparison_id"] if name.startswith("review-changes") else ids["doubted_id"]
        # The arguments that have no value here are those of routes that take only a POST.
        address = reverse(name, kwargs={argument: ids.get(argument, 0) for argument in arguments})
        yield from ((name, f"{address}?{query}") for query in queries.get(name, [""]))


@pytest.mark.slow
def test_no_get_changes_anything_and_the_worker_does(runs, admin, admin_client):
    lender, borrower = runs
    token = {"Authorization": f"Bearer {create_token(admin, 'test')}"}
    for run in runs:
        join_series(run.criterion.batch, "releases")
    ids = {
        "series_id": lender.criterion.batch.series_id,
        "upload_id": receive_upload([jsonl_file("more.jsonl", [{"prompt": "Q", "answer": "A"}])]).pk,
        "secret": sign_in_link(admin, "").split("/")[-2],
        "label_id": admin.labels.get().pk,
        "entry_id": admin.labels.get().entry_id,
        "lease": admin.leases.first().pk,
        "number": 1,
        "rubric_id": save_rubric(replace(find_rubric("摘要"), name="ours")).id,
    }
    for new, old in (runs, runs[::-1]):
        comparison, _number = draw_offline(choose_sides(new.criterion, old.criterion.batch), 2)
    release_prompts(Sides.of(comparison))
    ids |= {"comparison_id": comparison.pk, "changed_lease": serve_answer(comparison, admin).pk}
    for run in runs:
        rival = record(run.criterion.batch, lambda item: "tie" * (int(item.external_id) < 8), "rival")
        draw_offline(Rivals(run, rival), 1)
    Judge.objects.filter(pk=lender.judge_id).update(based_on=save_judge("base", provider="simulated"))
    ask_second_opinion(lender.criterion, Label.objects.filter(user=None).first().entry_id, "")
    ids |= {"doubted_id": lender.criterion_id, "second_lease": serve_item(lender.criterion, admin).pk}
    ids["suggestion_id"] = lender.suggestions.create(
        name="next", calls=9, cases=[[0, 0, "a", "b", 1]], trial_calls=2
    ).pk
    expire_leases()
    before, statuses = read_state(), {}
    assert (before["loans"], before["alerts"], before["leases"]) == ([], [], [])
    for name, address in [*list_addresses(borrower, ids), *list_addresses(lender, ids)]:
        response = admin_client.get(address, headers=token if name.startswith("api:") else {})
        response.getvalue()
        statuses[name] = response.status_code
        assert read_state() == before, address
    missed = {name: status for name, status in statuses.items() if status not in (200, 405) and "oidc" not in name}
    assert missed == {"health": 503, "set_language": 302, "judge-probe": 302}  # No worker runs here.

    update_outdated_runs()
    after = read_state()
    assert {name for name in before if before[name] != after[name]} == {"loans", "alerts", "spreads"}
    assert Loan.objects.values_list("run", "batch_name").get() == (borrower.pk, "old")
    for run in runs:
        found = {(alert["kind"], alert["severity"]) for alert in report_on(run.criterion.batch)["alerts"]}
        assert set(run.alerts.values_list("kind", "severity")) == found >= {("position_bias", "critical")}


@pytest.mark.parametrize("count", [1, 6])
def test_an_idle_site_costs_the_worker_three_reads(count):
    for number in range(count):
        batch = make_pairs(f"pairs {number}")
        record(batch)
        label_drawn(batch, 30)
    for _round in range(2):  # The first finds that the runs are calibrated, which makes them due once more.
        update_outdated_runs()
        Snapshot.objects.update(rests_until=timezone.now())
    assert Snapshot.objects.exclude(alerts_stamp="").count() == count
    with CaptureQueriesContext(connection) as queries:
        update_outdated_runs()
    assert [query["sql"].split()[0] for query in queries] == ["SELECT"] * 3


def test_a_lender_that_is_too_large_to_report_on_at_once_still_lends(runs, monkeypatch):
    lender, borrower = runs
    monkeypatch.setattr("calibration.reports.cache.INLINE_ITEMS", 10)
    update_criterion(borrower.criterion_id)
    assert Loan.objects.get(run=borrower).q1 == report_on(lender.criterion.batch)["q1"]["value"]


@pytest.mark.parametrize("stop", [pause_run, cancel_run])
def test_stopping_a_run_stores_its_loan_and_alerts(runs, stop, django_capture_on_commit_callbacks):
    borrower = runs[1]
    Run.objects.filter(pk=borrower.pk).update(state="running")
    with django_capture_on_commit_callbacks(execute=True):
        stop(borrower)
    assert Loan.objects.get().run == borrower
    assert borrower.alerts.filter(kind="position_bias").exists()


@pytest.mark.parametrize(("items_left", "reports"), [(10, 0), (1000, 1)])
def test_a_run_that_is_about_to_end_gets_no_report_until_it_does(items_left, reports):
    run = record(make_pairs())
    speed = {"recent_items": 60, "recent_seconds": 60, "progressed_at": timezone.now()}
    Run.objects.update(state="running", total=run.concluded + items_left, **speed)
    update_outdated_runs()
    assert Snapshot.objects.count() == reports
