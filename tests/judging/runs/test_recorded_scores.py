import json
import random
from statistics import fmean

import pytest

from judging.batches.criteria import add_criterion
from judging.batches.saving import create_batch
from judging.errors import InputError
from judging.formats.layouts.rows import ItemRow
from judging.formats.layouts.verdicts_and_labels import read_verdicts
from judging.formats.readers.sources import Source
from judging.judges.versions import save_judge
from judging.kinds.scales import read_scale
from judging.models import Run
from judging.runs.engine import work_until_done
from judging.runs.recorded import record_verdicts
from judging.runs.starting import start_run
from judging.uploads.importing import ImportOptions, import_batch
from tests.support.batches import make_pairs, make_singles
from tests.support.exports import export_bytes

pytestmark = pytest.mark.django_db


def scaled(batch, scale="1-5"):
    return add_criterion(batch, f"on {scale}", scale=read_scale(scale))


def record(criterion, source):
    rows = read_verdicts(source)
    return record_verdicts(criterion, "elsewhere", rows, rows.skips), " ".join(rows.notes)


def scores(run):
    rows = run.outcomes.values_list("item__external_id", "value", "score")
    return {id: None if value == "failed" else run.criterion.scale.score_at(share) for id, value, share in rows}


def grade(question, turn, score, model="new"):
    said = {"judge": ["gpt-4", "single-v1"], "judgment": f"Rating: [[{score}]]", "score": score, "turn": turn}
    return {"question_id": question, "model": model, **said}


@pytest.mark.parametrize("column", ["verdict", "Score"])
def test_scores_are_read_as_spreadsheets_save_them(save, column):
    criterion = scaled(make_singles(count=6), "0-5")
    source = save("v.csv", f"id;{column};probability\n1;4.0;\n2;2,66667;0,5\n3;4/5;\n4;Error;\n5;0;\n6;2,5E-04;\n")
    run, _notes = record(criterion, source)
    calls = run.calls.order_by("item").values_list("verdict", "probabilities")
    assert list(calls) == [(verdict, None) for verdict in ("4", "2.6667", "4", "", "0", "0.0003")]
    assert list(run.outcomes.order_by("item").values_list("value", flat=True)) == ["4", "3", "4", "failed", "0", "0"]
    assert scores(run)["2"] == pytest.approx(2.6667)
    assert record(criterion, source)[0] == run


@pytest.mark.parametrize("verdict", ["6", "-1", "0.99999", "4/10", "3-4", "pass", "", "tie (inconsistent)"])
def test_a_row_off_the_scale_refuses_the_file(save, verdict):
    with pytest.raises(InputError, match=r"row 3: The verdict “.*” is neither a number from 1 to 5 nor error"):
        record(scaled(make_singles(count=2)), save("v.csv", f"id,verdict\n1,4\n2,{verdict}\n"))
    assert not Run.objects.exists()


def test_no_row_is_ever_clipped():
    chance, batch = random.Random(7), make_singles(count=1)
    for scale in ("1-5", "0-1", "0-10", "3-7"):
        spec = scaled(batch, scale).spec
        for _ in range(500):
            score = round(chance.choice(spec.span) + chance.gauss(0, 1) / 10 ** chance.randrange(7), 9)
            found = spec.read_verdict(json.dumps(score), 1)
            if spec.span[0] <= score <= spec.span[1]:
                assert float(found) == pytest.approx(score, abs=5.1e-5)
                assert len(found) <= 6
            else:
                assert found is None


@pytest.mark.parametrize("rows", [[{"id": 1, "verdict": 3.5}], [grade(1, 1, 9)]])
def test_scores_need_a_scale(save, rows):
    with pytest.raises(InputError, match=r"the criterion has no scale.*addcriterion --scale"):
        record(make_singles(count=1).criteria.get(), save("v.jsonl", rows))


def test_mt_benchs_scores_are_not_for_pairs(save):
    with pytest.raises(InputError, match="as a batch of single answers"):
        record(make_pairs(count=1).criteria.get(), save("v.jsonl", [grade(1, 1, 9)]))


@pytest.mark.parametrize("columns", ["id,verdict\n1,4\n1,5", "id,verdict,round\n1,4,0\n1,5,0"])
def test_two_scores_for_one_call_are_refused(save, columns):
    with pytest.raises(InputError, match="An earlier row already has"):
        record(scaled(make_singles(count=1)), save("v.csv", columns))


def test_an_items_turns_are_averaged(save):
    talk = [{"role": role, "content": "So."} for role in ("assistant", "user", "assistant")]
    answers = {"1:new": talk, "2:new": talk, "3:new": talk, "4:new": "So.", "5:new": talk}
    batch = create_batch("talks", "single", [ItemRow(id, "Well?", [answer], ["new"]) for id, answer in answers.items()])
    given = [(1, 2, 5), (1, 1, 8), (2, 1, 9), (2, 2, -1), (3, 1, -1), (3, 2, 4), (3, 1, 6), (4, 1, 2), (4, 2, 9)]
    rows = [*(grade(*each) for each in given), grade(5, 1, 7), grade(1, 1, 1, "other")]
    run, notes = record(scaled(batch, "1-10"), save("v.jsonl", rows))
    assert scores(run) == pytest.approx({"1:new": 6.5, "2:new": None, "3:new": 5, "4:new": 2, "5:new": 7})
    reply = run.calls.get(item__external_id="1:new").reply.text
    assert reply == "turn 1: 8\nRating: [[8]]\n\nturn 2: 5\nRating: [[5]]"
    assert all(words in notes for words in ("3 rows", "same turn", "not in the item's answer", "not in the batch"))


@pytest.mark.parametrize("models", [["phi-3-dpo"], ["phi-3", "phi-3-dpo"]])
def test_mt_benchs_own_file_gives_mt_benchs_mean(shared_data, models):
    folder = shared_data / "upstream/formats/mtbench"
    files = ["question.jsonl", *(f"model_answer/{model}.jsonl" for model in models)]
    batch = import_batch("mt", [Source.at(folder / name) for name in files], ImportOptions(kind="single"))
    path = folder / "model_judgment/gpt-4_single.jsonl"
    run, notes = record(scaled(batch, "1-10"), Source.at(path))
    published = fmean(json.loads(line)["score"] for line in path.read_text().splitlines())
    assert (run.total, notes, fmean(scores(run).values())) == (80, "", pytest.approx(published))


def test_a_real_judges_scores_give_their_known_mean(shared_data):
    folder = shared_data / "scored/topical-chat"
    criterion = scaled(import_batch("chat", [Source.at(folder / "items.jsonl")]), "1-3")
    run, _notes = record(criterion, Source.at(folder / "verdicts-unieval-coherence.jsonl"))
    assert fmean(scores(run).values()) == pytest.approx(2.484, abs=5e-4)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("format", "options"), [("csv", {}), ("jsonl", {"rounds": 3}), ("parquet", {"panel": ["two", "three"]})]
)
def test_the_calls_can_be_imported_again(tmp_path, format, options):
    for name in ("one", "two", "three"):
        save_judge(name, provider="simulated", parameters={"noise": 1, "failure_rate": 0.3})
    criterion, path = scaled(make_singles(count=12)), tmp_path / f"calls.{format}"
    judged = scores(work_until_done(start_run(criterion, "one", **options)))
    path.write_bytes(export_bytes(criterion, "calls", format))
    assert None in judged.values()
    assert scores(record(criterion, Source.at(path))[0]) == pytest.approx(judged, abs=1e-4)
