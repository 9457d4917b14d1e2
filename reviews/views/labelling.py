"""A batch's Labelling tab, and what an admin does from it."""

from django import forms
from django.contrib import messages
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.http import require_POST

from judging.access import MANAGE, may_manage, may_view
from judging.batches.scope import Scope, read_scope
from judging.errors import InputError, errors_on
from judging.formats.readers.sources import receive
from judging.formats.writers import send_file
from judging.signals import log_change
from reviews.models import Draw, Label, Sample
from reviews.offline.draws import explain_short_draw, make_draw
from reviews.offline.importing import import_labels_file
from reviews.offline.reservations import list_open_draws, release_items
from reviews.offline.sheets import write_draw
from reviews.queue.assignments import assign_reviewers
from reviews.queue.status import read_status
from reviews.sampling.samples import catch_up, set_audit_size, set_overlap
from reviews.views.forms import AssignmentsForm, DrawForm, ImportForm, ReleaseForm, SettingsForm
from reviews.views.queues import account_of


def _show(request: HttpRequest, scope: Scope, **refused: forms.BaseForm) -> HttpResponse:
    """Render the tab, with any form that was refused in place of its empty one."""
    sample = catch_up(scope.criterion)
    simulated = Label.objects.filter(entry__sample=sample, entry__labelled=True, standing=True, simulated=True)
    context = {"scope": scope, "status": read_status(scope.criterion), "simulated": simulated.count()}
    if account_of(request).has_perm(MANAGE):
        context |= {
            "settings_form": SettingsForm(instance=sample),
            "draw_form": DrawForm(scope.batch),
            "draws": list_open_draws(scope.criterion),
            "import_form": ImportForm(),
            "assignments_form": AssignmentsForm(scope.batch),
        }
    return render(request, "reviews/labelling.html", context | refused, status=400 if refused else 200)


@may_view
def labelling(request: HttpRequest, batch_id: int) -> HttpResponse:
    return _show(request, read_scope(request, batch_id, "labelling"))


@may_manage
@require_POST
def change_settings(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "labelling")
    form = SettingsForm(request.POST)
    if not form.is_valid():
        return _show(request, scope, settings_form=form)
    chosen = form.cleaned_data
    set_overlap(scope.criterion, chosen.pop("overlap_percent"), chosen.pop("overlap_reviewers"))
    set_audit_size(scope.criterion, chosen.pop("audit_size"))
    Sample.objects.filter(criterion=scope.criterion).update(**chosen, revision=F("revision") + 1)
    log_change(gettext_noop("Changed a queue’s settings"), scope.criterion)
    messages.success(request, _("The queue's settings are saved."))
    return redirect(scope.url("labelling"))


@may_manage
@require_POST
def draw(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "labelling")
    form = DrawForm(scope.batch, request.POST)
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            if not (
                made := make_draw(
                    scope.criterion, given["count"], given["key"], all_criteria=bool(given.get("all_criteria"))
                )
            ):
                raise InputError(explain_short_draw(scope.criterion))
            scope = scope if made.sample.criterion == scope.criterion else Scope(scope.batch, made.sample.criterion)
            # The page comes back with the draw in its list and a new key, and starts the download.
            return redirect(f"{scope.url('labelling')}&drawn={made.number}&format={form.cleaned_data['format']}")
    return _show(request, scope, draw_form=form)


@may_manage
def download_draw(request: HttpRequest, batch_id: int, number: int) -> HttpResponseBase:
    scope, sheet = read_scope(request, batch_id, "labelling"), request.GET.get("format") != "jsonl"
    found = get_object_or_404(Draw, sample__criterion=scope.criterion, number=number)
    stem = f"{slugify(scope.batch.name, allow_unicode=True)}-draw-{number}"
    return send_file(write_draw(scope.criterion, found, sheet=sheet), stem, "csv" if sheet else "jsonl")


@may_manage
@require_POST
def release(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope, form = read_scope(request, batch_id, "labelling"), ReleaseForm(request.POST)
    if form.is_valid():
        with errors_on(form):
            count = release_items(scope.criterion, **form.cleaned_data)
            messages.success(request, _("Items given back to the queue: %(count)s.") % {"count": count})
    for errors in form.errors.values():
        messages.error(request, str(errors[0]))
    return redirect(scope.url("labelling"))


@may_manage
@require_POST
def import_file(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope, form = read_scope(request, batch_id, "labelling"), ImportForm(request.POST, request.FILES)
    if form.is_valid():
        options = form.cleaned_data
        with errors_on(form), receive(options.pop("file"), options.pop("encoding")) as source:
            advice = _(
                "If these are another person's labels, fill in “Reviewer”. "
                "To replace the votes, tick “Replace earlier votes that name nobody”."
            )
            columns = [column] if (column := options.pop("column")) else []
            imported = import_labels_file(scope.criterion, source, columns, **options, advice=advice)
            messages.success(request, imported.describe())
            for note in imported.notes:
                messages.warning(request, note)
            return redirect(scope.url("labelling"))
    return _show(request, scope, import_form=form)


@may_manage
@require_POST
def assign(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope = read_scope(request, batch_id, "labelling")
    form = AssignmentsForm(scope.batch, request.POST)
    if not form.is_valid():
        return _show(request, scope, assignments_form=form)
    assign_reviewers(scope.batch, form.chosen())
    messages.success(request, _("The assignments are saved."))
    return redirect(scope.url("labelling"))
