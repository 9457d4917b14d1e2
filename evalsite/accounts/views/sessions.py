"""The sign-in page."""

from typing import Any

from django.contrib.auth.views import LoginView

from evalsite.accounts.forms import SignInForm
from evalsite.accounts.identities import provider_name
from evalsite.accounts.people import active_admins


class SignInView(LoginView):
    form_class = SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, provider=provider_name(), no_admin=not active_admins().exists())
