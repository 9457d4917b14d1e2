"""A row per label that was ever given, oldest first."""

from collections.abc import Iterator

import numpy as np

from calibration.exports.evidence import Evidence
from calibration.exports.fetching import fetch_rows, list_ids
from calibration.exports.weights import Weighing
from calibration.stats.arrays import Codes
from judging.batches.lookups import in_pieces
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
    for piece in in_pieces(fetch_rows(labels, ids)):
        weighed = weighing.describe(np.array([label.entry.item_id for label in piece]))
        for label, stratum, weight in zip(piece, weighed["stratum"], weighed["weight"], strict=True):
            yield _describe(label) | {"stratum": stratum, "weight": weight}


def _describe(label: Label) -> dict[str, object]:
    return {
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
    }
