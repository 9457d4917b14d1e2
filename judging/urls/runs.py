from django.urls import path

from judging.views import new_runs, runs

urlpatterns = [
    path("batches/<int:batch_id>/runs/", runs.list_runs, name="runs"),
    path("batches/<int:batch_id>/runs/new/", new_runs.new_run, name="run-new"),
    path("batches/<int:batch_id>/runs/forecast/", new_runs.show_forecast, name="run-forecast"),
    path("batches/<int:batch_id>/runs/import/", new_runs.import_verdicts, name="run-import"),
    path("runs/<int:run_id>/", runs.show_run, name="run"),
    path("runs/<int:run_id>/progress/", runs.show_progress, name="run-progress"),
    *(
        path(f"runs/<int:run_id>/{action}/", runs.steer_run, {"action": action}, name=f"run-{action}")
        for action in ("pause", "resume", "cancel", "retry")
    ),
]
