"""The Celery application that every app's tasks run on."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalsite.settings")

app = Celery("evalsite")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()

app.conf.beat_schedule = {
    task: {"task": task, "schedule": seconds, "options": {"expires": seconds}}
    for task, seconds in [
        ("judging.tasks.sweep", 5),
        ("judging.tasks.resume_uploads", 30),
        ("calibration.tasks.refresh_reports", 10),
        ("calibration.tasks.start_drift_checks", 600),
    ]
}
