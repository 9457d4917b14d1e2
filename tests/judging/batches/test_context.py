"""Which columns are shown, and what a run that has begun keeps."""

import io
from importlib import import_module

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from calibration.models import Traits
from judging.batches.context import change_context
from judging.batches.criteria import edit_criterion
from judging.judges.providers import prepare
from judging.judges.versions import save_judge
from judging.models import Batch, ItemText, Judge, Run
from judging.runs.starting import draft_run, find_same_run, start_draft
from tests.support.api import Api, jsonl_file
from tests.support.results import record, report_on
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db

ROW = {"prompt": "Q", "answer": "A", "Retrieved Contexts": ["P"], "source": {"title": "T", "by": "B"}, "team": "red"}


def upload(save, *options, row=ROW):
    said = io.StringIO()
    call_command("upload", str(save("a.jsonl", [row]).path), "--name", "a", *options, stdout=said, stderr=said)
    return said.getvalue()


def test_the_command_says_what_is_shown_and_what_is_metadata(save):
    said = upload(save, "--context", "source.title")
    assert "Shown to the judge and reviewers: prompt, answer, Retrieved Contexts, source.title." in said
    assert "Kept as metadata, which neither sees: source, team." in said


@pytest.mark.parametrize("name", ["tema", "source.titel"])
def test_a_misspelt_column_of_context_stores_nothing(save, name):
    with pytest.raises(CommandError, match="Those are: Retrieved Contexts, source, team"):
        upload(save, "--context", name)
    assert not Batch.objects.exists()


def test_the_api_chooses_context_and_says_what_is_shown(admin):
    api = Api(admin)
    made = api.send(
        "/uploads", 201, files=jsonl_file("a.jsonl", [ROW]), name="a", context="team", hide="retrieved_contexts"
    )
    batch = made["batch"]
    assert (batch["shown_columns"], batch["metadata_columns"]) == (
        ["prompt", "answer", "team"],
        ["Retrieved Contexts", "source"],
    )


def test_the_settings_change_the_context_only_when_its_boxes_are_sent(save, admin_client):
    upload(save)
    address = reverse("batch-settings", args=[Batch.objects.get().pk])
    admin_client.post(address, {"action": "batch", "name": "renamed"})
    assert Batch.objects.get().context_columns == ["Retrieved Contexts"]
    page = admin_client.post(address, {"action": "batch", "name": "b", "offered": "1", "context": ["2"]}, follow=True)
    assert "Shown to the judge and reviewers: prompt, answer, team." in page.text


def test_a_run_keeps_the_briefing_that_it_began_with(save):
    upload(save)
    criterion, judge = Batch.objects.get().criteria.get(), save_judge("sim", provider="simulated")
    run, item = start_draft(draft_run(criterion, judge)), criterion.batch.items.get()
    before = prepare(Judge(), run, item, "a").prompt
    criterion = edit_criterion(criterion, criterion.name, "", "Be strict.")
    change_context(criterion.batch, ["team"], [])
    assert prepare(Judge(), Run.objects.get(), item, "a").prompt == before
    later = draft_run(criterion, judge)
    assert find_same_run(later) is None
    assert all(words in prepare(Judge(), later.run, item, "a").prompt.user for words in ("Be strict.", "team: red"))


def test_length_is_measured_without_the_thinking(save):
    upload(save, row={"prompt": "Q", "answer_a": "<think>" + "long " * 50 + "</think>one two", "answer_b": "six ten"})
    record(Batch.objects.get(), lambda item: "a")
    report_on(Batch.objects.get())
    assert Traits.objects.get().length == 0


def test_a_column_called_system_can_be_hidden(save):
    assert "neither sees: System." in upload(
        save, "--hide", "system", row={"prompt": "Q", "answer": "A", "System": "m-7"}
    )
    assert Batch.objects.get().items.get().text.prompt == "Q"


@pytest.mark.parametrize(("cell", "shown"), [("Be brief.", True), ("请简短回答。", True), ("gpt-3.5 turbo", False)])
def test_an_upgrade_shows_a_stored_system_prompt_and_not_a_models_name(save, cell, shown):
    upload(save, "--hide", "system", row={"prompt": "Q", "answer": "A", "system": cell})
    assert import_module("judging.migrations.0003_briefings").is_context("system", ItemText.objects.all()) is shown


@pytest.mark.django_db(transaction=True)
def test_the_report_says_when_reviewers_get_what_the_judge_did_not(save):
    upload(save)
    judge_batch(batch := Batch.objects.get(), save_judge("sim", provider="simulated"))
    said = []
    for shown in ([], ["team"]):
        change_context(batch, shown, [])
        said.append(any("than reviewers get now" in note for note in report_on(batch)["notes"]))
    assert said == [False, True]
