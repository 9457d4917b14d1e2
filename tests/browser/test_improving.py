"""From a judge's disagreements to a better judge for the series, on the pages."""

import pytest
from playwright.sync_api import expect

from judging.models import Series
from reviews.models import SecondOpinion
from tests.support.browsers import log_in
from tests.support.improving import RULE

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.slow]


def test_a_prompt_is_edited_tried_proven_and_adopted(improving, site, page, browser, admin, reviewer):
    run = improving.begin(200, 50, flags=["--series", "towns"])
    log_in(page, site.url, "admin")
    page.goto(f"{site.url}/batches/{run.criterion.batch_id}/workbench/")
    page.fill("#id_prompt", RULE + " {typo}")
    page.get_by_role("button", name="Ask for a second opinion").first.click()
    expect(page.get_by_text("Waiting for another reviewer")).to_be_visible()
    page.get_by_role("button", name="Try it on these labels").click()
    expect(page.get_by_role("alert")).to_contain_text("{typo}")
    expect(page.locator("#id_prompt")).to_have_value(RULE + " {typo}")
    page.fill("#id_prompt", RULE)
    page.get_by_role("button", name="Try it on these labels").click()
    expect(page.locator("#score")).to_contain_text("breaks 0")
    page.get_by_role("button", name="Prove it on fresh labels").click()
    expect(page.get_by_text("Label offline")).to_be_visible()

    other = browser.new_page(locale="en-GB")
    log_in(other, site.url, "reviewer")
    for title, end in (("second opinion", "All done"), ("two judges apart", "The goal is settled")):
        other.goto(f"{site.url}/review/")
        other.locator("section", has_text=title).get_by_role("link").click()
        while other.wait_for_selector("[name=lease], .empty", state="attached").get_attribute("name"):
            lease = other.input_value("[name=lease]")
            other.locator("[name=choice][value=fail]").click()
            other.wait_for_selector(f"[name=lease][value='{lease}']", state="detached")
        expect(other.get_by_text(end)).to_be_visible()
    other.close()
    assert SecondOpinion.objects.get().value == "fail"

    page.reload()
    expect(page.locator("#headline")).to_contain_text("old-2 is better than old")
    page.get_by_role("button", name="Make it the series' judge").click()
    expect(page.locator("#adoption")).to_contain_text("is now old-2")
    assert Series.objects.get().judge.parameters["prompt"] == RULE
