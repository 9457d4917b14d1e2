"""From the next version's file to a settled comparison, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browsers import log_in
from tests.support.versions import answer_rows, truth_of


@pytest.mark.slow
def test_a_regression_is_uploaded_reviewed_blind_and_settled(live_server, page, admin, versions):
    versions.judged("v1", answer_rows(60), "--series", "bot")
    log_in(page, live_server.url, "admin")
    page.goto(f"{live_server.url}/upload/?series=bot")
    page.set_input_files("input[type=file]", versions.file(answer_rows(60, wrong=range(50))))
    page.fill("[name=name]", "v2")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="Compare versions").click()
    expect(page.locator(".changed mark").first).to_have_text("right")
    comparison = page.url
    page.get_by_role("button", name="Set the goal").click()
    page.get_by_role("link", name="Start reviewing").click()

    labels = 0
    while page.wait_for_selector("#review[data-ready] .answers, #review .empty").get_attribute("class") != "card empty":
        with page.expect_response(re.compile("/label/")):
            page.keyboard.press(truth_of(page.inner_text(".answers"))[0])
        labels += 1
    assert 10 < labels < 60
    expect(page.locator("#review")).to_contain_text("The goal is settled")
    page.goto(comparison)
    expect(page.locator("#headline")).to_contain_text("v2 is worse than v1 by people's standard: −83 points")
    expect(page.locator("#goal")).to_contain_text("Fail")
