"""A draw happens once, can be fetched again, and can be given back in parts."""

import json
import re

import pytest
from django.core.management import CommandError
from django.urls import reverse

from reviews.models import Entry
from reviews.offline.reservations import list_open_draws
from reviews.queue.status import read_status
from tests.support.api import Api
from tests.support.queues import label_ids
from tests.support.results import run_command


def draw_ids(*options):
    return [json.loads(line)["id"] for line in run_command("draw", "pairs", *options).splitlines()]


def reserved_ids():
    return set(Entry.objects.filter(reserved=True).values_list("item__external_id", flat=True))


def test_a_double_click_draws_once_and_the_next_page_draws_anew(criterion, admin_client):
    def click(page):
        fields = {"count": 5, "format": "sheet", "key": re.search(r'name="key" value="([^"]+)"', page)[1]}
        return admin_client.post(reverse("labelling-draw", args=[criterion.batch_id]), fields, follow=True).text

    def download(page):
        return admin_client.get(re.search(r'"refresh" content="0; url=([^"]+)"', page)[1]).getvalue()

    page = admin_client.get(reverse("labelling", args=[criterion.batch_id])).text
    first, second = click(page), click(page)
    assert (read_status(criterion).reserved, download(first)) == (5, download(second))
    assert download(click(second)) != download(first)
    assert read_status(criterion).reserved == 10


def test_a_repeated_request_with_a_key_gives_the_same_sheet(criterion, admin):
    api, path = Api(admin), f"/batches/{criterion.batch_id}"
    first, again, other = (api.post(f"{path}/draw", count=4, sheet=True, key=key) for key in ("x", "x", "y"))
    assert first == again != other
    assert api.post(f"{path}/release?number=1&count=3")["reserved"] == 5
    assert [(each["number"], each["size"], each["reserved"]) for each in api.get(f"{path}/draws")] == [
        (2, 4, 4),
        (1, 4, 1),
    ]
    api.post(f"{path}/release?number=3", 404)


def test_the_last_rows_of_one_draw_go_back_and_the_rest_stay_out(criterion):
    drawn, second = draw_ids("--count", 6), draw_ids("--count", 3)
    assert draw_ids("--number", 1) == drawn
    label_ids(criterion, drawn[:1])
    first = drawn[1:]
    assert (
        run_command("draw", "pairs", "--release", "--number", 1, "--count", 2) == "Items given back to the queue: 2.\n"
    )
    assert reserved_ids() == {*first[:3], *second}
    assert set(draw_ids("--count", 2)) == set(first[3:5])
    run_command("draw", "pairs", "--release", "--number", 1)
    assert reserved_ids() == {*first[3:5], *second}
    assert (
        run_command("draw", "pairs", "--list")
        == "Draw 3: 2 of 2 items are reserved.\nDraw 2: 3 of 3 items are reserved.\n"
    )


def test_the_page_gives_back_part_of_a_draw(criterion, admin_client):
    draw_ids("--count", 6)
    address = reverse("labelling-release", args=[criterion.batch_id])
    assert "There is no draw number 9" in admin_client.post(address, {"number": 9}, follow=True).text
    assert "Draw 1: 4 of 6 reserved" in admin_client.post(address, {"number": 1, "count": 2}, follow=True).text
    assert list_open_draws(criterion)[0].reserved == 4


@pytest.mark.parametrize("options", [[], ["--count", 2, "--number", 1], ["--release", "--count", 0], ["--number", 5]])
def test_an_unclear_command_changes_nothing(criterion, options):
    drawn = draw_ids("--count", 3)
    with pytest.raises(CommandError):
        run_command("draw", "pairs", *options)
    assert reserved_ids() == set(drawn)
