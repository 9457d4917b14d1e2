"""A digest is shared exactly when a call can be copied from another."""

import pytest

from judging.judges.providers import prepare
from judging.models import Item, Judge, Run
from tests.support.batches import make_pairs
from tests.support.calls import make_request, simulated


def test_the_same_request_in_another_batch_has_the_same_digest():
    one = make_request(Judge(name="one", model="m"), id="1", models=["x", "y"], run={"strategy": "single"})
    other = make_request(Judge(name="two", model="m", concurrency=2), id="2", run={"strategy": "swap", "pk": 5})
    assert one.digest == other.digest


@pytest.mark.parametrize("judge", [Judge(), simulated(noise=0)], ids=["server", "simulated"])
def test_whatever_is_asked_anew_has_a_new_digest(judge):
    changes = [
        {},
        {"order": "ba"},
        {"prompt": "Another?"},
        {"reference": "Paris"},
        {"criterion": {"name": "tone"}},
        {"run": {"strategy": "rounds"}},
        {"run": {"strategy": "rounds"}, "round": 1},
        {"run": {"strategy": "anchor"}},
        {"run": {"strategy": "anchor"}, "round": 1},
        {"run": {"purpose": "drift", "pk": 1}},
        {"run": {"purpose": "drift", "pk": 2}},
    ]
    assert len({make_request(judge, **change).digest for change in changes}) == len(changes)


def test_the_server_and_the_reading_are_part_of_the_digest():
    judges = [
        Judge(),
        Judge(model="other"),
        Judge(base_url="http://localhost/v1"),
        Judge(parameters={"scores": True}),
        Judge(parameters={"length_penalty": True}),
        Judge(parameters={"length_penalty": True, "ideal_length": 5}),
    ]
    assert len({make_request(judge).digest for judge in judges}) == len(judges)


def test_preparing_makes_no_query(db, django_assert_num_queries):
    run = Run(criterion=make_pairs(count=1).criteria.select_related("batch").get(), context_columns=["quality"])
    item = Item.objects.select_related("text").get()
    with django_assert_num_queries(0):
        requests = [prepare(judge, run, item, "ba") for judge in (Judge(), simulated(family_bonus=1))]
    assert all("Reply 1.2" in request.prompt.user for request in requests)
