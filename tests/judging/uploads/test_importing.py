import json
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from calibration.exports.fetching import list_ids
from calibration.exports.stored_items import fetch_items
from judging.batches import saving
from judging.batches.deletion import purge_abandoned
from judging.errors import InputError
from judging.formats.layouts.rows import item_columns
from judging.formats.writers import write_rows
from judging.judges.versions import save_judge
from judging.models import Batch, Item, ItemText, Judge, Run
from judging.uploads.importing import ImportOptions, import_batch
from tests.support.files import PAIRS, turns
from tests.support.results import report_on
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db

AWKWARD = ["=1+1", "'=x", "", " a\r\nb\r", '[{"role": "user", "content": "text"}]', "\u2028\\n\t\\N", turns("x", "y")]
EXTRA = {"year": 2020, "label": "mine", "deep": {"list": [1.5, None, "é"]}}
KINDS = {
    "pair": lambda text: {"answer_a": text, "answer_b": "b", "model_a": "m", "model_b": "", "claim": "b"},
    "single": lambda text: {"answer": text, "reference": "-1"},
    "ranking": lambda text: {"answers": [text, "b", ""], "models": ["l", "m", "n"]},
    "choice": lambda text: {"options": [text, "b"], "correct": "B"},
}


def contents(batch):
    blocks = [items.write_fields(batch.spec) for items in fetch_items(list_ids(batch.items.all()))]
    return [dict(zip(block, row, strict=True)) for block in blocks for row in zip(*block.values(), strict=True)]


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize("kind", KINDS)
def test_export_then_upload_gives_the_same_items(save, kind, format):
    rows = [{"id": f"-0{at}", "prompt": text or "p", **KINDS[kind](text), **EXTRA} for at, text in enumerate(AWKWARD)]
    batch = import_batch("first", [save("a.jsonl", rows)])
    results = {"outcome": "a", "label": "b", "stratum": "conflict", "weight": 2.5}
    columns = item_columns(batch) | {name: type(value) for name, value in results.items()}
    exported = b"".join(write_rows([row | results for row in contents(batch)], columns, format))
    again = import_batch("second", [save(f"b.{format}", exported)])
    assert (again.kind, contents(again), again.digest) == (kind, contents(batch), batch.digest)
    assert contents(again)[0]["extra"] == EXTRA
    assert again.notes[-1] == "The batch “first” holds the same items."


def test_nul_and_lone_surrogates_are_stored(save):
    row = {"id": "a\0", "prompt": "p\0", "answer": "\ud800", "category": "\0", "k\0": ["\0"]}
    [item] = contents(import_batch("odd", [save("a.jsonl", json.dumps(row))]))
    assert (item["id"], item["prompt"], item["answer"], item["extra"]) == ("a�", "p�", "�", {"k�": ["�"]})


def test_the_same_items_again_change_nothing_and_other_items_are_refused(save):
    batch = import_batch("pairs", [save("a.jsonl", PAIRS)])
    assert import_batch("pairs", [save("a.xlsx", PAIRS)]) == batch
    with pytest.raises(InputError, match="already holds other items"):
        import_batch("pairs", [save("b.jsonl", PAIRS[:2])])
    assert (Batch.objects.count(), Item.objects.count()) == (1, 3)


def test_a_fault_after_rows_were_written_stores_nothing(save, monkeypatch):
    monkeypatch.setattr(saving, "_ROWS_AT_ONCE", 2)
    with pytest.raises(InputError, match="line 4: The prompt is empty"):
        import_batch("pairs", [save("a.jsonl", [*PAIRS, PAIRS[0] | {"id": "z", "prompt": ""}])])
    assert (Batch.objects.count(), Item.objects.count(), ItemText.objects.count()) == (0, 0, 0)


def test_queries_do_not_grow_with_the_rows(save, django_assert_max_num_queries):
    source = save("a.jsonl", [{"prompt": f"p{n}", "answer": "a"} for n in range(1500)])
    with django_assert_max_num_queries(25):
        assert import_batch("many", [source]).item_count == 1500


def test_what_a_killed_import_left_is_cleared_but_a_live_one_is_spared(save):
    for name, minutes in [("dead", 11), ("alive", 1)]:
        batch = import_batch(name, [save("a.jsonl", PAIRS)])
        Batch.objects.filter(pk=batch.pk).update(ready=False, touched_at=timezone.now() - timedelta(minutes=minutes))
    purge_abandoned()
    assert ([batch.name for batch in Batch.objects.all()], Item.objects.count()) == (["alive"], 3)


def judgment(first, second, winner, turn=1, question=1):
    games = {"g1_winner": winner, "g2_winner": winner, "judge": ["big", "pair-v2"], "turn": turn}
    return {"question_id": question, "model_1": first, "model_2": second, **games}


@pytest.fixture
def answer_files(save):
    return [save(f"{name}.jsonl", [{"id": 1, "prompt": "q", "answer": name}]) for name in "lmn"]


def test_judgments_find_their_pairs_among_three_models(save, answer_files):
    rows = [
        judgment("l", "m", "model_2", turn=2),
        judgment("l", "m", "model_1"),
        judgment("n", "l", "model_1"),
        judgment("l", "elsewhere", "model_1"),
    ]
    import_batch("three", [*answer_files, save("pair.jsonl", rows)])
    assert dict(Run.objects.get().outcomes.values_list("item__external_id", "value")) == {"1:l:m": "b", "1:l:n": "b"}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (judgment("l", "m", "tie", question=2), "no item with the id"),
        (judgment("x", "y", "tie"), "The file names: x, y"),
    ],
)
def test_judgments_that_do_not_fit_store_nothing(save, answer_files, row, cause):
    with pytest.raises(InputError, match=cause):
        import_batch("three", [*answer_files, save("pair.jsonl", [row])])
    assert not Batch.objects.exists()


def test_the_subject_must_be_in_every_pair(save):
    source = save("a.jsonl", [row | {"model_a": "new", "model_b": "old"} for row in PAIRS])
    assert import_batch("one", [source]).subject == "new"
    assert import_batch("two", [source], ImportOptions(subject="old")).subject == "old"
    with pytest.raises(InputError, match="cannot be the subject"):
        import_batch("three", [source], ImportOptions(subject="other"))


def test_the_command_maps_columns_and_reports_what_it_skipped(save, capsys):
    source = save("quiz.csv", "Frage,A,B,Lösung\nWer?,ich,du,B\nWo?,da,dort,\n".encode("cp1252"))
    arguments = ["upload", str(source.path), "--encoding=cp1252", "--map", "prompt=Frage", "--map", "correct=Lösung"]
    call_command(*arguments)
    out, err = capsys.readouterr()
    assert out == "quiz: 1 item (choice); 1 skipped\n"
    assert "quiz.csv, row 3: The question has no right answer." in err
    call_command(*arguments)
    assert "none were added" in capsys.readouterr().err
    with pytest.raises(CommandError, match="Write FIELD=COLUMN"):
        call_command(*arguments, "--map", "prompt")


def test_judgments_that_are_left_out_are_reported(save, answer_files):
    rows = [judgment("l", "m", "tie"), judgment("l", "m", "model_2", turn=2), judgment("l", "elsewhere", "tie")]
    note = import_batch("three", [*answer_files, save("pair.jsonl", rows)]).notes[0]
    assert note.startswith("2 rows were skipped.")
    assert "line 1: Another judgment of this pair" in note and "line 3: It is about a model" in note


def test_pairs_that_were_graded_singly_have_one_verdict_and_no_order(save, answer_files):
    rows = [
        judgment("l", "m", "model_2") | {"m1_score": 4, "m2_score": 9, "g1_judgment": "[[4]]", "g2_judgment": "[[9]]"},
        judgment("n", "l", "model_2") | {"m1_score": 2, "m2_score": 4},
        judgment("m", "n", "model_2") | {"m1_score": -1, "m2_score": 2},
        judgment("l", "m", "tie"),
    ]
    import_batch("three", [*answer_files, save("pair.jsonl", rows)])
    run = Run.objects.get(judge__name="big-single-recorded")
    assert (run.strategy, run.calls.count(), Run.objects.get(judge__name="big-recorded").total) == ("single", 3, 1)
    outcomes = dict(run.outcomes.values_list("item__external_id", "value"))
    assert outcomes == {"1:l:m": "b", "1:l:n": "a", "1:m:n": "failed"}
    assert run.calls.get(verdict="b").reply.text == "l:\n[[4]]\n\nm:\n[[9]]"


def test_a_fault_in_a_second_judges_rows_leaves_nothing_of_the_first(save, answer_files):
    rows = [judgment("l", "m", "tie"), judgment("l", "m", "nobody") | {"judge": "other"}]
    with pytest.raises(InputError, match="“nobody” is not one of"):
        import_batch("three", [*answer_files, save("pair.jsonl", rows)])
    assert [model.objects.count() for model in (Batch, Run, Judge)] == [0, 0, 0]


@pytest.mark.django_db(transaction=True)
def test_a_question_with_ten_options_is_asked_in_ten_orders(save):
    rows = [{"prompt": f"Which is {n}?", "options": [*"0123456789"], "answer": "ABCDEFGHIJ"[n]} for n in (0, 9)]
    batch = import_batch("digits", [save("a.jsonl", rows)])
    run = judge_batch(batch, save_judge("sure", provider="simulated", parameters={"noise": 0}))
    assert (run.calls.count(), set(run.calls.values_list("verdict", flat=True))) == (20, {"a", "j"})
    assert report_on(batch)["judge_rate"]["value"] == 1


def test_the_command_maps_each_file(save):
    files = [
        save("new.csv", "prompt,Ours\np,x\n").path,
        save("old.jsonl", [{"prompt": "p", "said": {"text": "y"}}]).path,
    ]
    call_command("upload", *files, "--map", "new.csv:answer=Ours", "--map", "2:answer=said.text")
    assert ItemText.objects.get().answers == ["x", "y"]
