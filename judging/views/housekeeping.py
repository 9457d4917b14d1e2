"""Renaming, archiving and deleting judges and criteria."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from judging.access import may_manage
from judging.batches.criteria import archive_criterion, delete_criterion
from judging.batches.scope import read_scope
from judging.errors import InputError
from judging.judges.housekeeping import archive_judge, delete_judge, rename_judge
from judging.models import Judge


@may_manage
@require_POST
@sensitive_post_parameters()
def manage_judge(request: HttpRequest, judge_id: int) -> HttpResponse:
    judge, action = get_object_or_404(Judge, pk=judge_id), request.POST.get("action")
    try:
        if action == "delete":
            delete_judge(judge)
            messages.success(request, _("“%(name)s” was deleted.") % {"name": judge.name})
            return redirect("judges")
        if action == "rename":
            rename_judge(judge, request.POST.get("name", ""))
        elif action in ("archive", "restore"):
            archive_judge(judge, action == "archive")
        messages.success(request, _("The changes were saved."))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("judge", judge.pk)


@may_manage
@require_POST
def manage_criterion(request: HttpRequest, batch_id: int) -> HttpResponse:
    scope, action = read_scope(request, batch_id), request.POST.get("action")
    try:
        if action == "delete":
            delete_criterion(scope.criterion)
            messages.success(request, _("“%(name)s” was deleted.") % {"name": scope.criterion})
            return redirect("batch-settings", batch_id)
        if action in ("archive", "restore"):
            archive_criterion(scope.criterion, action == "archive")
        messages.success(request, _("The changes were saved."))
    except InputError as error:
        messages.error(request, str(error))
    return redirect(scope.url("batch-settings"))
