import re

import pytest
from playwright.sync_api import expect

from judging.models import Run
from tests.support.batches import make_choices, make_pairs, make_rankings
from tests.support.judge_server import error, prefer_longest
from tests.support.runs import longest_answers, read_outcomes

PATIENCE = 60_000


@pytest.fixture
def server(judge_server):
    judge_server.add_judge("served", input_price=1, output_price=4)
    judge_server.add_judge("spare")
    return judge_server


@pytest.fixture
def open_form(page, site, admin_client):
    page.context.add_cookies(
        [{"name": name, "value": cookie.value, "url": site.url} for name, cookie in admin_client.cookies.items()]
    )

    def open_for(batch):
        page.goto(f"{site.url}/batches/{batch.pk}/runs/")
        page.get_by_role("link", name="New run").click()

    return open_for


@pytest.mark.slow
def test_a_run_is_forecast_piloted_mended_and_finished(page, open_form, server):
    batch = make_pairs(count=60)
    open_form(batch)
    forecast = page.locator("#forecast")
    expect(forecast).to_contain_text(re.compile(r"Calls\s*120"))
    expect(page.get_by_label("Rounds at most")).to_be_hidden()
    page.check("[value=rounds]")
    page.get_by_label("Rounds at most").fill("3")
    expect(forecast).to_contain_text("120 to 180", timeout=PATIENCE)

    page.get_by_role("button", name="Try 50 items first").click()
    expect(page.get_by_text("The pilot is done")).to_be_visible(timeout=PATIENCE)
    server.respond = lambda asked: error(401, "The key has expired.")
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("The key has expired.")).to_be_visible(timeout=PATIENCE)
    server.respond = prefer_longest
    page.get_by_role("button", name="Resume").click()
    expect(page.locator(".badge.run-finished")).to_be_visible(timeout=PATIENCE)
    assert read_outcomes(Run.objects.get()) == longest_answers(batch)


@pytest.mark.slow
def test_rankings_and_questions_are_rotated_from_the_page(page, open_form, server):
    for batch, calls in [(make_rankings(count=5), 15), (make_choices(count=5), 20)]:
        open_form(batch)
        page.get_by_role("button", name="Start the run").click()
        expect(page.locator(".badge.run-finished")).to_be_visible(timeout=PATIENCE)
        expect(page.locator("#progress")).to_contain_text(re.compile(rf"Calls\s*{calls}\s*Failed items\s*0"))
