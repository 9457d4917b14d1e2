from django.urls import include, path

from evalsite.health import report_health

urlpatterns = [
    path("health/", report_health, name="health"),
    path("", include("evalsite.accounts.urls")),
    path("", include("calibration.urls")),
    path("", include("reviews.urls")),
    path("", include("judging.urls")),
]
