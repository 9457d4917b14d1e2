"""The page, the command and the API build a run alike."""

from unittest.mock import ANY

import pytest
from django.core.management import CommandError
from django.urls import reverse

from judging.judges.versions import save_judge
from judging.models import Judge, Run
from tests.support.api import Api
from tests.support.batches import make_pairs
from tests.support.results import run_command

pytestmark = pytest.mark.django_db

DEFAULTS = {
    "judge__name": "one",
    "strategy": "swap",
    "purpose": "evaluation",
    "rounds": 7,
    "panel__name": None,
    "recuse": False,
    "second_judge__name": None,
    "conflicts_as_ties": False,
    "context_columns": [],
    "selection": {},
    "total": 60,
    "pilot": None,
    "spending_cap": None,
}


@pytest.fixture
def batch():
    for name in ("one", "two", "three"):
        save_judge(name, provider="simulated", input_price=1)
    return make_pairs(count=60)


def take_run():
    """Read the one run and remove it, so that the next request does not find it."""
    run = Run.objects.values(*DEFAULTS).get()
    Run.objects.all().delete()
    return run


@pytest.mark.parametrize(
    ("options", "flags", "expected"),
    [
        ({}, "", {}),
        ({"strategy": "anchor"}, "--strategy anchor", {"strategy": "anchor", "purpose": "anchoring"}),
        (
            {"strategy": "rounds", "rounds": 3, "conflicts_as_ties": True, "pilot": 50, "spending_cap": 2.5},
            "--rounds 3 --conflicts-as-ties --pilot --cap 2.5",
            {"strategy": "rounds", "rounds": 3, "conflicts_as_ties": True, "pilot": 50, "spending_cap": 2.5},
        ),
        (
            {"strategy": "panel", "panel": ["two"], "sit_out": True, "second_judge": "three", "context": ["quality"]},
            "--panel two --sit-out --second-judge three --context quality",
            {"strategy": "panel", "panel__name": "two", "recuse": True}
            | {"second_judge__name": "three", "context_columns": ["quality"]},
        ),
        (
            {"category": "maths", "where": ["id=4", "id=2", "id=3", "id=6"], "sample": 2, "seed": 9},
            "--category maths --where id=4 --where id=2 --where id=3 --where id=6 --sample 2 --seed 9",
            {
                "total": 2,
                "selection": {
                    "category": "maths",
                    "where": {"id": list("2346")},
                    "sample": 2,
                    "seed": 9,
                    "last_lot": ANY,
                },
            },
        ),
    ],
)
def test_the_same_options_give_the_same_run(batch, admin, admin_client, monkeypatch, options, flags, expected):
    monkeypatch.setattr("judging.management.commands.judge.watch_run", lambda command, run: None)
    run_command("judge", "pairs", "--judge", "one", *flags.split())
    by_command = take_run()
    Api(admin).post(f"/batches/{batch.pk}/runs", 201, judge="one", **options)
    by_api = take_run()
    admin_client.post(reverse("run-new", args=[batch.pk]), fill_form(options))
    assert take_run() == by_api == by_command == DEFAULTS | expected


def fill_form(options):
    ids = dict(Judge.objects.values_list("name", "pk"))
    return options | {
        "judge": ids["one"],
        "panel": [ids[name] for name in options.get("panel", [])],
        "second_judge": ids.get(options.get("second_judge"), ""),
        "recuse": options.get("sit_out", False),
        "context_columns": options.get("context", []),
        "where": "\n".join(options.get("where", [])),
    }


def test_a_filter_that_no_database_could_store_is_refused_at_each(batch, admin, admin_client):
    where, message = "a\0%s\ud800=1", "no column “a\ufffd%s\ufffd”"
    with pytest.raises(CommandError, match=message):
        run_command("judge", "pairs", "--judge", "one", "--where", where)
    assert message in Api(admin).post(f"/batches/{batch.pk}/runs", 400, judge="one", where=[where])["detail"]
    response = admin_client.post(reverse("run-new", args=[batch.pk]), {"where": "a\0%s=1"})
    assert response.context["form"].errors == {"where": ["Null characters are not allowed."]}
    assert not Run.objects.exists()
