"""A person's own account. Every role has one, so these views ask only for a sign-in."""

from collections.abc import Callable
from typing import Any

from csp.decorators import csp_replace
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.core.exceptions import PermissionDenied
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.http import require_POST, require_safe

from evalsite.accounts import people, tokens
from evalsite.accounts.forms import ChangePasswordForm, NewPasswordForm, TokenForm
from evalsite.accounts.identities import provider_name
from evalsite.accounts.models import User
from evalsite.accounts.new_secrets import NewSecret, redirect_to_secret, shows_secret
from evalsite.accounts.throttling import check_password
from evalsite.accounts.visitors import current_user
from judging.errors import errors_on
from judging.signals import log_change

# Browsers apply form-action to redirects too, and this page's "Connect" redirects to the provider.
_forms_may_leave: Callable[..., Any] = csp_replace({"form-action": None})


@_forms_may_leave
@require_safe
@shows_secret
def show_account(request: HttpRequest, **secret: Any) -> HttpResponse:
    return _page(request, **secret)


@_forms_may_leave
@require_POST
def change_password(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    form_class = _password_form_for(user)
    if form_class is None:
        raise PermissionDenied
    form = form_class(request.POST)
    if form.is_valid():
        with errors_on(form):
            if "current" in form.fields:
                check_password(request, user.username, form.cleaned_data["current"])
            people.set_password(user, form.cleaned_data["password"])
            update_session_auth_hash(request, user)
            log_change(gettext_noop("Changed their password"), user)
            messages.success(request, _("Your password is saved, and you are signed out everywhere else."))
            return redirect("account")
    return _page(request, status=400, password_form=form)


@_forms_may_leave
@require_POST
def create_token(request: HttpRequest) -> HttpResponse:
    form = TokenForm(request.POST)
    if form.is_valid():
        with errors_on(form, "name"):
            token = tokens.create_token(current_user(request), form.cleaned_data["name"])
            return redirect_to_secret(request, NewSecret(reverse("account"), token))
    return _page(request, status=400, token_form=form)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(current_user(request).tokens, pk=token_id)
    tokens.revoke_token(current_user(request), token.name)
    messages.success(request, _("The token “%(name)s” no longer works.") % {"name": token.name})
    return redirect("account")


def _password_form_for(user: User) -> type[Form] | None:
    if user.has_usable_password():
        return ChangePasswordForm
    # With a password, someone whom the provider has removed could still get in.
    return None if provider_name() and user.identities.exists() else NewPasswordForm


def _page(request: HttpRequest, status: int = 200, **context: object) -> HttpResponse:
    user = current_user(request)
    password_form = _password_form_for(user)
    defaults = {
        "password_form": password_form and password_form(),
        "token_form": TokenForm(),
        "tokens": user.tokens.all(),
        "provider": provider_name(),
        "connected": user.identities.filter(issuer__startswith=settings.OIDC_ISSUER.rstrip("/")).exists(),
    }
    response = render(request, "accounts/account.html", defaults | context, status=status)
    add_never_cache_headers(response)
    return response
