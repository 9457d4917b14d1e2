from django.urls import path

from judging.views import (
    batch_settings,
    housekeeping,
    judge_versions,
    judges,
    new_runs,
    rubric_runs,
    rubrics,
    runs,
    streams,
    uploads,
)

urlpatterns = [
    path("upload/", uploads.choose_files, name="upload"),
    path("upload/<uuid:upload_id>/", uploads.show_upload, name="upload-preview"),
    path("upload/<uuid:upload_id>/discard/", uploads.discard_upload, name="upload-discard"),
    path("batches/<int:batch_id>/settings/", batch_settings.edit_settings, name="batch-settings"),
    path("batches/<int:batch_id>/archive/", batch_settings.archive, name="batch-archive"),
    path("batches/<int:batch_id>/delete/", batch_settings.delete_batch, name="batch-delete"),
    path("batches/<int:batch_id>/criterion/", housekeeping.manage_criterion, name="criterion-manage"),
    path("batches/<int:batch_id>/rubric/", rubric_runs.apply, name="rubric-apply"),
    path("batches/<int:batch_id>/rubric/forecast/", rubric_runs.show_forecast, name="rubric-forecast"),
    path("series/<int:series_id>/stream/", streams.edit_stream, name="stream-edit"),
    path("rubrics/", rubrics.list_rubrics, name="rubrics"),
    path("rubrics/new/", rubrics.add_rubric, name="rubric-new"),
    path("rubrics/upload/", rubrics.upload_rubric, name="rubric-upload"),
    path("rubrics/<slug:rubric_id>/", rubrics.show_rubric, name="rubric"),
    path("rubrics/<slug:rubric_id>/edit/", rubrics.edit_rubric, name="rubric-edit"),
    path("rubrics/<slug:rubric_id>/delete/", rubrics.delete_rubric, name="rubric-delete"),
    path("rubrics/<slug:rubric_id>/download/", rubrics.download_rubric, name="rubric-download"),
    path("judges/", judges.list_judges, name="judges"),
    path("judges/new/", judges.add_judge, name="judge-new"),
    path("judges/<int:judge_id>/", judges.show_judge, name="judge"),
    path("judges/<int:judge_id>/edit/", judges.edit_judge, name="judge-edit"),
    path("judges/<int:judge_id>/diff/", judge_versions.show_diff, name="judge-diff"),
    path("judges/<int:judge_id>/revert/", judge_versions.revert, name="judge-revert"),
    path("judges/<int:judge_id>/test/", judges.test_judge, name="judge-test"),
    path("judges/<int:judge_id>/manage/", housekeeping.manage_judge, name="judge-manage"),
    path("batches/<int:batch_id>/runs/", runs.list_runs, name="runs"),
    path("batches/<int:batch_id>/runs/new/", new_runs.new_run, name="run-new"),
    path("batches/<int:batch_id>/runs/forecast/", new_runs.show_forecast, name="run-forecast"),
    path("batches/<int:batch_id>/runs/series/", new_runs.judge_as_before, name="run-series"),
    path("batches/<int:batch_id>/runs/import/", new_runs.import_verdicts, name="run-import"),
    path("runs/<int:run_id>/", runs.show_run, name="run"),
    path("runs/<int:run_id>/progress/", runs.show_progress, name="run-progress"),
    *(
        path(f"runs/<int:run_id>/{action}/", runs.steer_run, {"action": action}, name=f"run-{action}")
        for action in ("pause", "resume", "cancel", "retry", "cap")
    ),
]
