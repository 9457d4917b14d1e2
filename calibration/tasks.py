"""The periodic tasks. Each may arrive twice, late or never: the database says what is left to do."""

import logging
from collections.abc import Callable

from celery import shared_task
from django.core.exceptions import ObjectDoesNotExist

from calibration.alerts.notifications import send_alerts
from calibration.reports.cache import claim_outdated, refresh_report
from calibration.reports.drift_checks import start_due_checks
from calibration.results.assessment import assess
from judging.models import Run

logger = logging.getLogger(__name__)


@shared_task
def refresh_reports() -> None:
    def renew(run: Run) -> None:
        if claim_outdated(run):
            refresh_report(run)
            assess(run.criterion, run)

    _for_each_run(renew)
    send_alerts()


@shared_task
def start_drift_checks() -> None:
    """Also look again at the alerts that time alone, or another run, can raise or resolve."""
    start_due_checks()
    _for_each_run(lambda run: assess(run.criterion, run))


def _for_each_run(visit: Callable[[Run], object]) -> None:
    runs = Run.objects.filter(purpose=Run.Purpose.EVALUATION, concluded__gt=0, criterion__batch__ready=True)
    for run in runs.select_related("judge", "criterion__batch"):
        try:
            visit(run)
        except ObjectDoesNotExist:
            continue  # its batch has been deleted
        except Exception:
            logger.exception("The report on run %s could not be made.", run.pk)
