import pytest
from playwright.sync_api import expect

from judging.models import Judge
from tests.support.browsers import log_in


@pytest.mark.slow
def test_adding_testing_and_mending_a_judge(page, live_server, admin, judge_server):
    log_in(page, live_server.url, "admin")
    page.goto(f"{live_server.url}/judges/")
    page.get_by_role("link", name="Add a judge").click()
    page.get_by_role("link", name="llama.cpp").click()
    page.get_by_label("Name", exact=True).fill("local")
    page.get_by_label("Base URL").fill(judge_server.url.removesuffix("/v1"))
    page.get_by_label("Model", exact=True).fill("test-model")
    page.get_by_role("button", name="Add the judge").click()

    page.get_by_role("button", name="Test this judge").click()
    expect(page.locator("#trial")).to_contain_text("Check the base URL, which usually ends in /v1")

    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Base URL").fill(judge_server.url)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Test this judge").click()
    expect(page.locator("#trial")).to_contain_text("The judge works.")
    assert Judge.objects.values_list("version", "base_url", "parameters").get() == (1, judge_server.url, {})
