import json

import krippendorff
import pytest
from django.urls import reverse

from calibration.analysis import reviewers
from calibration.analysis.reviewers import assess_team
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.formats.layouts.verdicts_and_labels import LabelRow, read_labels
from judging.formats.readers.sources import Source
from reviews.models import Label
from reviews.offline.importing import import_labels
from reviews.queue.leases import save_label, serve_next
from tests.support.batches import make_pairs
from tests.support.queues import criterion_of, judged, label_ids

pytestmark = pytest.mark.django_db


@pytest.fixture
def criterion():
    """The judge says a, except for a conflict on item 4. Item 5 has only one definite vote."""
    criterion = judged(make_pairs(), lambda number: "conflict" if number == 4 else "a")
    votes = {"x": "a a b a a", "y": "a b b a unsure"}
    rows = [LabelRow("", str(n), label, name) for name in votes for n, label in enumerate(votes[name].split(), 1)]
    import_labels(criterion, rows)
    return criterion


def test_people_and_judge_are_compared_on_the_same_items(criterion):
    team = assess_team(criterion, criterion.runs.get())
    assert (team.shared, team.people.value, team.judge.value) == (4, 0.75, 0.375)
    assert team.alpha == pytest.approx(1 - 7 * 2 / (2 * 5 * 3))
    assert [(each.name, each.count, each.unsure, each.agreement.value) for each in team.reviewers] == [
        ("x", 5, 0, 0.75),
        ("y", 5, 1, 0.75),
    ]


def test_a_replaced_vote_no_longer_counts(criterion):
    label_ids(criterion, [2], "a", reviewer="y")
    team = assess_team(criterion, None)
    assert (team.alpha, team.judge, team.reviewers[1].count) == (1, None, 5)


def test_many_labels_are_sampled_but_all_are_counted(criterion, monkeypatch):
    monkeypatch.setattr(reviewers, "HEAD", 2)
    team = assess_team(criterion, None)
    head = criterion.batch.items.filter(external_id__in=list("12345")).order_by("key")[:2]
    shared = sum(item.external_id != "5" for item in head)
    assert (team.partial, team.shared, team.reviewers[0].count) == (True, shared, 5)


def test_someone_who_always_presses_left_is_noticed(reviewer):
    criterion = judged(make_pairs())
    lease = serve_next(criterion, reviewer)
    while lease:
        lease = save_label(criterion, reviewer, lease.pk, "left")[1]
    Label.objects.update(seconds=4)
    Label.objects.filter(pk=Label.objects.first().pk).update(seconds=4000)
    [found] = assess_team(criterion, None).reviewers
    assert (found.left_share.value, found.leans, found.seconds, found.agreement) == (1, True, 4, None)


def test_alpha_on_pandalm_equals_an_independent_librarys(shared_data):
    [path] = (shared_data / "upstream" / "pandalm").glob("testset*.json")
    rows = json.loads(path.read_text())
    criterion = criterion_of(create_batch("pandalm", "pair", [ItemRow(str(row["idx"]), "Q", ["", ""]) for row in rows]))
    assert import_labels(criterion, read_labels(Source.at(path))).added == 2997
    ratings = [[row[f"annotator{number}"] for row in rows] for number in (1, 2, 3)]
    assert assess_team(criterion, None).alpha == pytest.approx(
        krippendorff.alpha(ratings, level_of_measurement="nominal")
    )


def test_the_page_shows_the_figures_and_marks_simulated_labels(criterion, admin_client):
    label_ids(criterion, [9], reviewer="<script>", simulated=True)
    text = admin_client.get(reverse("reviewers", args=[criterion.batch_id])).text
    assert all(part in text for part in ("75%", "0.53", '&lt;script&gt; <span class="badge warning">simulated'))
    empty = admin_client.get(reverse("reviewers", args=[make_pairs("empty").pk]))
    assert "Nobody has labelled yet" in empty.text
