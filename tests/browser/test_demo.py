"""`evalsite demo` on an empty home, and every page of it in light, dark and phone width."""

import re
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.servers import wait_until
from evalsite.demo.site import MAIN_BATCH
from tests.support.sites import serve_site

pytestmark = pytest.mark.slow  # The demo starts by simulating the judging of thousands of items.

VIEWS = [("light", 1280), ("dark", 1280), ("light", 390)]
FIND_VIOLATIONS = "axe.run({resultTypes: ['violations']}).then(results => results.violations)"


@pytest.fixture(scope="module")
def demo(browser, tmp_path_factory):
    home = str(tmp_path_factory.mktemp("demo"))
    with serve_site("demo", EVALSITE_HOME=home, DATABASE_URL="", REDIS_URL="") as site:
        wait_until(lambda: "Open " in site.output, what="the sign-in link")
        context = browser.new_context(locale="en-GB")
        page = context.new_page()
        page.goto(re.search(r"Open (\S+)", site.output)[1])
        page.click("main button")
        page.wait_for_url(f"{site.url}/")
        yield site.url, context.cookies()
        context.close()


@pytest.fixture
def visit(page, demo):
    url, cookies = demo
    page.context.add_cookies(cookies)
    page.goto(url)
    return page


def test_the_demo_opens_on_a_corrected_rate_an_alert_and_a_waiting_queue(visit):
    visit.get_by_role("link", name=MAIN_BATCH).first.click()
    expect(visit.locator("#headline")).to_contain_text("by people's standard")
    expect(visit.locator(".caveats").first).to_contain_text("Labels that are simulated")
    expect(visit.locator(".alert:has(.critical)").filter(has_text="Position bias")).to_be_visible()
    expect(visit.locator(".alert").filter(has_text="Drift")).to_have_count(0)
    visit.get_by_role("button", name="Size the audit").first.click()
    expect(visit.get_by_text("The audit now holds")).to_be_visible()
    visit.get_by_role("link", name="Start reviewing").click()
    expect(visit.locator(".answers .card")).to_have_count(2)


def test_the_hasty_judge_has_been_probed_and_loses_its_proof(visit):
    visit.get_by_role("link", name=MAIN_BATCH).first.click()
    visit.get_by_role("link", name="Biases", exact=True).click()
    expect(visit.get_by_text("Moved toward the change")).to_have_count(3)
    visit.get_by_role("link", name="Compare judges").click()
    visit.get_by_role("link", name="Prove which of two judges is better").click()
    expect(visit.locator("#headline")).to_contain_text("hasty-judge is worse than careful-judge")


def test_a_ranking_is_labelled_by_number_key(visit):
    visit.get_by_role("link", name="best of four").first.click()
    expect(visit.locator("#headline")).to_contain_text("is best most often")
    expect(visit.get_by_role("heading", name="Wins per position")).to_be_visible()
    result = visit.url
    visit.get_by_role("link", name="Start reviewing").click()
    visit.wait_for_selector("#review[data-ready]")
    expect(visit.locator(".answers .card")).to_have_count(4)
    with visit.expect_response(re.compile("/label/")):
        visit.keyboard.press("3")
    visit.goto(result)
    expect(visit.locator(".pair").filter(has_text="Labelled")).to_contain_text("46")


def test_the_quiz_shows_its_letter_bias_and_each_rotation(visit):
    visit.get_by_role("link", name="quiz", exact=True).first.click()
    expect(visit.locator(".alerts")).to_contain_text("picks the letter A")
    visit.get_by_role("link", name="Right in some orders").click()
    visit.locator("tbody a").first.click()
    expect(visit.get_by_text(re.compile("shown [A-D], "))).to_have_count(4)


def walk(page, url):
    """Open one page of each shape that links lead to. Each batch's result counts as its own shape."""
    waiting, seen = ["/"], {"/"}
    while waiting:
        path = waiting.pop(0)
        assert page.goto(url + path).status == 200, path
        links = page.eval_on_selector_all("a[href^='/']", "links => links.map(link => link.getAttribute('href'))")
        yield path
        for link in (urlsplit(link).path for link in links):
            shape = link if re.fullmatch(r"/(batches|review)/\d+/", link) else re.sub(r"\d+", "N", link)
            if shape not in seen and not link.endswith(("/download/", ".json")):
                seen.add(shape)
                waiting.append(link)


def test_no_page_has_a_serious_accessibility_fault_or_scrolls_sideways(browser, demo):
    url, cookies = demo
    context = browser.new_context(locale="en-GB")
    context.add_cookies(cookies)
    page, axe, faults, paths = context.new_page(), Axe(), [], []
    for path in walk(page, url):
        paths.append(path)
        page.evaluate(axe.axe_script)
        for scheme, width in VIEWS:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                faults.append((path, width, "scrolls sideways"))
            for fault in page.evaluate(FIND_VIOLATIONS):
                if fault["impact"] in ("serious", "critical"):
                    faults.append((path, scheme, width, fault["id"], fault["nodes"][0]["html"][:120]))
    context.close()
    assert len(paths) > 30
    assert faults == []
