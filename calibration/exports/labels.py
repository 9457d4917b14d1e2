"""A row per label that was ever given, oldest first."""

from collections.abc import Iterator

from calibration.exports.evidence import Evidence
from calibration.exports.fetching import fetch_rows, list_ids
from calibration.exports.weights import Weighing
from calibration.stats.arrays import Codes
from reviews.models import Label

LABEL_COLUMNS: dict[str, type] = {
    "id": str,
    "reviewer": str,
    "label": str,
    "standing": bool,
    "gold": str,
    "source": str,
    "order": str,
    "seconds": float,
    "note": str,
    "simulated": bool,
    "created_at": str,
    "stratum": str,
    "weight": float,
}


def list_labels(evidence: Evidence) -> Iterator[dict[str, object]]:
    return _list_rows(list_ids(Label.objects.filter(entry__sample=evidence.sample)), Weighing(evidence))


def _list_rows(ids: Codes, weighing: Weighing) -> Iterator[dict[str, object]]:
    labels = Label.objects.select_related("entry__item")
    for label in fetch_rows(labels, ids):
        yield {
            "id": label.entry.item.external_id,
            "reviewer": label.reviewer,
            "label": label.value,
            "standing": label.standing,
            "gold": label.gold or None,
            "source": label.source,
            "order": label.order or None,
            "seconds": label.seconds,
            "note": label.note,
            "simulated": label.simulated,
            "created_at": label.created_at.isoformat(),
            **weighing.describe(label.entry.item_id),
        }
