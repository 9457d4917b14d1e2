"""The page on which admins invite people and change their accounts."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.http import require_POST, require_safe

from evalsite.accounts import invitations, people
from evalsite.accounts.forms import InvitationForm
from evalsite.accounts.models import Link, Role, User
from evalsite.accounts.new_secrets import NewSecret, redirect_to_secret, shows_secret
from evalsite.accounts.visitors import current_user, site_url
from judging.access import may_manage
from judging.errors import InputError
from judging.signals import log_change


def _on_person(act: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Make a view that acts on an account, and shows a refusal on the list."""

    @may_manage
    @require_POST
    def view(request: HttpRequest, user_id: int, **options: bool) -> HttpResponse:
        try:
            return act(request, get_object_or_404(User, pk=user_id), **options)
        except InputError as error:
            return _page(request, status=400, error=error)

    return view


@may_manage
@require_safe
@shows_secret
def list_people(request: HttpRequest, **secret: Any) -> HttpResponse:
    return _page(request, **secret)


@may_manage
@require_POST
def invite(request: HttpRequest) -> HttpResponse:
    form = InvitationForm(request.POST)
    if not form.is_valid():
        return _page(request, status=400, form=form)
    url = invitations.invitation_link(base_url=site_url(request), created_by=current_user(request), **form.cleaned_data)
    return redirect_to_secret(request, NewSecret(reverse("people"), url))


@_on_person
def make_reset_link(request: HttpRequest, person: User) -> HttpResponse:
    url = invitations.reset_link(person, site_url(request), created_by=current_user(request))
    return redirect_to_secret(request, NewSecret(reverse("people"), url, person.username))


@may_manage
@require_POST
def revoke_link(request: HttpRequest, link_id: int) -> HttpResponse:
    if link := Link.objects.filter(pk=link_id).first():
        link.delete()
        log_change(gettext_noop("Revoked a link"), link)
        messages.success(request, _("The link no longer works."))
    else:
        messages.warning(request, _("That link had already been used or revoked."))
    return redirect("people")


@_on_person
def change_role(request: HttpRequest, person: User) -> HttpResponse:
    people.change_role(person, request.POST.get("role", ""))
    names = {"name": person.username, "role": person.get_role_display()}
    messages.success(request, _("“%(name)s” now has the role “%(role)s”.") % names)
    return redirect("account" if person == request.user and person.role != Role.ADMIN else "people")


@_on_person
def set_active(request: HttpRequest, person: User, active: bool) -> HttpResponse:
    people.set_active(person, active)
    done = _("“%(name)s” can sign in again.") if active else _("“%(name)s” is deactivated. Their labels stay.")
    messages.success(request, done % {"name": person.username})
    return redirect("people")


def _page(request: HttpRequest, status: int = 200, **context: object) -> HttpResponse:
    defaults = {
        "people": User.objects.order_by("-is_active", Lower("username")),
        "links": invitations.open_links().select_related("user"),
        "roles": Role.choices,
        "form": InvitationForm(),
    }
    response = render(request, "accounts/people.html", defaults | context, status=status)
    add_never_cache_headers(response)
    return response
