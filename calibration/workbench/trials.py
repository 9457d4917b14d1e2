"""Trying a draft on the labels that are not held out. What it scores there is no evidence for it."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from calibration.workbench.cases import Case, list_cases
from calibration.workbench.drafts import check_draft_name, save_draft
from judging.errors import InputError
from judging.models import Judge, Run
from judging.runs.starting import Draft, draft_run, start_or_resume


@dataclass(frozen=True)
class Trial:
    """A draft's outcomes beside those of the run that it sets out to improve on."""

    run: Run
    outcomes: dict[int, str]  # by item
    cases: list[Case]  # that it has judged, without the doubted ones

    @property
    def mended(self) -> list[Case]:
        return [case for case in self.cases if self.agrees(case) and not case.backs(case.outcome)]

    @property
    def broken(self) -> list[Case]:
        return [case for case in self.cases if case.backs(case.outcome) and not self.agrees(case)]

    @property
    def wrong(self) -> list[Case]:
        return [case for case in self.cases if not self.agrees(case)]

    @property
    def right(self) -> int:
        return len(self.cases) - len(self.wrong)

    @property
    def right_before(self) -> int:
        return sum(case.backs(case.outcome) for case in self.cases)

    def agrees(self, case: Case) -> bool:
        return case.backs(self.outcomes[case.item_id])


def list_trusted_cases(base: Run) -> list[Case]:
    if not (cases := [case for case in list_cases(base) if not case.is_doubted]):
        raise InputError(_("No item that this judge has judged has a label that is not held out. Label some first."))
    return cases


def draft_like(base: Run, judge: Judge, cases: list[Case] | None = None, spending_cap: float | None = None) -> Draft:
    """Ask the judge as the base run asked its own: about these cases, or else about all that it was asked."""
    items = sorted(case.item_id for case in cases) if cases else None
    method: dict[str, Any] = base.method | {"judge": judge, "panel": list(base.panel.order_by("pk"))}
    draft = draft_run(
        base.criterion, **method, trial=items, spending_cap=spending_cap, median_length=base.median_length
    )
    if base.selection and not cases:
        draft.run.selection, draft.run.total = base.selection, base.total
    return draft


def start_like(base: Run, judge: Judge, cases: list[Case] | None = None, spending_cap: float | None = None) -> Run:
    """Start `draft_like`, or go on with the same run."""
    return start_or_resume(draft_like(base, judge, cases, spending_cap))[0]


def try_prompt(base: Run, name: str, prompt: str, spending_cap: float | None = None) -> Run:
    """Save a draft and start its trial, or do neither."""
    check_draft_name(base, name)
    cases = list_trusted_cases(base)
    with transaction.atomic():
        return start_like(base, save_draft(base, name, prompt), cases, spending_cap)


def find_trial_run(base: Run, judge: Judge) -> Run | None:
    """The newest with this prompt, in the base's way: another strategy would mend and break items of its own."""
    way = {name: base.method[name] for name in ("strategy", "rounds", "second_judge", "conflicts_as_ties")}
    trials = base.criterion.runs.filter(judge__name=judge.name, purpose=Run.Purpose.TRIAL, **way).select_related(
        "judge"
    )
    asks = judge.model, judge.parameters
    return next((run for run in trials if (run.judge.model, run.judge.parameters) == asks), None)


def read_trial(run: Run, cases: list[Case]) -> Trial:
    outcomes = dict(run.outcomes.values_list("item", "value"))
    return Trial(run, outcomes, [case for case in cases if case.item_id in outcomes and not case.is_doubted])
