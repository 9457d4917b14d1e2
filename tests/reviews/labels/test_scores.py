"""Labels on a scale, and the gold score."""

import pytest
from django.urls import reverse

from judging.errors import InputError
from judging.kinds.scales import Scale
from judging.kinds.score import ScoreSpec
from reviews.labels.choices import read_label
from reviews.models import Label
from reviews.queue.leases import save_label, serve_next
from reviews.queue.status import read_status
from tests.support.results import run_command
from tests.support.scales import judge_by, make_answers, read_report, vote_on

FIVE = ScoreSpec(Scale(1, 5))


@pytest.mark.parametrize(
    ("votes", "gold"),
    [
        ("4", "4"),
        ("2 4", "3"),
        ("3 4 4", "3.6667"),
        ("1 4", ""),
        ("2 2 5", ""),
        ("1.1 3.1", "2.1"),
        ("3 unsure", ""),
        ("3 4 unsure", "3.5"),
        ("3 unsure unsure", "unsure"),
        ("", ""),
    ],
)
def test_the_gold_score_is_the_mean_unless_votes_are_over_half_the_scale_apart(votes, gold):
    assert FIVE.choose_gold(votes.split()) == gold


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("4", "4"),
        ("4.0", "4"),
        ("3,5", "3.5"),
        ("４", "4"),
        ("4/5", "4"),
        ("3.5e+00", "3.5"),
        ("Cannot tell", "unsure"),
    ],
)
def test_a_score_is_read_however_it_is_spelled(text, label):
    assert read_label(FIVE, 1, text) == label


@pytest.mark.parametrize("text", ["0", "5.00001", "-1", "4/10", "3-4", "nan", "inf", "1e0", "pass", ""])
def test_a_label_off_the_scale_is_refused_and_never_clipped(text):
    with pytest.raises(InputError, match="a number from 1 to 5, unsure"):
        read_label(FIVE, 1, text)


@pytest.mark.parametrize(("scale", "keys"), [((1, 5), "12345"), ((1, 10), "1234567890"), ((0, 10), "0123456789T")])
def test_each_level_has_one_key(scale, keys):
    assert "".join(button.keys[0] for button in ScoreSpec(Scale(*scale)).buttons(1)) == keys


@pytest.mark.django_db(transaction=True)
def test_a_dispute_counts_as_its_mean_until_it_is_ruled_on(admin, admin_client):
    criterion = judge_by(make_answers(2), "clarity", lambda at: 3, words={"1": "Unreadable"})
    vote_on(criterion, {0: 1, 1: 2}, reviewer="first")
    vote_on(criterion, {0: 5, 1: 4}, reviewer="second")
    assert (read_status(criterion).disputed, read_report(criterion)["corrected_mean"]["value"]) == (1, 3)
    assert "<strong>1 · Unreadable</strong>" in admin_client.post(reverse("adjudicate", args=[criterion.pk])).text
    save_label(criterion, admin, serve_next(criterion, admin, Label.Source.RULING).pk, "5")
    assert (read_status(criterion).disputed, read_report(criterion)["corrected_mean"]["value"]) == (0, 4)


@pytest.mark.django_db(transaction=True)
def test_two_scales_do_not_share_their_buttons(admin_client):
    for name, scale, words in [("a", "1-3", {"3": "Best"}), ("b", "1-3", {"3": "Top"}), ("c", "0-4", {})]:
        criterion = judge_by(make_answers(2, name), "clarity", lambda at: 2, scale, words)
        page = admin_client.post(reverse("review", args=[criterion.pk])).text
        assert page.count('name="choice"') == len(criterion.scale.levels) + 1
        assert [said for said in ("Best", "Top") if said in page] == list(words.values())


@pytest.mark.django_db(transaction=True)
def test_the_history_of_labels_can_be_imported_again(tmp_path):
    first, second = (judge_by(make_answers(3, name), "clarity", lambda at: 2, "0-10") for name in "ab")
    vote_on(first, {0: 0, 1: 9.66667, 2: "unsure"})
    run_command("export", "a", "--content", "labels", "-o", tmp_path / "labels.csv")
    run_command("label", "b", tmp_path / "labels.csv", "--criterion", "clarity")
    assert sorted(second.sample.entries.values_list("gold", flat=True)) == ["0", "9.6667", "unsure"]
