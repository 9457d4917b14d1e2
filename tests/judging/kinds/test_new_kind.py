"""A kind that the source has never heard of needs only its KindSpec."""

import re
from statistics import mean

import pytest
from django.urls import reverse

from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.judges.versions import save_judge
from judging.kinds import SPECS, KindSpec
from judging.kinds.spec import Button
from reviews.models import Label
from tests.support.exports import export_rows
from tests.support.queues import expire_leases
from tests.support.results import holds, label_drawn, report_on
from tests.support.runs import judge_batch, read_outcomes

pytestmark = pytest.mark.django_db(transaction=True)

# What people give each item. The judge gives one more, up to 5.
STARS = {str(number): number % 5 + 1 for number in range(60)}


class StarsSpec(KindSpec):
    kind, sizes = "stars", range(1, 2)
    columns = {"answer": object, "model": str}
    task = {"en": "Score the answer from 1 to 5."}
    verdict_format = {"en": "`verdict` is 1, 2, 3, 4 or 5."}
    scores = {str(stars): (stars - 1) / 4 for stars in range(1, 6)}
    question = "How many stars?"
    headlines = {
        "corrected": "%(subject)s scores %(rate)s. The judge says %(judged)s.",
        "judged": "The judge says %(judged)s.",
    }

    def write_cells(self, answers, models, claim, correct):
        return [*answers, *models]

    def verdicts(self, size):
        return list(self.scores)

    def simulate_verdict(self, merits, tie_margin):
        return str(min(5, round(merits[0])))

    def buttons(self, size):
        return [Button(stars, (stars,), f"{stars} of 5") for stars in self.scores]


def share(stars):
    return (mean(stars) - 1) / 4


def test_scores_from_1_to_5_are_judged_reviewed_and_corrected(monkeypatch, admin_client):
    monkeypatch.setitem(SPECS, "stars", StarsSpec())
    rows = [ItemRow(id, f"Question {id}?", ["So."], ["new"], extra={"quality": stars}) for id, stars in STARS.items()]
    batch = create_batch("essays", "stars", rows)
    run = judge_batch(batch, save_judge("sim", provider="simulated", parameters={"noise": 0, "leniency": 1}))
    judged = {id: min(5, stars + 1) for id, stars in STARS.items()}
    assert read_outcomes(run) == {id: str(stars) for id, stars in judged.items()}
    assert report_on(batch)["judge_rate"]["value"] == pytest.approx(share(judged.values())) == 0.7

    review = reverse("review", args=[run.criterion_id])
    assert "How many stars?" in admin_client.get(review).text
    shown, given = admin_client.post(review).text, {}
    assert re.findall(r"(\d) of 5", shown) == list("12345")
    for _ in range(10):
        id, lease = re.search(r"Question (\d+)\?", shown)[1], re.search(r"[0-9a-f]{8}-[0-9a-f-]{27}", shown)[0]
        given[id] = str(STARS[id])
        fields = {"lease": lease, "choice": given[id]}
        shown = admin_client.post(reverse("review-label", args=[run.criterion_id]), fields).text
    assert dict(Label.objects.values_list("entry__item__external_id", "value")) == given

    expire_leases()
    label_drawn(batch, 50, lambda item: str(STARS[item.external_id]))
    found = report_on(batch)
    assert (found["labels"], found["corrected_rate"]["value"]) == (60, pytest.approx(share(STARS.values())))
    assert not holds(found["corrected_rate"], 0.7)
    page = admin_client.get(reverse("batch", args=[batch.pk])).text
    assert re.search(r"new scores 50% \(\d+ to \d+\)\. The judge says 70%\.", page)
    assert {row["id"]: (row["label_score"], row["judge_score"]) for row in export_rows(run.criterion)} == {
        id: (share([stars]), share([judged[id]])) for id, stars in STARS.items()
    }
