"""Presses “Mark test passed” on the second result of the page of `promptfoo view` that is given."""

import sys

from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path="/usr/bin/chromium").new_page()
    page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
    page.goto(sys.argv[1])
    page.get_by_text("It is 5.").first.hover()
    with page.expect_response(lambda response: response.url.endswith("/rating")):
        page.get_by_role("button", name="Mark test passed").nth(1).click()
