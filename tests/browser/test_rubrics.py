"""Scores and rubrics in Chromium: one reading of each item, by keyboard."""

import json
import re

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from reviews.models import Label
from tests.support.browsers import log_in
from tests.support.results import read_lines
from tests.support.scales import judge_by, make_answers

PATIENCE = 90_000


def type_keys(page, keys, ending="label"):
    """With no pause between them. The last one goes to the server."""
    page.wait_for_selector("#review[data-ready] :is(.ask[aria-current], .review-bar)")
    with page.expect_response(re.compile(f"/{ending}/")):
        for key in keys:
            page.keyboard.press(key)
    page.wait_for_selector("#review[data-ready]")


def standing():
    return list(Label.objects.filter(standing=True).values_list("entry__sample__criterion__name", "value", "note"))


@pytest.mark.slow
def test_keys_notes_and_undo_work_on_each_criterion(live_server, page, reviewer):
    batch = make_answers(5)
    judge_by(batch, "clarity", lambda at: 7, "1-10", {"10": "Flawless"})
    judge_by(batch, "true", lambda at: "pass", scale="")
    tone = judge_by(batch, "tone", lambda at: 2, "1-3")
    log_in(page, live_server.url, "reviewer")
    page.goto(live_server.url + reverse("review", args=[tone.pk]))
    expect(page.locator(".ask[aria-current]")).to_contain_text("Flawless")
    first = page.inner_text("#material")

    page.wait_for_selector("#review[data-ready]")
    page.locator(".ask").last.get_by_role("button", name="2").click()
    page.keyboard.type("9u")
    expect(page.locator("[aria-pressed=true]")).to_have_text("2")
    page.keyboard.press("u")
    page.get_by_role("button", name="clarity").click()
    type_keys(page, ["0", "3", "n", "o", "k", "Escape", "f", "c"])
    assert standing() == [("clarity", "10", ""), ("true", "fail", "ok"), ("tone", "unsure", "")]
    assert page.inner_text("#material") != first

    type_keys(page, "u", "undo")
    type_keys(page, "u", "undo")
    assert (standing(), page.inner_text("#material")) == ([("clarity", "10", "")], first)
    expect(page.locator(".ask[aria-current] textarea")).to_have_value("ok")

    page.route("**/label/", lambda route: route.abort())
    page.keyboard.type("p1")
    expect(page.locator("[data-fault=network]")).to_be_visible()
    page.unroute("**/label/")
    type_keys(page, "1")
    assert standing() == [("clarity", "10", ""), ("true", "pass", "ok"), ("tone", "1", "")]
    assert page.inner_text("#review-count") == "1"

    page.goto(f"{live_server.url}{reverse('review', args=[tone.pk])}?alone=1")
    type_keys(page, "43")
    assert standing()[-1] == ("tone", "3", "")


@pytest.mark.slow
def test_from_an_upload_through_a_rubric_and_keys_to_the_result(page, site, admin, judge_server, shared_data):
    folder = shared_data / "scored" / "qags"
    truths = {row["id"]: row["label"] for row in read_lines(folder / "labels.jsonl")}
    endings = {"".join(row["answer"].split())[-25:]: truths[row["id"]] for row in read_lines(folder / "items.jsonl")}
    judge_server.respond = lambda asked: json.dumps(
        {"verdict": 5 if "5" in str(asked.body["response_format"]) else "pass"}
    )
    judge_server.add_judge("local")
    log_in(page, site.url, "admin")
    page.get_by_role("link", name="Upload a batch").click()
    page.get_by_label("Files").set_input_files(folder / "items.jsonl")
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Rubric").select_option("summaries")
    page.get_by_role("button", name="Import").click()
    page.get_by_role("button", name="Apply and judge").click()
    expect(page.locator("#criteria article")).to_have_count(4)
    expect(page.locator("#criteria .badge", has_text="Running")).to_have_count(0, timeout=PATIENCE)
    side_by_side = page.url

    page.get_by_role("link", name="Start reviewing").click()
    given = []
    for _ in range(12):
        page.wait_for_selector("#review[data-ready] .ask")
        expect(page.locator(".passage")).to_be_visible()
        given.append(5 if endings["".join(page.inner_text(".answers .prose").split())[-25:]] == "pass" else 2)
        type_keys(page, f"{given[-1]}43p")
    assert Label.objects.count() == 48 and Label.objects.values("entry__item").distinct().count() == 12

    page.goto(side_by_side)
    for row, words in zip(
        page.locator("#criteria article").all(),
        [f"{sum(given) / 12:.2f} (", "4.00 (", "3.00 (", "passes 100%"],
        strict=True,
    ):
        expect(row).to_contain_text(words)
    page.get_by_role("link", name="accuracy").click()
    expect(page.locator("#headline")).to_contain_text("out of 5 by people's standard. The judge alone says 5.00.")
    expect(page.locator("#calibration svg")).to_be_visible()
    expect(page.locator("#levels tbody tr")).to_have_count(5)
