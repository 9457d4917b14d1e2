from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path
from django.views.i18n import set_language

from evalsite.accounts.views import links

urlpatterns = [
    path("login/", LoginView.as_view(), name="login"),
    path("logout/", login_not_required(LogoutView.as_view(next_page="login")), name="logout"),
    path("language/", login_not_required(set_language), name="set_language"),
    path("link/<slug:secret>/", links.follow_link, name="link"),
]
