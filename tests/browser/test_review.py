"""The review page in Chromium: one key a label, and never a step forward without it being saved."""

import re

import pytest
from django.contrib.sessions.models import Session
from django.urls import reverse
from playwright.sync_api import expect

from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from reviews.models import Label
from reviews.queue.leases import serve_next
from reviews.sampling.samples import set_audit_size
from tests.support.batches import make_pairs, make_rankings, make_singles
from tests.support.browsers import log_in
from tests.support.queues import expire_leases, judged, vote


@pytest.fixture
def open_queue(live_server, page, reviewer):
    def open_for(criterion):
        log_in(page, live_server.url, "reviewer")
        page.goto(live_server.url + reverse("review", args=[criterion.pk]))
        wait_until_ready(page)

    return open_for


def wait_until_ready(page):
    page.wait_for_selector("#review[data-ready]")


def press(page, key):
    with page.expect_response(re.compile("/(label|undo)/")):
        page.keyboard.press(key)
    wait_until_ready(page)


def on_screen(page):
    """The item's id, and the letters of its answers from left to right."""
    replies = re.findall(r"Reply (\d+)\.(\d)", page.inner_text(".answers"))
    return replies[0][0], "".join("abc"[int(place) - 1] for _, place in replies)


def saved():
    return list(Label.objects.filter(standing=True).values_list("entry__item__external_id", "value"))


def test_each_key_labels_what_is_on_screen_and_undo_goes_back(page, open_queue):
    open_queue(judged(make_pairs()))
    expected = []
    for key, meaning in [("1", 0), ("ArrowRight", 1), ("ArrowLeft", 0), ("t", "tie"), ("C", "unsure")]:
        item, order = on_screen(page)
        expected.append((item, order[meaning] if isinstance(meaning, int) else meaning))
        press(page, key)
    assert saved() == expected

    press(page, "u")
    assert (on_screen(page), saved()) == ((item, order), expected[:-1])
    page.keyboard.press("n")
    page.keyboard.type("1 cut off")
    page.keyboard.press("Escape")
    press(page, "2")
    assert Label.objects.values_list("value", "note").last() == (order[1], "1 cut off")
    expect(page.locator("#review-count")).to_have_text("5")


def test_rankings_take_a_number_key(page, open_queue):
    open_queue(judged(make_rankings()))
    item, order = on_screen(page)
    page.keyboard.press("4")
    press(page, "3")
    assert saved() == [(item, order[2])]


def test_a_double_press_a_held_key_and_a_double_click_each_label_one_item(page, open_queue):
    page.clock.install()
    open_queue(judged(make_singles(), "pass"))
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 60)

    def label_once(act):
        item = on_screen(page)[0]
        act()
        expect(page.locator(".answers")).not_to_contain_text(f"Reply {item}.")
        act()  # The next item has only just come.
        page.clock.run_for(400)
        return item

    pressed = label_once(lambda: [page.keyboard.press("p") for _ in range(2)])
    clicked = label_once(lambda: page.dblclick("button[value=fail]", force=True))
    held = label_once(lambda: page.keyboard.down("p"))
    page.keyboard.down("p")  # still held, long after
    assert page.locator("#review[data-ready]").count() == 1
    assert saved() == [(pressed, "pass"), (clicked, "fail"), (held, "pass")]
    expect(page.locator("#review-count")).to_have_text("3")  # A reload would have reset it.


def test_the_item_stays_until_its_label_is_saved(page, open_queue):
    open_queue(judged(make_pairs()))
    first = on_screen(page)
    page.fill("[name=note]", "kept")
    page.keyboard.press("Escape")
    failures = [
        lambda route: route.abort(),
        lambda route: route.fulfill(status=502, body="Bad gateway"),
        lambda route: route.fulfill(status=200, body="<h1>A proxy's own page</h1>"),
        lambda route: [route.fetch(), route.abort()],  # saved, but the page cannot know
    ]
    # One route for all: a request can slip through while Playwright swaps a spent route for the next.
    page.route("**/label/", lambda route: failures.pop(0)(route) if failures else route.continue_())
    for _ in range(len(failures)):
        page.keyboard.press("t")
        wait_until_ready(page)
        expect(page.get_by_text("did not confirm")).to_be_visible()
        assert (on_screen(page), page.input_value("[name=note]")) == (first, "kept")
    expire_leases()
    press(page, "t")
    expect(page.get_by_text("did not confirm")).to_be_hidden()
    assert Label.objects.values_list("entry__item__external_id", "note").get() == (first[0], "kept")

    second = on_screen(page)
    Session.objects.all().delete()
    press(page, "t")
    expect(page.get_by_text("you were signed out")).to_be_visible()
    assert (on_screen(page), Label.objects.count()) == (second, 1)
    assert second != first


def test_the_page_waits_for_an_item_that_someone_else_holds(page, open_queue, admin):
    criterion = judged(make_pairs(count=20))
    set_audit_size(criterion, 0)
    held = serve_next(criterion, admin)
    page.clock.install()
    open_queue(criterion)
    press(page, "t")
    expect(page.get_by_text("Nothing for you right now")).to_be_visible()
    expire_leases()
    page.clock.run_for(5000)
    expect(page.locator(".answers")).to_contain_text(f"Reply {held.entry.item.external_id}.")
    wait_until_ready(page)
    press(page, "t")
    expect(page.get_by_text("All done")).to_be_visible()
    press(page, "u")
    assert on_screen(page)[0] == held.entry.item.external_id


def test_a_label_is_revised_from_the_list(page, open_queue, reviewer):
    criterion = judged(make_pairs())
    vote(serve_next(criterion, reviewer), "a")
    open_queue(criterion)
    page.click("text=Your labels")
    page.click("text=Revise")
    wait_until_ready(page)
    page.keyboard.press("t")
    expect(page.get_by_text("Your label is saved")).to_be_visible()
    assert [value for _, value in saved()] == ["tie"]


def test_long_answers_have_equal_columns_and_buttons_in_view_on_a_light_page(page, open_queue):
    answers = ["A line.\n\n" * 200 + "```\n" + "x" * 900 + "\n```", "Short."]
    open_queue(judged(create_batch("long", "pair", [ItemRow(str(n), "Q", answers) for n in range(2)])))
    left, right = (card.bounding_box() for card in page.locator(".answers > .card").all())
    assert (left["width"], left["y"]) == (right["width"], right["y"])
    assets = page.evaluate("performance.getEntriesByType('resource').map(each => each.decodedBodySize)")
    assert 50_000 < sum(assets) < 150_000
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate("scrollTo(0, 3000)")
        expect(page.locator("button[value=left]")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    press(page, "t")
    expect(page.get_by_role("heading", name="Prompt")).to_be_in_viewport()


def test_r_shows_the_raw_text_and_keeps_the_note(page, open_queue):
    open_queue(judged(create_batch("raw", "single", [ItemRow("1", "Q", ["It is **so** \\(x^2\\)"])]), "pass"))
    expect(page.locator(".answers math")).to_be_visible()
    page.fill("[name=note]", "typed")
    page.keyboard.press("Escape")
    page.keyboard.press("r")
    expect(page.locator(".answers .prose")).to_have_text("It is **so** \\(x^2\\)")
    page.keyboard.press("r")
    expect(page.locator(".answers strong")).to_have_text("so")
    press(page, "p")
    assert list(Label.objects.values_list("value", "note")) == [("pass", "typed")]


def test_eight_answers_leave_most_of_a_small_phone_to_read_on(page, open_queue):
    page.set_viewport_size({"width": 320, "height": 568})
    open_queue(judged(make_rankings(count=2, models=list("stuvwxyz")), "a"))
    assert page.locator(".review-bar").bounding_box()["height"] < 568 * 0.3
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    for box in (button.bounding_box() for button in page.locator(".review-bar button").all()):
        assert (box["width"] >= 36, box["x"] >= 0, box["x"] + box["width"] <= 320) == (True, True, True)
    last = page.locator(".answers .prose").last.inner_text()
    with page.expect_response(re.compile("/label/")):
        page.get_by_role("button", name="Answer 8").click()
    number, place = re.search(r"Reply (\d+)\.(\d)", last).groups()
    assert saved() == [(number, "abcdefgh"[int(place) - 1])]
