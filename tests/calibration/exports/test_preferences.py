import json

import numpy as np
import pytest

from calibration.exports.mistakes import estimate_mistakes
from calibration.exports.preferences import choose_preferences
from calibration.exports.quality import measure_quality
from calibration.reports.frames import load_frame
from calibration.stats.sample import read_sample
from judging.batches.lookups import find_run
from judging.batches.saving import create_batch
from judging.errors import InputError
from judging.formats.layouts.rows import ItemRow
from judging.formats.layouts.verdicts_and_labels import read_labels, read_verdicts
from judging.formats.readers.sources import Source
from judging.runs.recorded import record_verdicts
from judging.uploads.importing import import_batch
from reviews.offline.draws import draw_items
from reviews.offline.importing import import_labels
from reviews.sampling.samples import catch_up
from tests.support.batches import load_ready, make_singles
from tests.support.exports import export_bytes, export_rows, give_labels, make_plain_pairs, record_outcomes

pytestmark = pytest.mark.django_db


def quality_of(criterion):
    return measure_quality(choose_preferences(criterion, find_run(criterion)))


def test_people_override_the_judge_and_only_outright_winners_stay():
    outcomes = ["a", "b", "tie", "conflict", "failed", "a", "conflict", "a", "a", "a"]
    criterion = record_outcomes(make_plain_pairs(12), dict(enumerate(outcomes)))
    give_labels(criterion, {5: "b", 6: "a", 7: "tie", 8: "unsure", 9: "a", 10: "b"})
    give_labels(criterion, {9: "b"}, reviewer="other")
    rows = export_rows(criterion, "preferences")
    assert [(row["prompt"], row["chosen"], row["rejected"], row["decided_by"]) for row in rows] == [
        ("Q0", "A0", "B0", "judge"),
        ("Q1", "B1", "A1", "judge"),
        ("Q5", "B5", "A5", "people"),
        ("Q6", "A6", "B6", "people"),
        ("Q10", "B10", "A10", "people"),
    ]
    quality = quality_of(criterion)
    assert (quality.rows, quality.by_people, quality.by_judge, quality.dropped) == (5, 3, 2, 7)
    assert quality.error_rate is None  # all of those labels were picked
    assert "no estimated error rate" in quality.notes[1]


def test_the_subjects_side_does_not_turn_the_choice():
    rows = [ItemRow("0", "Q", ["A", "B"], ["new", "old"]), ItemRow("1", "Q", ["A", "B"], ["old", "new"])]
    criterion = record_outcomes(create_batch("mirrored", "pair", rows), {0: "a", 1: "a"})
    assert [row["chosen"] for row in export_rows(criterion, "preferences")] == ["A", "A"]


def said(role, content):
    return [{"role": role, "content": content}]


@pytest.mark.parametrize("place", range(3))
def test_one_conversation_turns_every_row_into_messages(place):
    texts = ["Q", "A", "B"]
    texts[place] = talk = said("assistant", "Hi") + said("user", "More") + said("assistant", "No")
    rows = [ItemRow("0", "Plain", ["Yes", ""]), ItemRow("1", texts[0], texts[1:])]
    criterion = record_outcomes(create_batch("mixed", "pair", rows), {0: "a", 1: "a"})
    plain, other = ([row["prompt"], row["chosen"], row["rejected"]] for row in export_rows(criterion, "preferences"))
    assert plain == [said("user", "Plain"), said("assistant", "Yes"), said("assistant", "")]
    assert other[place] == talk


def test_text_that_looks_like_messages_stays_text_unless_messages_are_asked_for():
    spelled = json.dumps(said("user", "Hi"))
    criterion = record_outcomes(create_batch("text", "pair", [ItemRow("0", spelled, [spelled, "B"])]), {0: "a"})
    assert export_rows(criterion, "preferences")[0]["chosen"] == spelled
    assert export_rows(criterion, "chat-preferences")[0]["chosen"] == said("assistant", spelled)


def test_each_strata_error_weighs_by_its_rows_that_rest_on_the_judge():
    criterion = record_outcomes(make_plain_pairs(200), {n: "a" if n < 50 else "b" for n in range(200)})
    # Wrong in half of 48 labelled "a" and a tenth of 50 labelled "b", which leaves 2 and 100 rows to the judge.
    labels = {n: "ab"[n % 2] for n in range(48)} | {n: "b" if n % 10 else "tie" for n in range(50, 100)}
    give_labels(criterion, labels, sampling="random")
    quality = quality_of(criterion)
    assert (quality.rows, quality.by_judge) == (195, 102)
    assert quality.error_rate.value == pytest.approx((2 * 0.5 + 100 * 0.1) / 195)
    assert 0 < quality.error_rate.low < quality.error_rate.value < quality.error_rate.high < 0.15


def test_with_every_row_decided_by_people_there_is_nothing_to_estimate():
    criterion = record_outcomes(make_plain_pairs(4), dict.fromkeys(range(4), "a"))
    give_labels(criterion, dict.fromkeys(range(4), "b"))
    quality = quality_of(criterion)
    assert (quality.by_judge, quality.error_rate) == (0, None)
    assert "People decided every row" in quality.notes[1]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "judge"), [("llmbar", "chatgpt"), ("llmbar", "gpt4"), ("vicuna80", "gpt4")])
def test_the_interval_holds_a_real_judges_share_of_mistakes(shared_data, name, judge):
    folder = shared_data / "ready" / name
    criterion = load_ready(shared_data, name).criteria.get()
    run = record_verdicts(criterion, judge, read_verdicts(Source.at(folder / f"verdicts-{judge}.jsonl")))
    import_labels(criterion, read_labels(Source.at(folder / "labels.jsonl")))
    frame = load_frame(run, catch_up(criterion))
    frame = frame[frame.outcomes.equals("a") | frame.outcomes.equals("b")]
    mistakes, chance = 1 - frame.support(frame.outcomes), np.random.default_rng(0)
    for labels in (30, 100, len(frame) - 20):
        held = []
        for _ in range(500):
            unchecked = chance.permutation(len(frame)) >= labels
            sample = read_sample(frame.strata, np.where(unchecked, np.nan, mistakes), frame.prompts)
            found = estimate_mistakes(sample, unchecked)
            if found:
                held.append(found.low <= mistakes[unchecked].mean() <= found.high)
        assert len(held) > 450 and np.mean(held) >= 0.93


def test_a_files_own_claims_are_checked(tmp_path):
    path = tmp_path / "claims.jsonl"
    rows = [{"id": n, "prompt": f"Q{n}", "chosen": f"good {n}", "rejected": f"bad {n}"} for n in range(40)]
    path.write_text("\n".join(map(json.dumps, rows)))
    batch = import_batch("claims", [Source.at(path)])
    claims = dict(batch.items.values_list("external_id", "text__claim"))
    criterion = record_outcomes(batch, claims)
    draw_items(criterion, 40)
    other = {"a": "b", "b": "a"}
    give_labels(criterion, {id: other[claim] if int(id) < 10 else claim for id, claim in claims.items()})
    found = quality_of(criterion).claims
    assert (found.kept, found.upheld, found.rate.value) == (40, 30, pytest.approx(0.75))
    assert sum(row["chosen"].startswith("bad") for row in export_rows(criterion, "preferences")) == 10


def test_an_unjudged_batch_gives_an_empty_set():
    criterion = make_plain_pairs(3, claim="a").criteria.get()
    assert export_bytes(criterion, "preferences") == b""
    assert (quality_of(criterion).dropped, quality_of(criterion).claims.rate) == (3, None)


def test_what_cannot_be_trained_on_is_refused():
    with pytest.raises(InputError, match="only from a batch of pairs"):
        export_bytes(make_singles().criteria.get(), "preferences")
    with pytest.raises(InputError, match="these formats only: jsonl"):
        export_bytes(make_plain_pairs(1).criteria.get(), "preferences", "csv")
