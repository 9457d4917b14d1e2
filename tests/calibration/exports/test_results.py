import random

import pytest

from calibration.exports.files import open_export
from calibration.results.assessment import assess
from calibration.stats import corrected_rate
from judging.batches.deletion import delete_batch
from judging.batches.lookups import find_run
from judging.batches.saving import create_batch
from judging.errors import InputError
from judging.formats.layouts.rows import ItemRow
from judging.formats.readers.sources import Source
from judging.formats.writers import FORMULA_GUARD
from judging.judges.versions import save_judge
from judging.uploads.importing import import_batch
from reviews.offline.draws import draw_items
from tests.support.batches import make_choices, make_pairs, make_rankings, make_singles
from tests.support.exports import export_bytes, export_rows, give_labels, make_plain_pairs, record_outcomes
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db
FORMATS = ["jsonl", "csv", "parquet"]


@pytest.fixture
def messy():
    """Mirrored pairs that share prompts, with drawn, picked, disputed and cannot-tell labels, and unjudged items."""
    chance = random.Random(1)
    rows = [
        ItemRow(str(n), f"Q{n // 3}", [f"A{n}", f"B{n}"], ["new", "old"][:: 1 if n % 3 == 0 else -1])
        for n in range(330)
    ]
    values = ["a"] * 5 + ["b"] * 3 + ["tie", "conflict", "failed"]
    criterion = record_outcomes(create_batch("messy", "pair", rows), {n: chance.choice(values) for n in range(300)})
    drawn = [item.external_id for item in draw_items(criterion, 90)]
    give_labels(criterion, {id: chance.choice(["a", "a", "b", "tie"]) for id in drawn[:70]})
    give_labels(criterion, dict.fromkeys(drawn[70:80], "unsure"))
    for reviewer, label in [("one", "a"), ("two", "tie")]:
        give_labels(criterion, dict.fromkeys(drawn[80:], label), reviewer=reviewer)
    picked = [n for n in range(330) if str(n) not in drawn]
    give_labels(criterion, dict.fromkeys(picked[:20] + picked[-5:], "b"), sampling="picked")
    return criterion


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_the_rows_give_back_the_reports_figures(messy, format):
    report = assess(messy, find_run(messy), wait=True).report
    rows = [row for row in export_rows(messy, format=format) if row["outcome"]]
    weighed = [(row["weight"], row["label_score"], row["judge_score"]) for row in rows if row["weight"]]

    assert (report.labels.picked, report.labels.disputed, report.labels.unsure) == (20, 10, 10)
    assert (len(rows), len(weighed)) == (300, 80)
    assert sum(w for w, _, _ in weighed) == pytest.approx(300)
    assert sum(w * y for w, y, _ in weighed) / 300 == pytest.approx(report.rates.corrected.value)
    assert sum(row["judge_score"] for row in rows) / 300 == pytest.approx(report.rates.judged.value)
    q1 = sum(w * y * f for w, y, f in weighed) / sum(w * y for w, y, _ in weighed)
    assert q1 == pytest.approx(report.rates.q1.value)
    again = corrected_rate(
        [row["stratum"] for row in rows],
        [float("nan") if row["label_score"] is None else row["label_score"] for row in rows],
        clusters=[row["cluster"] for row in rows],
        unsure=[row["unsure"] for row in rows],
    )
    assert vars(again) == pytest.approx(vars(report.rates.corrected))


def test_outcome_and_label_name_the_files_sides_and_scores_are_the_subjects(messy):
    rows = export_rows(messy)
    mirrored = [row for row in rows if row["model_b"] == "new" and row["weight"] and row["label"] == "a"]
    assert mirrored and {row["label_score"] for row in mirrored} == {0}
    assert {(row["model_a"], row["judge_score"], row["stratum"]) for row in rows if row["outcome"] == "b"} == {
        ("new", 0, "b"),
        ("old", 1, "a"),
    }
    assert {row["label"] for row in rows if row["votes"] == ["a", "tie"]} == {None}
    assert sum(row["label"] == "b" and row["weight"] == 0 for row in rows) == 20
    assert [(row["outcome"], row["label"], row["weight"]) for row in rows[-5:]] == [(None, "b", None)] * 5


def test_two_strata_with_one_outcome_keep_different_names():
    batch = make_plain_pairs(6)
    record_outcomes(batch, dict.fromkeys(range(3), "a"), "first")
    criterion = record_outcomes(batch, dict.fromkeys(range(6), "a"), "second")
    assert [row["stratum"] for row in export_rows(criterion)] == ["a"] * 3 + ["a-2"] * 3


ODD = ["=1+1", "@x", "-2", "NA", "null", "", " two\r\nlines ", "中文\u2028😀", '[{"role": "user", "content": "hi"}]']
TALK = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}, {"role": "user", "content": "Go"}]


def make_odd(kind):
    size = {"pair": 2, "single": 1}.get(kind, 3)
    rows = [
        ItemRow(
            id=f"00{n}",
            prompt=TALK if n == 0 else f"={text}",
            answers=[text, "other", "third"][:size],
            models=() if kind == "choice" else ["=m", "n", "o"][:size],
            category="+1",
            reference=text,
            correct="b" if kind == "choice" else "",
            claim="b" if kind == "pair" else "",
            extra={"label": n, "nested": {"year": "2024"}},
        )
        for n, text in enumerate(ODD)
    ]
    return create_batch("odd", kind, rows)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("kind", ["pair", "single", "ranking", "choice"])
def test_export_then_upload_gives_back_the_same_items(tmp_path, kind, format):
    batch = make_odd(kind)
    if kind == "pair":
        give_labels(record_outcomes(batch, {"001": "a", "002": "conflict"}), {"001": "b"})
    path = tmp_path / f"again.{format}"
    path.write_bytes(export_bytes(batch.criteria.get(), format=format))
    again = import_batch("again", [Source.at(path)])
    assert (again.kind, again.item_count, again.digest) == (kind, len(ODD), batch.digest)


def test_no_cell_is_a_formula():
    criterion = record_outcomes(make_odd("pair"), {"001": "a"}, "=judge")
    give_labels(criterion, {"001": "a"}, reviewer="=cmd|' /c calc'!A1")
    for content in ("results", "labels", "calls"):
        cells = [cell for row in export_rows(criterion, content, "csv") for cell in row.values()]
        assert any(cell.startswith(f"{FORMULA_GUARD}=") for cell in cells)
        assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)


@pytest.mark.django_db(transaction=True)
def test_a_ranking_has_the_judges_order_and_people_override_its_best():
    run = judge_batch(make_rankings(count=6), save_judge("sim", provider="simulated", parameters={"noise": 0}))
    first = export_rows(run.criterion)[0]
    give_labels(run.criterion, {first["id"]: first["ranking"][-1]})
    labelled, *others = export_rows(run.criterion)
    assert labelled["best"] == labelled["label"] == first["ranking"][-1]
    assert len(others) == 5
    for row in others:
        quality = dict(zip("abc", row["extra"]["quality"], strict=True))
        assert row["outcome"] == row["best"] == row["ranking"][0] == max(quality, key=quality.get)
        assert row["best_answer"] == row["answers"]["abc".index(row["best"])]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("make", [make_pairs, make_singles, make_rankings, make_choices])
def test_a_batch_with_no_run_exports_its_items_in_order(make, format):
    rows = export_rows(make(count=12).criteria.get(), format=format)
    assert [row["id"] for row in rows] == [str(n) for n in range(1, 13)]
    assert not any(row["outcome"] or row["label"] for row in rows)


def test_rows_are_read_in_pieces_and_a_deletion_meanwhile_is_an_error(django_assert_max_num_queries):
    criterion = record_outcomes(make_plain_pairs(900), dict.fromkeys(range(900), "a"))
    export_bytes(criterion)
    with django_assert_max_num_queries(17):
        export_bytes(criterion)
    begun, not_begun = (open_export(criterion, find_run(criterion)).pieces for _ in range(2))
    next(begun)
    delete_batch(criterion.batch)
    for pieces in (begun, not_begun):
        with pytest.raises(InputError, match="not complete"):
            list(pieces)


def test_labels_that_arrive_during_an_export_do_not_upset_its_weights():
    criterion = record_outcomes(make_plain_pairs(20), dict.fromkeys(range(20), "a"))
    give_labels(criterion, {0: "a", 1: "b"}, sampling="random")
    pieces = open_export(criterion, find_run(criterion)).pieces
    before = export_bytes(criterion)
    give_labels(criterion, {1: "a", 2: "b"}, sampling="random", replace=True)
    assert b"".join(pieces) == before != export_bytes(criterion)
