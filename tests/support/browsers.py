"""Fixtures for driving the machine's own Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import need

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Chromium loads its address bar's pop-ups as two hidden pages for each new window. It heeds only the last list of
# features, so this one repeats those of Playwright's that bear on these pages.
UNUSED_FEATURES = [
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"),
    *("AimEnabled", "AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "HttpsUpgrades"),
    *("HttpsFirstBalancedModeAutoEnable", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying"),
    *("OptimizationHints", "PaintHolding", "Translate"),
]
LIGHT = ["--disable-gpu", "--disable-software-rasterizer", f"--disable-features={','.join(UNUSED_FEATURES)}"]

expect.set_options(timeout=30_000)  # The default of five seconds is too short for a busy machine.


@contextmanager
def open_chromium():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    need(path, "Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET + LIGHT)


@pytest.fixture(scope="module")
def browser():
    with open_chromium() as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    """A page on which any script error or breach of the content security policy fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 860}, locale="en-GB")
    tab = context.new_page()
    faults = []
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("console", lambda line: faults.append(line.text) if "Content Security Policy" in line.text else None)
    yield tab
    context.close()
    assert faults == []


def log_in(page, url, username):
    page.goto(f"{url}/login/")
    page.fill("[name=username]", username)
    page.fill("[name=password]", "test-password")
    page.press("[name=password]", "Enter")
    page.wait_for_url(lambda address: "/login/" not in address)
