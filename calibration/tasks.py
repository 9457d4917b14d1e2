"""The tasks. Each may arrive twice, late or never: the database says what is left to do."""

from celery import shared_task

from calibration.alerts.notifications import send_notifications
from calibration.reports.drift_checks import start_due_checks
from calibration.results.updates import update_comparison_goals, update_outdated_runs
from calibration.suggestions.steering import wake_running
from calibration.suggestions.working import advance
from judging.tasks import detach


@shared_task
def refresh_reports() -> None:
    update_outdated_runs()
    update_comparison_goals()
    send_notifications()


@shared_task
def start_drift_checks() -> None:
    start_due_checks()


@shared_task
def work_suggestion(suggestion_id: str) -> None:
    detach(f"suggestion {suggestion_id}", lambda: advance(int(suggestion_id)))


@shared_task
def resume_suggestions() -> None:
    wake_running()
