"""Labels of unchanged answers in the next version."""

import json

import pytest

from judging.batches.context import change_context
from reviews.models import Label
from tests.support.results import report_on, run_command
from tests.support.versions import answer_rows

pytestmark = pytest.mark.django_db
BOT = ("--series", "bot")


def labels_of(name):
    labels = Label.objects.filter(entry__item__batch__name=name, standing=True)
    return sorted(labels.values_list("entry__item__external_id", "value", "reviewer", "source", "created_at"))


def test_they_are_picked_and_keep_their_reviewer_and_time(versions):
    rows = answer_rows(4, wrong={0, 1})
    versions.judged("v1", rows, *BOT)
    versions.label("v1", rows[:3], "--reviewer", "ann")
    run_command("label", "v1", versions.file([{"id": "q2", "label": "fail"}]), "--overrule", "--reviewer", "bo")
    second = versions.upload("v2", answer_rows(4, wrong={1}), *BOT)
    assert labels_of("v2") == labels_of("v1")[1:]
    entries = second.criteria.get().sample.entries
    assert sorted(entries.values_list("item__external_id", "gold", "drawn")) == [
        ("q1", "fail", False),
        ("q2", "fail", False),
    ]
    versions.upload("v2", answer_rows(4, wrong={1}), *BOT)
    assert Label.objects.exclude(carried_from=None).count() == 3


def test_mending_the_labelled_failures_does_not_flatter_the_new_rate(versions):
    wrong = set(range(0, 300, 2))
    versions.judged("v1", answer_rows(300, wrong), *BOT, say=lambda answer: "pass")
    drawn = list(map(json.loads, run_command("draw", "v1", "--count", 80).splitlines()))
    versions.label("v1", drawn)
    mended = {int(row["id"][1:]) for row in drawn} & wrong
    second = versions.judged("v2", answer_rows(300, wrong - mended), *BOT, say=lambda answer: "pass")
    assert {label[1] for label in labels_of("v2")} == {"pass"}
    assert report_on(second)["corrected_rate"] is None

    versions.label("v2", list(map(json.loads, run_command("draw", "v2", "--count", 80).splitlines())))
    rate, truth = report_on(second)["corrected_rate"], 1 - len(wrong - mended) / 300
    assert rate["low"] < truth < rate["high"] < 0.85


@pytest.mark.parametrize("change", [{"context": "Another source."}, {"reference": "Four."}, {"system": "Be brief."}])
def test_nothing_carries_over_where_reviewers_would_see_something_else(versions, change):
    versions.upload("v1", answer_rows(2), *BOT)
    versions.label("v1", answer_rows(2))
    versions.upload("v2", answer_rows(2, **change), *BOT)
    versions.upload("v3", answer_rows(2, latency=3), *BOT)
    assert (len(labels_of("v2")), len(labels_of("v3"))) == (0, 2)


def test_later_labels_follow_when_a_run_stops_and_a_file_may_replace_them(versions, django_capture_on_commit_callbacks):
    versions.upload("v1", answer_rows(3), *BOT)
    versions.upload("v2", answer_rows(3), *BOT)
    versions.label("v1", answer_rows(2))
    with django_capture_on_commit_callbacks(execute=True):
        versions.judged("v2", answer_rows(3), *BOT)
    assert [label[:2] for label in labels_of("v2")] == [("q0", "pass"), ("q1", "pass")]
    versions.label("v2", answer_rows(1, wrong={0}))
    assert (labels_of("v2")[0][1], labels_of("v1")[0][1]) == ("fail", "pass")


def test_copies_are_taken_back_while_the_context_differs(versions):
    first = versions.upload("v1", answer_rows(3, docs="Old."), *BOT)
    versions.label("v1", answer_rows(3))
    second = versions.upload("v2", [*answer_rows(2, docs="New."), answer_rows(3, docs="Old.")[2]], *BOT)
    change_context(second, ["docs"], [])
    assert (len(labels_of("v1")), labels_of("v2"), versions.compare()["labels"]) == (3, [], 0)
    change_context(first, ["docs"], [])
    assert [label[0] for label in labels_of("v2")] == ["q2"]


def test_a_corrected_label_is_the_one_that_carries_on(versions):
    versions.upload("v1", answer_rows(2), *BOT)
    versions.label("v1", answer_rows(2))
    versions.upload("v2", answer_rows(2), *BOT)
    versions.label("v2", answer_rows(1, wrong={0}))
    versions.upload("v3", answer_rows(2), *BOT)
    assert [label[:2] for label in labels_of("v3")] == [("q0", "fail"), ("q1", "pass")]


def test_a_copy_of_a_copy_is_taken_back_with_it(versions):
    first = versions.upload("v1", answer_rows(2, docs="Old."), *BOT)
    versions.label("v1", answer_rows(2))
    versions.upload("v2", answer_rows(2), *BOT)
    versions.upload("v3", answer_rows(2), *BOT)
    assert len(labels_of("v3")) == 2
    change_context(first, ["docs"], [])
    assert (labels_of("v2"), labels_of("v3")) == ([], [])
