from django.urls import include, path

from evalsite.changes.views import list_changes
from evalsite.server.health import report_health

urlpatterns = [
    path("health/", report_health, name="health"),
    path("changes/", list_changes, name="changes"),
    path("api/", include("evalsite.api.urls")),
    path("", include("evalsite.accounts.urls")),
    path("", include("calibration.urls")),
    path("", include("reviews.urls")),
    path("", include("judging.urls")),
]
