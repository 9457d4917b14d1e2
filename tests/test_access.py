"""Every route, asked by a stranger and by each role."""

import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.test import Client
from django.urls import reverse

from calibration.exports.files import FORMATS
from evalsite.accounts.invitations import sign_in_link
from evalsite.accounts.models import Link
from evalsite.accounts.tokens import create_token
from evalsite.api.root import api
from judging.batches.definitions import Definition
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.rubrics.contents import make_contents
from judging.rubrics.library import save_rubric
from judging.series.editing import create_series
from judging.series.membership import join_series
from judging.uploads.staging import receive_upload
from reviews.offline.draws import make_draw
from reviews.queue.assignments import BOTH, assign_reviewers
from reviews.queue.leases import save_label, serve_next
from reviews.versions.changed_prompts import open_comparison
from reviews.versions.sides import choose_sides
from tests.support.api import jsonl_file
from tests.support.judge_server import error
from tests.support.routes import list_routes
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db(transaction=True)

# Who gets in, and the routes' names. A route that is not here fails the first test.
TABLE = {
    "stranger viewer reviewer admin": """
        health login logout set_language link link-oidc oidc-start oidc-return
    """,
    "viewer reviewer admin": """
        dashboard account password oidc-connect token-new token-revoke
        api-reference api:read_openapi api:read_account
    """,
    "reviewer admin": """
        queues review review-label review-undo adjudicate own-labels revise-label review-material gold-labels overrule
        reading reading-label reading-undo
        review-changes review-changes-label review-changes-undo review-changes-material
        second-opinions second-opinions-label second-opinions-undo second-opinions-material
    """,
    "viewer admin": """
        alerts batch biases comparison leaderboard items item reviewers exports download labelling
        criteria api:reports judges judge judge-history runs run run-progress
        series series-list api:list_series api:read_series
        versions api:compare api:gate_drop
        workbench workbench-progress proof judge-diff api:read_workbench api:read_proof api:diff_judge
        suggestion suggestion-progress api:read_suggestion
        rubrics rubric rubric-download api:list_rubrics api:show_rubric api:export_rubric
        api:list_batches api:read_batch api:list_judges api:list_runs api:read_run api:read_queue
        api:report api:gate api:export api:preference_quality api:list_alerts api:read_goal api:read_overview
    """,
    "admin": """
        people invite link-revoke person-role person-reset person-deactivate person-reactivate changes
        upload upload-preview upload-discard batch-settings batch-delete
        series-settings series-archive series-dissolve stream-new api:save_series api:change_series api:dissolve_series
        stream-edit api:send_rows
        rubric-new rubric-upload rubric-edit rubric-delete rubric-apply rubric-forecast api:save_rubric
        api:import_rubric api:change_rubric api:delete_rubric api:apply_rubric api:forecast_rubric api:save_criteria
        judge-new judge-edit judge-test run-new run-forecast run-import run-pause run-resume run-cancel run-retry
        judge-probe
        run-cap judge-manage criterion-manage api:set_cap api:remove_cap api:change_judge api:delete_judge
        api:change_criterion api:delete_criterion
        review-item labelling-settings labelling-draw labelling-release labelling-import labelling-assign
        labelling-download api:list_draws run-series api:start_series_runs
        suggestion-start suggestion-stop suggestion-resume api:start_suggestion api:stop_suggestion
        versions-goal versions-draw versions-download versions-release
        api:set_drop_goal api:remove_drop_goal api:draw_prompts api:list_prompt_draws api:release_prompts
        workbench-try workbench-doubt workbench-prove proof-goal proof-adopt proof-draw proof-download proof-release
        judge-revert
        api:start_trial api:ask_second_opinion api:open_proof_queue api:close_proof_queue api:draw_for_proof
        api:list_proof_draws api:release_proof_items api:adopt_better_judge api:revert_judge
        alert-acknowledge plan-labels goal batch-archive api:archive api:set_goal api:remove_goal borrow watch
        api:upload api:read_upload api:delete_batch api:add_criterion api:save_judge api:test_judge
        api:start_run api:forecast api:record_verdicts api:pause_run api:resume_run api:cancel_run api:retry_run
        api:create_batch api:draw api:release api:import_labels api:borrow api:acknowledge_alert api:pick_best
    """,
}
ADMITTED = {name: set(people.split()) for people, names in TABLE.items() for name in names.split()}
PEOPLE = ["stranger", "viewer", "reviewer", "admin"]

KEY = "plain-words-that-open-the-server"
MODELS = ["zebra-model", "yak-model", "xerus-model"]
UNSEEN = [*MODELS, "walrus-judge", "walrus-reason", "walrus-id", "walrus-extra"]


@pytest.fixture
def world(admin, viewer, reviewer, judge_server, monkeypatch):
    """A judged batch in mid-review. Its judge always takes the first answer, and repeats its key wherever it can."""

    def respond(asked):
        said = f"walrus-reason {asked.headers['authorization']}"
        if "Question 0?" in asked.prompt:
            return error(400, said, "content_filter")
        return f'{{"reasoning": "{said}", "verdict": "{"tie" if "5?" in asked.prompt else "A"}"}}'

    monkeypatch.setenv("WALRUS_API_KEY", KEY)
    judge_server.respond = respond
    rows = [
        ItemRow(
            f"walrus-id-{n}", f"Question {n}?", ["Yes", "No"], (MODELS * 2)[n % 3 :][:2], extra={"x": "walrus-extra"}
        )
        for n in range(40)
    ]
    batch = create_batch("release", "pair", rows)
    join_series(batch, "releases")
    run = judge_batch(batch, judge_server.add_judge("walrus-judge", key_variable="WALRUS_API_KEY"))
    older = create_batch("older", "pair", [replace(row, answers=["Maybe", "No"]) for row in rows])
    assign_reviewers(older, {reviewer.pk: BOTH})
    assign_reviewers(batch, {reviewer.pk: BOTH})
    for user in (admin, reviewer):
        save_label(run.criterion, user, serve_next(run.criterion, user, "queue").pk, "left", "")
    users = {"admin": admin, "viewer": viewer, "reviewer": reviewer}
    ids = {
        "batch_id": batch.pk,
        "series_id": batch.series_id,
        "criterion_id": run.criterion_id,
        "item_id": run.outcomes.get(value="failed").item_id,
        "judge_id": run.judge_id,
        "run_id": run.pk,
        "alert_id": run.alerts.first().pk,
        "upload_id": receive_upload([jsonl_file("more.jsonl", [{"prompt": "Q", "answer": "A"}])]).pk,
        "secret": sign_in_link(viewer, "").split("/")[-2],
        "link_id": Link.objects.get().pk,
        "user_id": viewer.pk,
        "rubric_id": save_rubric(make_contents("house", "", [Definition("tone")])).id,
        "entry_id": reviewer.labels.get().entry_id,
        "queue_id": open_comparison(choose_sides(run.criterion, older)).pk,
        "suggestion_id": run.suggestions.create(name="next", calls=9, cases=[[0, 0, "a", "b", 1]], trial_calls=2).pk,
        "number": make_draw(run.criterion, 1).number,
    }
    tokens = {who: create_token(user, "test") for who, user in users.items()}
    return SimpleNamespace(users=users, ids=ids, tokens=tokens, run=run, stream=create_series("live", "day"))


def open_client(world, who, name=""):
    if who != "stranger" and name.startswith("api:"):
        return Client(headers={"Authorization": f"Bearer {world.tokens[who]}"})
    client = Client()
    if who != "stranger":
        client.force_login(world.users[who])
    return client


def locate(world, name, arguments, own):
    ids = world.ids | own | ({"series_id": world.stream.pk} if name == "stream-edit" else {})
    ids |= {"queue_id": world.run.criterion_id} if name.startswith("second-opinions") else {}
    return reverse(name, kwargs={argument: ids[argument] for argument in arguments})


def walk(world, who):
    """Yield each route's name, a response and its text, for the methods that it takes. Nothing is left changed."""
    user = world.users.get(who, world.users["admin"])
    own = {"token_id": user.tokens.get().pk, "label_id": (user.labels.first() or world.users["admin"].labels.get()).pk}
    described = api.get_openapi_schema(path_prefix="")["paths"].values()
    methods = {f"api:{each['operationId']}": [method] for path in described for method, each in path.items()}
    for name, arguments in list_routes():
        url = locate(world, name, arguments, own)
        for method in methods.get(name, ["get", "post"]):
            with transaction.atomic():
                response = getattr(open_client(world, who, name), method)(url)
                text = f"{response.headers}{response.getvalue().decode(errors='replace')}"
                transaction.set_rollback(True)
            if response.status_code != 405:
                yield name, response, text


def is_refusal(response):
    return response.status_code in (401, 403) or response.get("Location", "").startswith(f"{reverse('login')}?next=")


def test_the_table_names_every_route_once():
    assert sorted(name for name, _arguments in list_routes()) == sorted(" ".join(TABLE.values()).split())


@pytest.mark.parametrize("who", PEOPLE)
@pytest.mark.slow
def test_who_gets_in_and_that_nobody_sees_the_key(world, who):
    found, texts = set(), []
    for name, response, text in walk(world, who):
        found.add((name, not is_refusal(response)))
        texts.append(text)
        assert KEY not in text, name
        # OpenID Connect is off here. Any other 404 would mean that the walk missed its object.
        assert response.status_code != 404 or "oidc" in name, name
    assert found == {(name, who in people) for name, people in ADMITTED.items()}
    sees_results = who in ("viewer", "admin")
    assert {word for word in UNSEEN if word in "".join(texts)} == (set(UNSEEN) if sees_results else set())


@pytest.mark.slow
def test_switching_language_at_any_address_that_takes_a_post_ends_on_a_page(world):
    browser, ends = {"Accept": "text/html,*/*;q=0.8"}, {}
    client = open_client(world, "admin")
    for name, arguments in list_routes():
        url = locate(world, name, arguments, {"token_id": 1, "label_id": 1})
        if not name.startswith("api:") and client.get(url).status_code == 405:
            page = client.post("/language/", {"language": "en"}, headers=browser | {"Referer": url}, follow=True)
            assert page.status_code == 200, name
            ends[name] = page.resolver_match.url_name
    expected = {"password": "account", "person-role": "people", "labelling-draw": "labelling", "judge-test": "judge"}
    assert expected.items() <= ends.items()


def test_a_reviewer_goes_through_the_whole_queue_without_a_hint(world):
    client, criterion = open_client(world, "reviewer"), [world.run.criterion_id]
    shown = [ask(reverse("review", args=criterion)).text for ask in (client.get, client.post)]
    while lease := re.search(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", shown[-1]):
        shown.append(client.post(reverse("review-label", args=criterion), {"lease": lease[0], "choice": "tie"}).text)
    assert len(shown) > 36
    # Conflicts, ties and the failed item look alike, but for the number in their prompts.
    blanked = {re.sub(r"[0-9a-f-]{36}|Question \d+|\b(Yes|No)\b", "", text) for text in shown[1:-1]}
    assert len(blanked) == 1
    shown.append(client.post(reverse("review-undo", args=criterion)).text)
    shown.append(client.get(reverse("own-labels", args=criterion)).text)
    assert not [word for word in UNSEEN if word in "".join(shown)]


def test_no_export_holds_the_key(world):
    client = open_client(world, "admin", "api:")
    url = reverse("api:export", args=[world.ids["batch_id"]])
    files = {content: client.get(url, {"content": content}).getvalue().decode() for content in FORMATS}
    assert files["calls"].count("walrus-reason Bearer [key]") == 80
    assert KEY not in "".join(files.values())
