from django.urls import path

from judging.views import batch_settings, uploads

urlpatterns = [
    path("upload/", uploads.choose_files, name="upload"),
    path("upload/<uuid:upload_id>/", uploads.show_upload, name="upload-preview"),
    path("upload/<uuid:upload_id>/discard/", uploads.discard_upload, name="upload-discard"),
    path("batches/<int:batch_id>/settings/", batch_settings.edit_settings, name="batch-settings"),
    path("batches/<int:batch_id>/delete/", batch_settings.delete_batch, name="batch-delete"),
]
