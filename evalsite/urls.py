from django.urls import include, path

from evalsite.changes.views import list_changes
from evalsite.server.health import report_health

urlpatterns = [
    path("", include("reviews.urls")),  # first, since a reviewer's key press is the commonest request
    path("health/", report_health, name="health"),
    path("changes/", list_changes, name="changes"),
    path("api/", include("evalsite.api.urls")),
    path("", include("evalsite.accounts.urls")),
    path("", include("calibration.urls")),
    path("", include("judging.urls")),
]
