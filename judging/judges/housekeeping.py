"""Renaming, archiving and deleting a judge. Each applies to all of its versions."""

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.errors import InputError
from judging.judges.forms import NameForm
from judging.judges.versions import runs_of
from judging.models import Judge, Run
from judging.signals import log_change


@transaction.atomic
def rename_judge(judge: Judge, name: str) -> None:
    form = NameForm({"name": name})
    if not form.is_valid():
        raise InputError(str(form.errors["name"][0]))
    if (name := form.cleaned_data["name"]) == judge.name:
        return
    if Judge.objects.filter(name=name).exists():
        raise InputError(_("There is a judge called “%(name)s” already. Choose another name.") % {"name": name})
    versions = Judge.objects.select_for_update().filter(name=judge.name)
    for version in versions:
        # Under the new name, a second process could take up the calls that the first has in flight.
        if run := runs_of(version).filter(state=Run.State.RUNNING, concluded__lt=F("total")).first():
            raise InputError(_("Run %(run)s is using this judge. Pause it first.") % {"run": run.pk})
    versions.update(name=name)
    before, judge.name = judge.name, name
    log_change(gettext_noop("Renamed a judge"), before, name)


def archive_judge(judge: Judge, archived: bool = True) -> None:
    if Judge.objects.filter(name=judge.name, archived=not archived).update(archived=archived):
        log_change(gettext_noop("Archived a judge") if archived else gettext_noop("Restored a judge"), judge.name)
    judge.archived = archived


@transaction.atomic
def delete_judge(judge: Judge) -> None:
    versions = Judge.objects.select_for_update().filter(name=judge.name)
    if any(runs_of(version).exists() for version in versions):
        raise InputError(_("The judge “%(name)s” has runs, which need it. Archive it instead.") % {"name": judge.name})
    log_change(gettext_noop("Deleted a judge"), judge.name)
    versions.delete()
