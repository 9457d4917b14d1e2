"""The page that sets a batch beside its baseline."""

import re

import pytest
from django.urls import reverse

from reviews.models import Comparison, Sample
from tests.support.versions import answer_rows

pytestmark = pytest.mark.django_db


@pytest.fixture
def address(versions):
    versions.judged("v1", answer_rows(31, wrong={1}), "--series", "bot")
    rows = answer_rows(30, wrong=range(0, 24, 2))
    rows[0]["answer"] += " <script>alert(1)</script>"
    return reverse("versions", args=[versions.judged("v2", rows, "--series", "bot").pk])


def listed(page):
    return re.findall(r"<h3>Item (\w+)</h3>", page.text)


def test_the_lists_are_paged_filtered_and_marked(address, admin_client):
    page = admin_client.get(address)
    assert listed(page) == [f"q{n}" for n in range(0, 20, 2)]
    assert "<mark>right</mark>" in page.text and "<mark>wrong</mark>" in page.text and "<script>a" not in page.text
    assert listed(admin_client.get(address, {"page": 2})) == ["q20", "q22"]
    assert listed(admin_client.get(address, {"category": "odd"})) == ["q1"]
    assert "What is 30 and 30?" in admin_client.get(address, {"list": "unmatched"}).text


def test_a_held_out_label_is_not_spelled_out(address, versions, admin_client):
    versions.label("v2", answer_rows(1, wrong={0}))
    for percent, said in ((0, "fail"), (100, "held out")):
        Sample.objects.update(held_out_percent=percent)
        assert f"Label <strong>{said}</strong>" in admin_client.get(address).text


@pytest.mark.parametrize("query", ["baseline=x", f"baseline={10**30}", "baseline=%00", "model=%00&list=x&page=-1"])
def test_an_odd_address_gets_a_page(address, admin_client, query):
    assert admin_client.get(f"{address}?{query}").status_code == 200


def test_the_goal_is_given_in_points(address, admin_client):
    for points, refusal in (
        ("100", "must be under 100 points"),
        ("-1", "greater than or equal to 0"),
        ("", "required"),
    ):
        assert refusal in admin_client.post(f"{address}goal/", {"points": points}, follow=True).text
    assert not Comparison.objects.exists()
    assert "Start reviewing" in admin_client.post(f"{address}goal/", {"points": "7"}, follow=True).text
    assert Comparison.objects.values_list("max_drop", "goal").get() == (0.07, "open")


def test_a_draw_is_downloaded_once_and_given_back(address, admin_client):
    for _click in range(2):
        page = admin_client.post(f"{address}draw/", {"count": 3, "format": "jsonl", "key": "k"}, follow=True)
    assert "Draw 1: 3 of 3 reserved." in page.text
    assert len(admin_client.get(f"{address}draws/1/?format=jsonl").getvalue().splitlines()) == 6
    assert "Draw 1" not in admin_client.post(f"{address}release/", {"number": 1}, follow=True).text


def test_a_lone_batch_says_what_to_do(versions, admin_client):
    page = admin_client.get(reverse("versions", args=[versions.upload("v1", answer_rows(2)).pk]))
    assert "There is nothing to compare this batch with yet." in page.text
