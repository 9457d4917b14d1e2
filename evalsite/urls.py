from django.urls import include, path

urlpatterns = [
    path("", include("evalsite.accounts.urls")),
    path("", include("calibration.urls")),
    path("", include("reviews.urls")),
    path("", include("judging.urls")),
]
