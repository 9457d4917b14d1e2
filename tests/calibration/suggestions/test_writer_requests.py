import json
import re

import pytest

from calibration.suggestions.standing import Standing
from calibration.suggestions.steering import start_suggestion
from calibration.suggestions.working import work_until_ended
from calibration.suggestions.writer_requests import write_request
from judging.batches.criteria import add_criterion
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.formats.layouts.verdicts_and_labels import LabelRow
from judging.kinds.scales import read_scale
from judging.runs.engine import work_until_done
from judging.runs.starting import start_run
from reviews.models import Entry, Label, Sample
from reviews.offline.importing import import_labels
from reviews.sampling.examples import find_examples
from tests.support.judge_server import Said, error, verdict
from tests.support.suggestions import RULE, fenced, read_system

pytestmark = pytest.mark.django_db(transaction=True)


def list_shown(asked):
    """The items of which a request has the prompt, the answer or a note."""
    return {number for _mark, number in re.findall(r"\b([qrn])(\d+)\1\b", json.dumps(asked.body))}


def judge_and_label(server, kind, rows, labels, scale=None):
    batch = create_batch("batch", kind, rows)
    criterion = add_criterion(batch, "depth", scale=read_scale(scale, None)) if scale else batch.criteria.get()
    base = work_until_done(start_run(criterion, server.add_judge("old")))
    import_labels(criterion, labels)
    Sample.objects.update(held_out_percent=0)
    return start_suggestion(base, base.judge, "new")[0]


def test_no_held_out_text_and_no_name_reaches_the_writer(scene):
    scene.propose(fenced("Fail odd."), fenced("Fail refund. Fail odd."), fenced("Fail Reply."), fenced(RULE))
    scene.improve()
    shown = set().union(*map(list_shown, scene.written))
    assert len(scene.written) == 4 and {"3", "6", "9"} <= shown
    assert {"0", "12"} <= set(scene.held_out)  # These are disagreements, with notes.
    assert not set(scene.held_out) & set().union(*map(list_shown, scene.server.requests))
    assert "Zelda" not in str([asked.body for asked in scene.written])


def test_labels_that_change_meanwhile_stay_out_and_what_was_shown_is_recorded(scene):
    entries = Entry.objects.filter(sample__criterion=scene.base.criterion)
    replies = [fenced("Fail nothing."), fenced(RULE)]

    def write(asked):
        entries.filter(item__external_id="3").update(lot=0)
        entries.filter(item__external_id="12").update(lot=99)
        return replies.pop(0)

    scene.write = write
    standing = scene.improve()
    first, second = map(list_shown, scene.written)
    assert "3" in first and "3" not in second and "12" not in first | second
    held_out = find_examples([standing.trials[0].judge], scene.batch)
    assert [held_out[scene.batch.items.get(external_id=at).pk] for at in ("3", "12", "0")] == [False, False, True]


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_writer_is_asked_for_plain_text_with_its_key(scene, provider, monkeypatch):
    monkeypatch.setenv("WRITER_API_KEY", "a-secret-word")
    extra = {"response_format": {"type": "json_object"}, "guided_choice": ["A"], "top_k": 3}
    parameters = {"structured_output": "schema", "max_tokens": 5, "prompt": "Its own prompt.", "extra_body": extra}
    scene.writer = scene.server.add_judge(
        "other", provider=provider, model="writer", key_variable="WRITER_API_KEY", parameters=parameters
    )
    scene.propose(f"a-secret-word\n{fenced(RULE)}")
    standing = scene.improve()
    [asked] = scene.written
    assert asked.body.keys() - {"system"} == {"model", "messages", "max_tokens", "top_k"}
    assert asked.body["max_tokens"] >= 1024 and "Its own prompt." not in str(asked.body)
    assert "a-secret-word" in str(asked.headers)
    assert (standing.last.request, standing.last.reply) == (asked.prompt, f"[key]\n{fenced(RULE)}")


def test_a_request_that_is_too_long_is_halved_and_the_writer_hears_what_was_wrong(scene):
    too_long = error(400, "This model's maximum context length is 99 tokens.", "context_length_exceeded")
    cut_off = Said(f"{fenced('Fail odd.')} And", "length")
    scene.propose(too_long, fenced("Judge {reply}."), fenced("Fail nothing."), cut_off, fenced(RULE))
    standing = scene.improve()
    requests = [proposal.request for proposal in standing.proposals]
    assert [request.count("## Item") for request in requests] == [6, 4, 4, 4, 2]
    assert "unknown placeholder {reply}" in requests[2] and "Fail nothing." in requests[3]
    assert [proposal.prompt for proposal in standing.proposals] == ["", "", "Fail nothing.", "", RULE]


def test_a_pair_is_shown_as_in_the_wrong_call_with_the_order_of_each_note(judge_server):
    judge_server.respond = lambda asked: json.dumps({"reasoning": f"A is {asked.answers[0][:4]}", "verdict": "A"})
    rows = [ItemRow("1", "Which?", ["Good" + "x" * 9000, "Poor" + "y" * 5000])]
    labels = [LabelRow("row", "1", "a", name, f"Note {at}.") for at, name in enumerate(["Ann", "Bob", "Cy"])]
    suggestion = judge_and_label(judge_server, "pair", rows, labels)
    for name, order in (("Ann", "ab"), ("Bob", "ba")):
        Label.objects.filter(reviewer=name).update(order=order)
    request = write_request(Standing(suggestion))
    assert re.search(r"<answer_A-\w+>\nPoor.*<answer_B-\w+>\nGood.*A is Poor", request, re.DOTALL)
    assert "People's label: B\nThe judge's verdict: A\nIts verdict changed" in request
    orders = re.findall(r"said (\w)\. .*(order|file it was) (\w, \w)\.\n<note-\w+>\n(.*)", request)
    assert orders == [
        ("B", "order", "B, A", "Note 0."),
        ("B", "order", "A, B", "Note 1."),
        ("B", "file it was", "B, A", "Note 2."),
    ]
    assert len(request) < 7500 and request.count("characters left out") == 2 and "\nWhich?\n" in request
    assert sum(map(len, re.findall("x{9,}", request))) == sum(map(len, re.findall("y{9,}", request)))


def test_scores_are_improved_and_notes_come_first(judge_server):
    judge_server.respond = lambda asked: verdict(2 if "Be harsh." in read_system(asked) else 5)
    rows = [ItemRow(str(at), f"Question q{at}q?", ["An answer."]) for at in range(12)]
    labels = [LabelRow("row", str(at), "2", note="Too thin." * (at == 7)) for at in range(12)]
    suggestion = judge_and_label(judge_server, "single", rows, labels, "1-5")
    judge_server.script(fenced("Be harsh."))
    standing = work_until_ended(suggestion.pk, lambda standing: None)
    shown = re.findall(r"q(\d+)q", request := standing.last.request)
    assert (len(shown), shown[0]) == (8, "7")
    assert "Scale: from 1" in request and "People's label: 2\nThe judge's verdict: 5" in request
    assert (standing.agreement_before, standing.best.agreement) == (0, 1)
