"""The page behind a one-time link. Only a POST spends it, since chat apps fetch links to preview them."""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_noop
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from evalsite.accounts import invitations
from evalsite.accounts.forms import NewAccountForm, NewPasswordForm
from evalsite.accounts.identities import provider_name
from evalsite.accounts.models import Link, User
from judging.errors import NotFoundError, errors_on
from judging.signals import log_change


@login_not_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def follow_link(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        link = invitations.find_link(secret)
    except NotFoundError as error:
        return render(request, "accounts/refused.html", {"reason": error}, status=404)
    form = _form_for(link)(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form):
            user = _use(link, form.cleaned_data)
            login(request, user)
            log_change(gettext_noop("Used a one-time link"), user)
            return redirect(settings.LOGIN_REDIRECT_URL)
    context = {"link": link, "form": form, "secret": secret, "provider": provider_name()}
    return render(request, "accounts/link.html", context)


def _form_for(link: Link) -> type[Form]:
    if link.user is None:
        return NewAccountForm
    return NewPasswordForm if link.purpose == Link.Purpose.RESET else Form


def _use(link: Link, given: dict[str, str]) -> User:
    if link.user is None:
        return invitations.accept_invitation(link, given["username"], given["password"])
    return invitations.use_account_link(link, given.get("password"))
