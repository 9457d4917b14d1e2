"""The gate against a baseline."""

import io
import json

import pytest
from django.core.management import CommandError, call_command
from markdown_it import MarkdownIt

from tests.support.api import Api
from tests.support.results import run_command
from tests.support.versions import answer_rows

pytestmark = pytest.mark.django_db


def gate(drop, *flags, name="v2"):
    output = io.StringIO()
    try:
        call_command("gate", name, "--baseline", "v1", "--max-drop", str(drop), *flags, stdout=output)
    except SystemExit as stop:
        return stop.code, output.getvalue()
    return 0, output.getvalue()


def test_the_judges_word_decides_nothing_and_labels_do(versions):
    versions.judged("v1", answer_rows(400))
    versions.judged("v2", answer_rows(400, wrong=range(80), reworded=range(200)))
    code, said = gate(0.05)
    assert (code, said[:19]) == (3, "Not enough evidence") and "set this drop as the comparison's goal" in said
    versions.label("v2", versions.draw(80))
    assert [gate(drop)[0] for drop in (0.05, 0.2, 0.4)] == [1, 3, 0]
    found = json.loads(gate(0.05, "--json")[1])
    assert (found["result"], found["labels"], found["difference"]["value"]) == ("fail", 80, pytest.approx(-0.2))
    assert found["interval"]["low"] < found["difference"]["low"]


def test_few_changes_or_none_pass_without_a_label(versions):
    versions.upload("v1", answer_rows(400))
    versions.upload("same", answer_rows(398))
    versions.upload("v2", answer_rows(400, wrong=range(4)))
    code, said = gate(0, name="same")
    assert code == 0 and "Items of v1 that have no match in same, and are left out: 2." in said
    assert [gate(drop)[0] for drop in (0.01, 0.05)] == [3, 0]


def test_a_version_that_broke_off_early_does_not_pass(versions):
    versions.upload("v1", answer_rows(40))
    versions.upload("v2", answer_rows(31))
    code, said = gate(0.05)
    assert code == 3 and said.startswith("Over a fifth of the baseline has no match")
    with pytest.raises(CommandError, match="cannot pass"):
        run_command("goal", "v2", "--baseline", "v1", "--max-drop", 0.05)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--baseline", "v1", "--max-drop", "5"], "from 0 to under 1, such as 0.05 for 5 points"),
        (["--baseline", "v1", "--max-drop", "nan"], "from 0 to under 1"),
        (["--baseline", "v1", "--min-rate", "0.5"], "need --max-drop"),
        (["--min-rate", "0.5", "--markdown"], "need --max-drop"),
        (["--baseline", "v0", "--max-drop", "0.1"], "no batch called “v0”"),
    ],
)
def test_bad_input_is_no_decision(versions, flags, cause):
    versions.upload("v1", answer_rows(2))
    versions.upload("v2", answer_rows(2))
    with pytest.raises(CommandError, match=cause) as refusal:
        run_command("gate", "v2", *flags)
    assert refusal.value.returncode == 2


def test_users_text_stays_text_in_the_markdown(versions):
    nasty = "`` @all [x](http://e) <b>|\\| **y**"
    versions.judged("v1", answer_rows(4, category=nasty))
    rows = [
        row | {"id": f"{nasty}\n# {row['id']}".replace("\n", " ")} for row in answer_rows(4, wrong={0}, category=nasty)
    ]
    versions.judged(nasty, rows)
    text = gate(0.05, "--markdown", name=nasty)[1]
    blocks = MarkdownIt().enable("table").parse(text)
    tokens = [token for block in blocks for token in block.children or []]
    assert not any("@all" in token.content for token in tokens if token.type != "code_inline")
    assert sum("@all" in token.content for token in tokens) == 4
    assert sum(block.type == "td_open" for block in blocks) == 12 and "What is" not in text


@pytest.mark.slow
def test_the_api_gives_what_the_commands_do(versions, admin, viewer):
    old = versions.judged("v1", answer_rows(60), "--series", "bot")
    new = versions.judged("v2", answer_rows(60, wrong=range(40)), "--series", "bot")
    api, path = Api(admin), f"/batches/{new.pk}/compare"
    assert api.post(f"{path}/goal", max_drop=0.1)["result"] == "undecided"
    drawn = api.post(f"{path}/draw?baseline_id={old.pk}", count=30, key="once")
    assert api.post(f"{path}/draw", count=30, key="once") == drawn
    assert api.get(f"{path}/draws") == [{"number": 1, "size": 30, "reserved": 30}]
    assert api.post(f"{path}/release?count=5") == [{"number": 1, "size": 30, "reserved": 25}]
    versions.label("v2", list(map(json.loads, drawn.splitlines())))
    assert Api(viewer).get(path) == versions.compare()
    assert api.get(f"{path}/gate", max_drop=0.1) == json.loads(gate(0.1, "--json")[1])
    assert api.get(path)["goal"]["result"] == "fail"
    api.delete(f"{path}/goal")
    assert api.get(path)["goal"] is None
