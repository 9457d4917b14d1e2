"""The change log's page."""

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from evalsite.accounts.models import Change
from judging.access import may_manage

PAGE_SIZE = 100


class FilterForm(forms.Form):
    q = forms.CharField(label=_("Person, batch or judge"), max_length=200, required=False)
    before = forms.IntegerField(required=False)


@may_manage
@require_safe
def list_changes(request: HttpRequest) -> HttpResponse:
    form = FilterForm(request.GET)
    found = Change.objects.all() if form.is_valid() else Change.objects.none()
    if words := form.cleaned_data.get("q"):
        found = found.filter(Q(actor__icontains=words) | Q(subject__icontains=words))
    if before := form.cleaned_data.get("before"):
        found = found.filter(pk__lt=before)
    changes = list(found[: PAGE_SIZE + 1])
    older = changes[PAGE_SIZE - 1].pk if len(changes) > PAGE_SIZE else None
    return render(request, "accounts/changes.html", {"form": form, "changes": changes[:PAGE_SIZE], "older": older})
