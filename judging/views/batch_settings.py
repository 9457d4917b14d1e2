"""A batch's Settings tab."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from judging.access import may_manage
from judging.batches import deletion
from judging.batches.context import change_context, describe_columns
from judging.batches.criteria import add_criterion, edit_criterion, is_settled
from judging.batches.lookups import ready_batches
from judging.batches.saving import archive_batch, change_batch
from judging.batches.scope import Scope, read_scope
from judging.errors import errors_on
from judging.models import Run
from judging.series.membership import move_to_series
from judging.views.criterion_forms import CriterionForm, fill_criterion, read_criterion
from judging.views.upload_forms import BatchForm


@may_manage
def edit_settings(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope, action = read_scope(request, batch_id), request.POST.get("action")
    batch, criterion = scope.batch, scope.criterion
    sent = {name: request.POST if name == action else None for name in ("batch", "criterion", "new")}
    settled, scaled = is_settled(criterion), batch.spec.takes_scale
    page_forms: dict[str, forms.Form] = {
        "batch": BatchForm(sent["batch"], batch),
        "criterion": CriterionForm(
            sent["criterion"], scaled=scaled, settled=settled, initial=fill_criterion(criterion), prefix="criterion"
        ),
        "new": CriterionForm(sent["new"], scaled=scaled, prefix="new"),
    }
    form = page_forms.get(action or "")
    if form and form.is_valid():
        given = form.cleaned_data
        with errors_on(form):
            if isinstance(form, BatchForm):
                change_batch(batch, given["name"], given.get("subject", batch.subject))
                context = form.chosen_context()
                change_context(batch, context, [column for column in batch.context_columns if column not in context])
                if "series" in given and "series" in request.POST:
                    move_to_series(batch, given["series"])
            elif action == "criterion":
                edit_criterion(criterion, *read_criterion(form))
            else:
                scope = Scope(batch, add_criterion(batch, *read_criterion(form)))
            done = _("The criterion was added.") if action == "new" else _("The changes were saved.")
            messages.success(request, done)
            return redirect(scope.url("batch-settings"))
    columns = describe_columns(batch.shown_columns, batch.metadata_columns) if batch.text_columns else ""
    page = {"scope": scope, "forms": page_forms, "settled": settled, "columns": columns}
    return render(request, "uploads/settings.html", page)


@may_manage
@require_POST
def archive(request: HttpRequest, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(ready_batches(), pk=batch_id)
    archive_batch(batch, "restore" not in request.POST)
    said = _("“%(name)s” is archived.") if batch.archived else _("“%(name)s” is back among the current batches.")
    messages.success(request, said % {"name": batch.name})
    return redirect("dashboard")


@may_manage
def delete_batch(request: HttpRequest, batch_id: int) -> HttpResponse:
    if request.method == "POST" and not ready_batches().filter(pk=batch_id).exists():
        return redirect("dashboard")  # a second click
    batch = get_object_or_404(ready_batches(), pk=batch_id)
    labels = deletion.count_labels(batch)
    if request.method == "POST":
        # The admin agreed to lose a stated number of labels, and reviewers may have added more since.
        if request.POST.get("labels") == str(labels):
            deletion.delete_batch(batch)
            messages.success(request, _("“%(name)s” was deleted.") % {"name": batch.name})
            return redirect("dashboard")
        messages.warning(request, _("Nothing was deleted, because the number of labels has changed. Look again."))
    runs = Run.objects.filter(criterion__batch=batch).count()
    return render(request, "uploads/delete.html", {"batch": batch, "labels": labels, "runs": runs})
