"""From a file to a corrected rate, as a user would: a real site, worker and model server, and the keyboard."""

import json
import os
import re

import pytest
from playwright.sync_api import expect

from judging.models import Call, Outcome
from reviews.models import Label
from tests.support.browsers import log_in

PATIENCE = 90_000


def upload_and_judge(page, site, path, base_url, model, patience=PATIENCE):
    log_in(page, site.url, "admin")
    page.goto(f"{site.url}/judges/new/")
    page.fill("[name=name]", "local")
    page.fill("[name=base_url]", base_url)
    page.fill("[name=model]", model)
    page.press("[name=model]", "Enter")
    page.wait_for_url(re.compile(r"/judges/\d+/"))

    page.get_by_role("link", name="Batches").click()
    page.get_by_role("link", name="Upload a batch").click()
    page.get_by_label("Files").set_input_files(path)
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Import").click()
    page.get_by_role("link", name="Start a run").click()
    page.get_by_role("button", name="Start the run").click()
    expect(page.locator(".badge.run-finished")).to_be_visible(timeout=patience)
    page.get_by_role("link", name="Result", exact=True).click()


def label_the_right_answers(page, count):
    """Each item has one answer that gives the right sum. Press the key of the side that it is on."""
    for _ in range(count):
        page.wait_for_selector("#review[data-ready]")
        first, second = map(int, re.search(r"What is (\d+) \+ (\d+)", page.inner_text("#review")).groups())
        left = page.locator(".answers .prose").first.inner_text()
        with page.expect_response(re.compile("/label/")):
            page.keyboard.press("ArrowLeft" if f"is {first + second}." in left else "ArrowRight")


def write_sums(path, count, flourish="After careful thought, the sum"):
    """The new model is right on every fourth question; the old one is right on the rest."""
    with path.open("w") as lines:
        for number in range(count):
            new, old = (number + 7, number + 9)[:: 1 if number % 4 == 0 else -1]
            answers = {"answer_a": f"{flourish} is {new}.", "answer_b": f"It is {old}."}
            row = {"id": number, "prompt": f"What is {number} + 7?", "model_a": "new", "model_b": "old", **answers}
            print(json.dumps(row), file=lines)
    return path


@pytest.mark.slow
def test_labels_by_keyboard_move_the_corrected_rate(page, site, admin, judge_server, tmp_path):
    upload_and_judge(page, site, write_sums(tmp_path / "sums.jsonl", 24), judge_server.url, "fake")
    expect(page.locator("#headline")).to_contain_text("The judge alone says that new wins 100%")
    expect(page.locator("#corrected-rate")).to_have_text("–")

    queue = page.context.new_page()
    queue.goto(site.url + page.get_by_role("link", name="Start reviewing").get_attribute("href"))
    label_the_right_answers(queue, 8)
    expect(page.locator("#labels-counted")).to_contain_text("8 labels", timeout=PATIENCE)
    early = page.inner_text("#corrected-rate")
    label_the_right_answers(queue, 16)
    expect(page.locator("#labels-counted")).to_contain_text("24 labels", timeout=PATIENCE)
    expect(page.locator("#headline")).to_contain_text(re.compile(r"new wins 25% \(.*The judge alone says 100%"))
    assert early not in ("–", page.inner_text("#corrected-rate"))


@pytest.mark.skipif(
    not os.environ.get("EVALSITE_TEST_MODEL_URL"), reason="set EVALSITE_TEST_MODEL_URL to a real server"
)
def test_a_real_models_conflicts_are_reviewed(page, site, admin, tmp_path):
    """Any OpenAI-compatible server will do, such as llama.cpp's with a small model."""
    url, model = os.environ["EVALSITE_TEST_MODEL_URL"], os.environ.get("EVALSITE_TEST_MODEL", "judge")
    # With nothing but the number to tell the answers apart, a weak judge falls back on their position.
    upload_and_judge(page, site, write_sums(tmp_path / "sums.jsonl", 12, "It"), url, model, patience=1_200_000)
    print(page.inner_text("#result"), *Call.objects.values_list("order", "verdict", "reply__text")[:4], sep="\n")
    assert Outcome.objects.exclude(value="failed").count() >= 6

    result = page.url
    page.get_by_role("link", name="Start reviewing").click()
    label_the_right_answers(page, 12)
    conflicts = set(Outcome.objects.filter(value="conflict").values_list("item", flat=True))
    assert conflicts <= set(Label.objects.values_list("entry__item", flat=True))
    page.goto(result)
    expect(page.locator("#headline")).to_contain_text("new wins 25%")
    print(page.inner_text("#headline"))
