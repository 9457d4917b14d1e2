"""Files as their makers published them."""

import json
from collections import Counter

import pytest

from judging.batches.lookups import find_criterion
from judging.formats.layouts.verdicts_and_labels import read_labels, read_verdicts
from judging.formats.readers.sources import Source
from judging.models import Run
from judging.runs.recorded import record_verdicts
from judging.uploads.importing import import_batch
from tests.support.files import read, refusal, start_reading

MT_BENCH = ["formats/mtbench/question.jsonl", "formats/mtbench/model_answer/phi-3.jsonl"]
MT_BENCH_DPO = "formats/mtbench/model_answer/phi-3-dpo.jsonl"
MT_JUDGMENTS = "formats/mtbench/model_judgment/gpt-4_pair.jsonl"


@pytest.fixture
def files(shared_data):
    def find(*patterns):
        return [Source.at(path) for pattern in patterns for path in sorted((shared_data / "upstream").glob(pattern))]

    return find


def load(source):
    return [json.loads(line) for line in source.path.read_bytes().splitlines()]


@pytest.mark.parametrize(
    ("patterns", "kind", "count"),
    [
        ([*MT_BENCH, MT_BENCH_DPO], "pair", 80),
        (MT_BENCH, "single", 80),
        (["formats/mtbench-ja/*.jsonl"], "pair", 80),
        (["formats/arena-hard/question.jsonl", "formats/arena-hard/model_answer/*"], "pair", 500),
        (["formats/arena-hard/model_answer/*"], "pair", 500),
        (["formats/arena-hard/model_answer/*0314*"], "single", 500),
        (["formats/trl-conversational-tulu/*.jsonl"], "pair", 100),
        (["formats/llamafactory/*.json"], "pair", 100),
        (["pandalm/testset-v1.json"], "pair", 999),
        (["mingli/data.json"], "choice", 160),
        (["mmlu/*.csv"], "choice", 633),
        (["mmlu/anatomy*"], "choice", 135),
    ],
)
def test_counts(files, patterns, kind, count):
    reading = start_reading(*files(*patterns))
    assert (reading.kind, len(list(reading.rows())), reading.skipped) == (kind, count, 0)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("formats/mtbench/question.jsonl", "together with the models' answer files"),
        (MT_BENCH_DPO, "Add the question file"),
        (MT_JUDGMENTS, "These judgments come without the texts"),
        ("formats/mtbench/model_judgment/gpt-4_single.jsonl", "has verdicts or labels"),
        ("formats/arena-hard/arena_hard_battles.jsonl", "has verdicts or labels"),
        ("nq301/NQ301_text-davinci-003.tsv", "row 6: The header has 5 cells and this row has 4. A tab is missing"),
        ("nq301/NQ301_human.tsv", "--map id="),
    ],
)
def test_files_that_cannot_be_a_batch_say_why(files, pattern, cause):
    assert cause in refusal(*files(pattern))


def test_nq301_is_read_once_its_rows_are_numbered(files):
    assert len(read(*files("nq301/NQ301_human.tsv"), id="")) == 1490


def test_mt_bench_conversations_are_whole(files):
    questions, replies, _other = sources = files(*MT_BENCH, MT_BENCH_DPO)
    question, reply, item = load(questions)[0]["turns"], load(replies)[0]["choices"][0]["turns"], read(*sources)[0]
    assert (item.id, item.prompt, item.category) == ("81", question[0], "writing")
    assert [turn["content"] for turn in item.answers[0]] == [reply[0], question[1], reply[1]]


def count_winners(run):
    outcomes = run.outcomes.select_related("item")
    return Counter(dict(zip("ab", o.item.model_names, strict=True)).get(o.value, o.value) for o in outcomes)


@pytest.mark.django_db
@pytest.mark.parametrize("step", [1, -1])
def test_mt_bench_judgments_become_verdicts_whichever_model_is_on_side_a(files, step):
    sources = files(*[*MT_BENCH, MT_BENCH_DPO][::step], MT_JUDGMENTS)
    batch = import_batch("mt", sources)
    run = Run.objects.get()
    winners = count_winners(run)
    assert (run.total, winners["phi-3"], winners["phi-3-dpo"], winners["tie"], winners["failed"]) == (75, 18, 20, 8, 2)
    assert "first turn only" in batch.notes[-1]
    assert import_batch("mt", sources) == batch
    assert record_verdicts(find_criterion(batch), "gpt-4-recorded", read_verdicts(sources[-1])) == run
    assert Run.objects.count() == 1


@pytest.mark.django_db
def test_judgments_with_their_texts_are_a_batch_and_a_run(files):
    import_batch("ja", files("formats/mtbench-ja/*.jsonl"))
    winners = count_winners(Run.objects.get())
    assert winners == {"cyberagent--calm2-7b-chat": 56, "openai--text-davinci-003": 12, "conflict": 12}


def test_llamafactory_keeps_its_system_prompts_and_history(files):
    rows = read(*files("formats/llamafactory/*.json"))
    assert Counter(len(row.prompt) if isinstance(row.prompt, list) else 1 for row in rows) == {
        1: 34,
        2: 29,
        5: 20,
        7: 17,
    }


def test_pandalm_and_its_three_annotators(files):
    [source] = files("pandalm/testset-v1.json")
    rows, first = read(source), json.loads(source.path.read_bytes())[0]
    assert (rows[0].prompt, rows[0].models) == (f"{first['instruction']}\n\n{first['input']}", ["bloom-7b", "llama-7b"])
    answers = Counter(answer for row in rows for answer in row.answers)
    assert (answers[""], answers["true"]) == (54, 6)
    labels = list(read_labels(source))
    assert len(labels) == 3 * 999
    assert Counter(row.label for row in labels if row.reviewer == "annotator1") == {"a": 427, "b": 475, "tie": 97}


def test_mingli_prompts_have_the_birth_details(files):
    [source] = files("mingli/data.json")
    rows, questions = read(source), json.loads(source.path.read_bytes())["questions"]
    assert [row.prompt for row in rows] == [f"{q['birth_info']['raw']}\n\n{q['question']}" for q in questions]
    assert Counter(row.correct for row in rows) == {"a": 33, "b": 49, "c": 40, "d": 38}


def test_mmlu_keeps_its_first_question_and_takes_each_file_as_a_category(files):
    rows = read(*files("mmlu/*.csv"))
    assert (rows[0].id, rows[0].answers, rows[0].correct) == ("abstract_algebra_test:1", ["0", "4", "2", "6"], "b")
    assert sorted(Counter(row.category for row in rows).values()) == [100, 100, 100, 135, 198]
