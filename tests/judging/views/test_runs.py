from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape

from judging.batches.deletion import delete_batch
from judging.judges.versions import save_judge
from judging.models import Run
from judging.runs.engine import work_until_done
from tests.support.batches import make_choices, make_pairs, make_rankings, make_singles
from tests.support.runs import judge_batch, start

pytestmark = pytest.mark.django_db(transaction=True)


def simulated(name="sim", **fields):
    return save_judge(name, provider="simulated", **fields)


def url(name, thing):
    return reverse(name, args=[thing.pk])


def text(response):
    return " ".join(response.content.decode().split())


@pytest.mark.parametrize(
    ("make", "strategies", "fields"),
    [
        (
            make_pairs,
            "swap single rounds panel anchor pad format",
            "rounds panel recuse second_judge conflicts_as_ties",
        ),
        (make_singles, "single rounds panel pad format", "rounds panel recuse second_judge"),
        (make_rankings, "rotate single", "second_judge"),
        (make_choices, "rotate derange single", ""),
    ],
)
def test_the_form_offers_only_what_fits_the_kind(admin_client, make, strategies, fields):
    simulated(), simulated("other")
    response = admin_client.get(url("run-new", make()))
    form = response.context["form"]
    assert [value for value, _ in form.fields["strategy"].choices] == strategies.split()
    optional = ["rounds", "panel", "recuse", "second_judge", "conflicts_as_ties"]
    assert [name for name in optional if f'name="{name}"' in text(response)] == fields.split()
    assert "sim (simulated)" in text(response)


def test_empty_pages_say_what_to_do(admin_client):
    batch = make_pairs()
    assert "Start a run." in text(admin_client.get(url("runs", batch)))
    assert reverse("judge-new") in text(admin_client.get(url("run-new", batch)))


def test_a_link_prefills_the_form_even_with_an_older_version(admin_client):
    batch, old = make_pairs(count=10), simulated()
    start(batch, old)
    simulated(parameters={"noise": 2}), simulated("another")
    page = text(admin_client.get(url("run-new", batch), {"judge": old.pk, "strategy": "rounds"}))
    assert f'<option value="{old.pk}" selected>' in page and "40 to 70" in page


def test_the_forecast_warns_and_explains(admin_client):
    batch, judge = make_pairs(models=("gpt-3.5", "llama")), simulated(model="gpt-4")
    assert "same family as gpt-3.5" in text(admin_client.get(url("run-forecast", batch), {"judge": judge.pk}))
    assert "no column “&lt;b&gt;”" in text(admin_client.get(url("run-forecast", batch), {"where": "<b>=1"}))


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"judge": "9" * 30}, "judge"),
        ({"judge": "\0"}, "judge"),
        ({"panel": ["9" * 30, "²"], "strategy": "panel"}, "panel"),
        ({"strategy": "derange"}, "strategy"),
        ({"strategy": "rounds", "rounds": "9" * 30}, "__all__"),
        ({"spending_cap": "nan"}, "spending_cap"),
        ({"sample": "0"}, "sample"),
        ({"where": "a\0=1"}, "where"),
    ],
)
def test_bad_settings_are_shown_and_start_nothing(admin_client, given, field):
    simulated(), simulated("other")
    response = admin_client.post(url("run-new", make_pairs()), given)
    [(faulty, [message])] = response.context["form"].errors.items()
    assert faulty == field and escape(message) in text(response)
    assert not Run.objects.exists()


def test_a_double_click_starts_one_run_without_the_hidden_fields(admin_client):
    batch, judge, other = make_pairs(), simulated(), simulated("other")
    given = {"judge": judge.pk, "strategy": "single", "rounds": 3, "panel": other.pk, "conflicts_as_ties": "on"}
    places = {admin_client.post(url("run-new", batch), given).url for _ in range(2)}
    run = Run.objects.get()
    assert places == {url("run", run)}
    assert (run.strategy, run.panel.count(), run.conflicts_as_ties, run.pilot) == ("single", 0, False, None)


def test_a_pilot_pauses_shows_the_rest_and_resumes_under_a_new_cap(admin_client):
    admin_client.post(url("run-new", make_pairs(count=60)), {"judge": simulated(input_price=1).pk, "pilot": 1})
    run = work_until_done(Run.objects.get())
    page = text(admin_client.get(url("run", run)))
    assert "The pilot is done" in page and "<dt>Calls</dt><dd>20</dd>" in page and "A simulated judge" in page
    assert "higher cap" in text(admin_client.post(url("run-resume", run), {"spending_cap": "1e-9"}, follow=True))
    assert "above zero" in text(admin_client.post(url("run-resume", run), {"spending_cap": "x"}, follow=True))
    admin_client.post(url("run-resume", run), {"spending_cap": "5"})
    run = work_until_done(run)
    assert (run.state, run.concluded, run.spending_cap) == ("finished", 60, 5)
    assert f"{url('batch', run.criterion.batch)}?criterion={run.criterion_id}&amp;run={run.pk}" in text(
        admin_client.get(url("run", run))
    )


def test_progress_reloads_the_page_when_the_state_changes(admin_client):
    run = start(make_pairs(), simulated())
    assert "of 40 items judged" in text(admin_client.get(url("run-progress", run), {"state": "running"}))
    for action, state in [("pause", "paused"), ("cancel", "cancelled")]:
        admin_client.post(url(f"run-{action}", run))
        assert Run.objects.get().state == state
        assert admin_client.get(url("run-progress", run), {"state": "running"}).headers["HX-Refresh"] == "true"
    assert "was cancelled" in text(admin_client.post(url("run-resume", run), follow=True))


def test_a_run_that_nobody_works_on_says_so(admin_client):
    run = start(make_pairs(), simulated())
    Run.objects.update(created_at=timezone.now() - timedelta(minutes=5, seconds=10))
    page = text(admin_client.get(url("run", run)))
    assert "no worker has been heard from" in page and "<dd>5 min" in page


def test_the_commonest_errors_are_listed_and_can_be_retried(admin_client):
    run = judge_batch(make_pairs(count=7), simulated(parameters={"failure_rate": 1}))
    [(error, items)] = admin_client.get(url("run", run)).context["errors"]
    assert (error, items) == ("The reply states no verdict.", 7)
    admin_client.post(url("run-retry", run))
    assert Run.objects.values_list("state", "concluded").get() == ("running", 0)


def test_verdicts_are_imported_or_their_faults_shown(admin_client):
    address = url("run-import", make_singles(count=2))

    def send(rows):
        return admin_client.post(address, {"name": "gpt", "file": SimpleUploadedFile("v.csv", rows)}, follow=True)

    assert "no item with the id “9”" in text(send(b"id,verdict\n9,pass\n"))
    page = text(send(b"id,verdict\n1,pass\n2,error\n"))
    assert "The file records an error" in page and "Retry the failed" not in page
    assert Run.objects.get().concluded == 2


def test_the_list_costs_no_query_per_run(admin_client, django_assert_max_num_queries):
    batch = make_pairs()
    for number in range(20):
        start(batch, simulated(f"sim-{number}"), panel=[simulated("member")])
    with django_assert_max_num_queries(14):
        assert text(admin_client.get(url("runs", batch))).count(">member</a>") == 20


def test_a_viewer_looks_and_a_reviewer_does_not(client, viewer, reviewer):
    batch = make_pairs()
    run = start(batch, simulated())
    client.force_login(viewer)
    assert url("run-pause", run) not in text(client.get(url("run", run)))
    assert client.post(url("run-pause", run)).status_code == client.get(url("run-new", batch)).status_code == 403
    client.force_login(reviewer)
    assert {
        client.get(place).status_code for place in (url("run", run), url("run-progress", run), url("runs", batch))
    } == {403}


def test_a_deleted_batchs_run_is_gone(admin_client):
    run = start(batch := make_pairs(), simulated())
    delete_batch(batch)
    assert admin_client.get(url("run", run)).status_code == admin_client.post(url("run-retry", run)).status_code == 404
