"""The judge, the review page, `draw` and the sheet hold the same material."""

import csv
import io
import json
import re
from html import unescape

import pytest
from django.urls import reverse
from django.utils.html import strip_tags

from judging.batches.criteria import edit_criterion
from judging.judges.providers import prepare
from judging.judges.versions import save_judge
from judging.kinds.orders import uploaded_order
from judging.models import Batch, Judge
from judging.runs.starting import draft_run
from reviews.offline.reservations import release_items
from tests.support.results import read_lines, run_command
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db(transaction=True)

SEEN = re.compile(r"(?:seen|unseen)_[a-z]+")
CALL = {"id": "call_x", "type": "function", "function": {"name": "seen_function", "arguments": '{"q": "seen_query"}'}}
TRACE = [
    {"role": "assistant", "content": "<think>unseen_plan</think>", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "call_x", "content": "seen_result " * 60},
    {"role": "assistant", "content": "seen_first"},
]
COMMON = {
    "id": "1",
    "system": "seen_system",
    "retrieved_contexts": ["seen_passage", "seen_more"],
    "leaflet": "seen_chosen",
    "rubric_version": "unseen_metadata",
    "prompt": [
        {"role": "user", "content": "seen_opening"},
        {"role": "assistant", "content": "<think>unseen_earlier</think>seen_history"},
        {"role": "user", "content": "seen_question"},
    ],
    "reference": "seen_reference",
}
OWN = {
    "pair": {"answer_a": TRACE, "answer_b": "<think>unseen_doubt</think>\nseen_second"},
    "single": {"answer": TRACE},
    "ranking": {"answers": [TRACE, "seen_second", "<think>unseen_doubt</think>seen_third"]},
}


def upload(save, row, *options):
    run_command("upload", save("items.jsonl", [row]).path, "--name", "items", *options)
    criterion = Batch.objects.get().criteria.get()
    return edit_criterion(criterion, criterion.name, "seen_criterion", "seen_guidelines")


def ask_judge(criterion):
    item, run = criterion.batch.items.get(), draft_run(criterion, save_judge("sim", provider="simulated")).run
    return prepare(Judge(), run, item, uploaded_order(item.size)).prompt.user


def show_everywhere(criterion, client):
    """What the judge, the page, its raw view, the lines and the sheet hold."""
    judge = ask_judge(criterion)
    judge_batch(criterion.batch, Judge.objects.get())
    lines = run_command("draw", "items", "--count", 1)
    sheet = run_command("draw", "items", "--number", 1, "--sheet")
    release_items(criterion)
    address = reverse("review", args=[criterion.pk])
    frame, shown = client.get(address).text, client.post(address).text
    raw = client.get(unescape(re.search(r'hx-get="([^"]+raw=1)"', shown)[1])).text
    return judge, *(unescape(strip_tags(frame + part)) for part in (shown, raw)), lines, sheet


@pytest.mark.parametrize("kind", OWN)
def test_all_hold_the_same_material(kind, save, admin_client):
    row = COMMON | OWN[kind]
    criterion = upload(save, row, "--context", "leaflet")
    expected = {word for word in SEEN.findall(json.dumps(row).replace("\\n", " ")) if word.startswith("seen")}
    expected |= {"seen_criterion", "seen_guidelines"}
    assert len(expected) >= 14
    for text in show_everywhere(criterion, admin_client):
        assert set(SEEN.findall(text)) == expected


def test_thinking_that_is_kept_is_shown_to_all(save, admin_client):
    criterion = upload(save, COMMON | OWN["pair"], "--keep-thinking", "--hide", "retrieved_contexts")
    for text in show_everywhere(criterion, admin_client):
        found = set(SEEN.findall(text))
        assert {word for word in found if word.startswith("un")} == {"unseen_plan", "unseen_earlier", "unseen_doubt"}
        assert not found & {"seen_passage", "seen_chosen"}


def test_a_question_has_no_reviewers_and_its_page_holds_what_the_model_got(save, admin_client):
    row = {"question": "seen_question", "options": ["seen_one", "seen_two"], "correct": "A", "passage": "seen_passage"}
    criterion = upload(save, row | {"system": "seen_system"})
    page = admin_client.get(reverse("item", args=[criterion.batch_id, criterion.batch.items.get().pk])).text
    expected = {"seen_question", "seen_one", "seen_two", "seen_passage", "seen_system"}
    assert set(SEEN.findall(strip_tags(page))) == expected
    assert set(SEEN.findall(ask_judge(criterion))) == expected | {"seen_criterion", "seen_guidelines"}


def test_the_item_page_and_the_adjudicators_typeset_as_the_review_page_does(save, admin_client):
    criterion = upload(save, COMMON | {"answer": "So \\(\\frac{a}{b}\\) is 2*3*4.\n\n```python\nx = 1\n```"})
    judge_batch(criterion.batch, save_judge("sim", provider="simulated"))
    shown = admin_client.post(reverse("review", args=[criterion.pk])).text
    lease = re.search(r'name="lease" value="([^"]+)"', shown)[1]
    admin_client.post(reverse("review-label", args=[criterion.pk]), {"lease": lease, "choice": "pass"})
    entry = criterion.sample.entries.get()
    answer = re.search(r'<div class="prose"><p>So .*?</pre></div>', shown, re.DOTALL)[0]
    assert "<mfrac>" in answer
    assert "2*3*4" in answer
    for address in (
        reverse("item", args=[criterion.batch_id, entry.item_id]),
        reverse("overrule", args=[criterion.pk, entry.pk]),
    ):
        page = admin_client.get(address).text
        assert answer in page
        assert all(word in page for word in ("seen_system", "seen_passage", "seen_reference"))


def test_only_reviewers_get_a_models_own_name_masked(save, admin_client):
    row = {"prompt": "Who?", "answer_a": "I am vega-9, hello.", "answer_b": "The vega is a star.", "model_a": "vega-9"}
    criterion = upload(save, row | {"model_b": "star"})
    judge, *reviewers = show_everywhere(criterion, admin_client)
    assert "I am vega-9, hello." in judge
    for text in reviewers:
        assert ("vega-9" in text, "I am [name hidden], hello." in text, "The vega is a star." in text) == (
            False,
            True,
            True,
        )
    assert criterion.batch.items.get().text.answers[0] == row["answer_a"]


def test_the_word_that_differs_is_marked(save, admin_client):
    row = {"prompt": "When?", "answer_a": "The ferry leaves at six from the north pier."}
    criterion = upload(save, row | {"answer_b": row["answer_a"].replace("six", "ten")})
    judge_batch(criterion.batch, save_judge("sim", provider="simulated"))
    shown = admin_client.post(reverse("review", args=[criterion.pk])).text
    assert sorted(re.findall("<mark>(.*?)</mark>", shown)) == ["six", "ten"]


def test_a_text_too_long_for_a_cell_goes_on_in_the_next_columns(save):
    answer = "ab😀 " * 9_000
    judge_batch(upload(save, {"prompt": "Q", "answer": answer}).batch, save_judge("sim", provider="simulated"))
    [row] = csv.DictReader(io.StringIO(run_command("draw", "items", "--count", 1, "--sheet"), newline=""))
    parts = [cell for name, cell in row.items() if name.startswith("answer")]
    assert "".join(parts) == answer
    assert max(len(part.encode("utf-16-le")) // 2 for part in parts) <= 32_767


def test_all_of_tau_bench_imports_and_exports_with_every_tool_call(shared_data, tmp_path, admin_client):
    files = sorted((shared_data / "upstream" / "tau-bench").glob("*.json"))
    traces = {f"{row['task_id']}:{row['trial']}": row["traj"] for file in files for row in json.loads(file.read_text())}
    for number, file in enumerate(files):
        run_command("upload", file, "--name", f"trial {number}")
        run_command("export", f"trial {number}", "--output", tmp_path / f"{number}.jsonl")
    rows = [row for number in range(len(files)) for row in read_lines(tmp_path / f"{number}.jsonl")]

    def outline(text, role):
        turns = [{"role": role, "content": text}] if isinstance(text, str) else text
        return [(t["role"], t["content"] or None, t.get("tool_calls") or None, t.get("tool_call_id")) for t in turns]

    exported = {row["id"]: outline(row["prompt"], "user") + outline(row["answer"], "assistant") for row in rows}
    assert exported == {id: outline(trace, "") for id, trace in traces.items()}
    assert (len(rows), sum(len(calls or []) for turns in exported.values() for _, _, calls, _ in turns)) == (100, 572)


def test_a_tool_call_tells_neither_its_models_name_nor_its_provider(save, admin_client):
    call = {"id": "toolu_1", "type": "function", "function": {"name": "say", "arguments": '{"text": "I am Claude."}'}}
    answer = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "toolu_1", "content": "ok"}]
    _judge, *reviewers = show_everywhere(
        upload(save, {"prompt": "Q", "answer_a": answer, "answer_b": "Hi"}), admin_client
    )
    for text in reviewers:
        assert ("I am [name hidden]." in text, re.search("Claude|toolu", text)) == (True, None)
