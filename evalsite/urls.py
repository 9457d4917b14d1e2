from django.contrib.auth.views import LoginView
from django.urls import include, path

urlpatterns = [
    path("login/", LoginView.as_view(), name="login"),
    path("", include("calibration.urls")),
    path("", include("reviews.urls")),
    path("", include("judging.urls")),
]
