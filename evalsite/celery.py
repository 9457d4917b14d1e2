"""The Celery application that every app's tasks run on."""

import os

from celery import Celery
from celery.signals import setup_logging

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalsite.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # Django's checks would load every page into each worker.

app = Celery("evalsite")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()

# Nothing here steers workers through the broker, and its mailboxes are one more thing to lose when Redis restarts.
app.conf.worker_enable_remote_control = False
app.conf.beat_schedule = {
    task: {"task": task, "schedule": seconds, "options": {"expires": seconds}}
    for task, seconds in [
        ("judging.tasks.sweep", 5),
        ("judging.tasks.resume_uploads", 30),
        ("judging.tasks.tend_streams", 10),
        ("calibration.tasks.refresh_reports", 10),
        ("calibration.tasks.resume_suggestions", 5),
        ("calibration.tasks.start_drift_checks", 600),
    ]
}


@setup_logging.connect
def _keep_logging(**_details: object) -> None:
    """With a receiver here, Celery adds no handlers of its own, which would not hide secrets as the settings' do."""
