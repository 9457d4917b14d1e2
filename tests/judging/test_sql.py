"""Statements written by hand read and write what the ORM would."""

import pytest
from django.db import transaction
from django.forms import model_to_dict

from judging.models import Batch
from judging.sql import execute, fetch, saving_round_trips, select
from tests.support.batches import make_pairs

pytestmark = pytest.mark.django_db

RENAME = "UPDATE judging_batch SET name = %s"


def test_a_row_is_read_with_the_orms_types():
    stored = Batch.objects.get(pk=make_pairs(count=2).pk)
    [read] = select(Batch, "WHERE created_at = %s", stored.created_at)
    assert (model_to_dict(read), read.created_at, read.ready is True) == (
        model_to_dict(stored),
        stored.created_at,
        True,
    )


def test_held_back_changes_come_before_any_other_query_and_at_the_end():
    make_pairs(count=2)
    with saving_round_trips():
        execute(RENAME, "lost")
        execute(RENAME, "100%; 'one'")
        assert fetch("SELECT name FROM judging_batch") == [("100%; 'one'",)]
        execute(RENAME, "two")
        assert Batch.objects.get().name == "two"
        execute(RENAME, "three")
    assert Batch.objects.get().name == "three"


def test_they_are_not_sent_after_an_error():
    make_pairs("kept", 2)

    def fail():
        with transaction.atomic(), saving_round_trips():
            execute(RENAME, "lost")
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert fetch("SELECT name FROM judging_batch") == [("kept",)]
