"""What a new batch takes over from the one before it: its criteria, what is shown, and how it is judged."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from judging.batches.context import find_usual_context
from judging.batches.definitions import Definition
from judging.batches.lookups import annotate_failures, choose_run, evaluations
from judging.batches.saving import subject_choices
from judging.errors import InputError
from judging.models import Batch, Criterion, Provider, Run
from judging.runs.selection import list_columns
from judging.runs.starting import Draft, draft_run, find_same_run, start_or_resume
from judging.series.membership import list_earlier
from judging.signals import batch_inherited


def inherit_setup(batch: Batch, last: Batch, first: str = "") -> None:
    """For a new batch that nothing has answered. The caller saves it. `first` names the criterion to put first."""
    batch.criteria.all().delete()
    inherited = sorted(last.criteria.filter(archived=False), key=lambda criterion: criterion.name != first)
    if first and inherited[0].name != first:
        batch.criteria.create(name=first)
    for each in inherited:
        batch.criteria.create(**Definition.of(each).columns, asked_as=each.asked_as, revised_at=each.revised_at)
    batch.context_columns = inherit_context(last, batch.extra_columns)
    batch_inherited.send(None, batch=batch, last=last)


def inherit_context(last: Batch | None, columns: Collection[str]) -> list[str]:
    """Of the extra columns, those that the last batch showed, and the usual ones unless it hid them."""
    usual = find_usual_context(columns)
    if last is None:
        return usual
    shown = [name for name in last.context_columns if {name, name.partition(".")[0]} & set(columns)]
    return list(dict.fromkeys([*shown, *(name for name in usual if name not in last.metadata_columns)]))


def inherit_subject(batch: Batch, last: Batch) -> str:
    """The model that meets the last batch's opponent, or else the same subject if it is still on its side."""
    choices = subject_choices(batch)
    if len(choices) < 2 or not last.subject:
        return batch.subject
    others = [model for model in choices if model == last.subject or model not in last.model_names]
    if len(others) == 1:
        return others[0]
    if last.subject in choices and choices.index(last.subject) == last.model_names.index(last.subject):
        return last.subject
    cause = _("“%(last)s” reports the wins of %(subject)s. Say whose this version reports, as its subject: %(models)s.")
    raise InputError(cause % {"last": last.name, "subject": last.subject, "models": ", ".join(choices)})


def find_last_run(criterion: Criterion) -> Run | None:
    """The run that is shown for the criterion on the newest earlier batch where Evalsite called a judge.

    A run of the judge that the series has chosen comes first. Otherwise a draft that ran beside another judge is last.
    """
    alike = Run.objects.filter(criterion.same_name_in_runs(), purpose=Run.Purpose.EVALUATION)
    called = alike.filter(criterion__batch__in=list_earlier(criterion.batch)).exclude(judge__provider=Provider.RECORDED)
    if newest := called.order_by("-criterion__batch__starts_on", "-criterion__batch__pk").first():
        runs = list(annotate_failures(evaluations(newest.criterion).exclude(judge__provider=Provider.RECORDED)))
        chosen = criterion.batch.series and criterion.batch.series.judge
        own = [run for run in runs if run.judge == chosen]
        kin = [run for run in runs if chosen and run.judge.name == chosen.name]
        return choose_run(own or kin or [run for run in runs if not run.judge.based_on_id] or runs)
    return None


def inherit_judging(criterion: Criterion) -> dict[str, Any]:
    """The arguments of `draft_run`: the judge that was chosen for the series, or else the last run's, in its way."""
    series, run = criterion.batch.series, find_last_run(criterion)
    chosen = series and series.judge
    if run is None or (chosen and chosen.name != run.judge.name):
        return {"judge": chosen} if chosen else {}
    columns = list_columns(criterion.batch) if run.context_columns else []
    return run.method | {
        "judge": chosen or run.judge,
        "panel": list(run.panel.order_by("pk")),
        "context_columns": [name for name in run.context_columns if name in columns],
        "spending_cap": None if series and series.spending_cap else run.spending_cap,  # A stream's own comes first.
    }


def draft_named_or_inherited(criterion: Criterion, judge: str | None, **options: Any) -> Draft:
    """`draft_run`, where no judge means the series' own. Another strategy sets the rest of its method aside too."""
    if judge:
        return draft_run(criterion, judge, **options)
    if not (inherited := inherit_judging(criterion)):
        raise InputError(_("Name a judge. It can be left out only in a series that has one."))
    given = {name: value for name, value in options.items() if not (value is None or value is False or value == [])}
    if given.keys() & {"strategy", "rounds", "panel"}:
        inherited = {name: inherited[name] for name in ("judge", "spending_cap") if name in inherited}
    draft = draft_run(criterion, **inherited | given)
    if "spending_cap" not in given and find_same_run(draft):
        draft.run.spending_cap = None  # That run keeps its own, which someone may have raised.
    return draft


@transaction.atomic
def start_inherited_runs(batch: Batch, spending_cap: float | None = None) -> list[Run]:
    """Judge every current criterion that the series has a judge for. A run that exists is resumed instead."""
    criteria = [criterion for criterion in batch.criteria.filter(archived=False) if inherit_judging(criterion)]
    if not criteria:
        raise InputError(_("The batch is in no series that has a judge, so name one for each criterion."))
    return [start_or_resume(draft_named_or_inherited(each, None, spending_cap=spending_cap))[0] for each in criteria]
