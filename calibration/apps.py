from typing import Any

from django.apps import AppConfig

from reviews.signals import labels_imported


class CalibrationConfig(AppConfig):
    name = "calibration"

    def ready(self) -> None:
        labels_imported.connect(_adapt_allocation)


def _adapt_allocation(criterion_id: int, **details: Any) -> None:
    """Drawing and labelling by command involves no worker and no report, so the allocation adapts here."""
    # Imported late: SciPy would slow the start of every command.
    from calibration.reports.allocation import adapt_allocation
    from reviews.models import Sample

    adapt_allocation(Sample.objects.get(criterion=criterion_id))
