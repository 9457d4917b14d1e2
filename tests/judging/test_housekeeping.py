"""Renaming, archiving and deleting judges and criteria, on the page, by command and through the API."""

import pytest
from django.core.management import CommandError

from calibration.reports.borrowing import list_lenders
from calibration.results.overview import list_standings
from judging.batches.criteria import add_criterion, rename_criterion
from judging.batches.lookups import find_criterion, find_judged_criterion
from judging.judges.versions import save_judge
from judging.models import Judge
from judging.runs.control import pause_run, resume_run
from judging.runs.engine import work_until_done
from judging.runs.starting import start_run
from tests.support.api import Api
from tests.support.batches import make_pairs
from tests.support.results import label_all, record, run_command
from tests.support.runs import start

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(params=["page", "command", "api"])
def act(request, admin, admin_client):
    """Returns the refusal's text, if there is one."""
    api = Api(admin).client

    def on_page(thing, action, name):
        if isinstance(thing, Judge):
            path, form = f"/judges/{thing.pk}/manage/", {"action": action, "name": name}
        else:
            path = f"/batches/{thing.batch_id}/{'settings' if name else 'criterion'}/?criterion={thing.pk}"
            form = {"action": "criterion", "criterion-name": name} if name else {"action": action}
        page = admin_client.post(path, form, follow=True).text
        return "" if "were saved" in page or "was deleted" in page else page

    def by_command(thing, action, name):
        command = ["judges"] if isinstance(thing, Judge) else ["criteria", thing.batch.name]
        try:
            run_command(*command, action, thing.name, *[name] * bool(name))
        except CommandError as error:
            return str(error)
        return ""

    def through_api(thing, action, name):
        judge = isinstance(thing, Judge)
        path = f"/api/judges/{thing.pk}" if judge else f"/api/batches/{thing.batch_id}/criteria?criterion={thing.name}"
        body = {"name": name} if name else {"archived": action == "archive"}
        reply = api.delete(path) if action == "delete" else api.patch(path, body, "application/json")
        return reply.json()["detail"] if reply.status_code == 400 else ""

    chosen = {"page": on_page, "command": by_command, "api": through_api}[request.param]
    return lambda thing, action, name="": chosen(type(thing).objects.get(pk=thing.pk), action, name)


def test_a_judge(act, admin_client):
    batch, used, unused = make_pairs(count=4), *(save_judge(name, provider="simulated") for name in ("used", "spare"))
    run = start(batch, used)
    save_judge("used", parameters={"seed": 1})
    assert "Pause it first" in act(used, "rename", "kept")
    pause_run(run)
    assert "already" in act(used, "rename", "spare")
    assert "never stored" in act(used, "rename", "sk-made-up-0123456789abcdef")
    assert "Archive it instead" in act(used, "delete")
    assert (act(used, "rename", "walrus"), act(used, "archive"), act(unused, "delete")) == ("", "", "")
    assert list(Judge.objects.values_list("name", "version", "archived")) == [("walrus", 2, True), ("walrus", 1, True)]
    lists = ["/judges/", f"/batches/{batch.pk}/runs/new/", "/judges/?archived=1"]
    assert ["walrus" in admin_client.get(path).text for path in lists] == [False, False, True]
    assert "walrus v2 (simulated) (archived)" in run_command("judges")
    assert act(used, "restore") == "" and "walrus" in admin_client.get(lists[1]).text
    resume_run(run)
    assert work_until_done(run).state == "finished"


def test_a_criterion(act, admin_client):
    batch = make_pairs()
    first, second, spare = batch.criteria.get(), add_criterion(batch, "tone"), add_criterion(batch, "spare")
    record(batch)
    label_all(batch)
    assert "Archive it instead" in act(first, "delete")
    assert "already has" in act(first, "rename", "tone")
    assert (act(first, "rename", "quality"), act(first, "archive"), act(spare, "delete")) == ("", "", "")
    assert "needs one current" in act(second, "archive") and "needs one current" in act(second, "delete")
    assert run_command("criteria", "pairs").splitlines() == ["quality (archived)", "tone"]
    assert find_criterion(batch) == find_judged_criterion(batch) == second
    assert [[row.scope.criterion for row in list_standings(archived=old)] for old in (False, True)] == [
        [second],
        [first],
    ]
    assert "quality" not in admin_client.get("/review/").text
    assert act(first, "restore") == "" and find_judged_criterion(batch) == first
    assert first.sample.entries.filter(labelled=True).count() == 40


def test_a_renamed_criterion_is_asked_as_before_and_lends_to_no_other_question(judge_server, admin_client):
    judge, runs = judge_server.add_judge(), []
    for name, asked in [("x", "safety"), ("y", "safety"), ("z", "tone")]:
        criterion = add_criterion(make_pairs(name), asked)
        run = work_until_done(start_run(criterion, judge, pilot=1))
        renamed = rename_criterion(criterion, "tone") if name == "x" else criterion
        resume_run(run)
        runs.append(work_until_done(run))
        if name == "x":
            assert all("safety" in each.prompt and "tone" not in each.prompt for each in judge_server.requests)
            assert '<span class="badge">safety' in admin_client.get(f"/review/{renamed.pk}/").text
            label_all(criterion.batch, criterion=renamed)
    assert [list(list_lenders(run)) for run in runs[1:]] == [[runs[0]], []]
