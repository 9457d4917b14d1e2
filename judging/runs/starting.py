"""Checking what a user wants to run, and starting it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict, Unpack

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from judging.answers.model_families import shared_family
from judging.errors import InputError
from judging.judges.prompts.custom import explain_misfit
from judging.kinds import KindSpec
from judging.kinds.values import Kind
from judging.models import Criterion, Judge, Provider, Run, Strategy
from judging.runs import engine
from judging.runs.control import resume_run
from judging.runs.selection import Selection, check_column, resolve_selection, selected_items
from judging.runs.strategies import STRATEGIES, can_conflict, default_strategy

DEFAULT_ROUNDS = 7
MAX_ROUNDS = 25
MAX_PANEL = 9
PILOT_SIZE = 50

# Runs that agree on these and on their panel ask the same questions and draw the same conclusions.
_IDENTITY = (
    "judge_id",
    "second_judge_id",
    "strategy",
    "purpose",
    "rounds",
    "conflicts_as_ties",
    "recuse",
    "context_columns",
    "selection",
)


class RunOptions(TypedDict, total=False):
    strategy: str | None
    purpose: str
    panel: Sequence[Judge]  # the members beside the run's own judge
    second_judge: Judge | None
    rounds: int | None
    conflicts_as_ties: bool
    recuse: bool
    context_columns: Sequence[str]
    selection: Selection
    pilot: int | None
    spending_cap: float | None


@dataclass(frozen=True)
class Draft:
    """A run that has passed every check, with its panel, which an unsaved run cannot hold."""

    run: Run
    panel: list[Judge]

    @classmethod
    def of(cls, run: Run) -> "Draft":
        return cls(run, list(run.panel.order_by("pk")))

    @property
    def judges(self) -> list[Judge]:
        return [self.run.judge, *self.panel, *filter(None, [self.run.second_judge])]


def visible_runs() -> QuerySet[Run]:
    return Run.objects.filter(criterion__batch__ready=True).select_related("judge", "criterion__batch")


def start_run(criterion: Criterion, judge: Judge, **options: Unpack[RunOptions]) -> Run:
    return start_draft(draft_run(criterion, judge, **options))


def start_draft(draft: Draft) -> Run:
    run = draft.run
    with transaction.atomic():
        run.save()
        run.panel.set(draft.panel)
        transaction.on_commit(lambda: engine.wake(run))
    return run


def start_or_find(draft: Draft) -> tuple[Run, bool]:
    """Start the run and say so, unless the same one exists: a double click or a repeated command pays once."""
    with transaction.atomic():
        Criterion.objects.select_for_update(no_key=True).filter(pk=draft.run.criterion_id).first()
        same = find_same_run(draft)
        return (same, False) if same else (start_draft(draft), True)


def carry_on(run: Run, draft: Draft) -> bool:
    """Resume a run under the draft's pilot and cap, unless it has got as far as the draft asks."""
    if run.state == Run.State.FINISHED or run.concluded >= (draft.run.pilot or math.inf):
        return False
    with transaction.atomic():
        Run.objects.filter(pk=run.pk).update(pilot=draft.run.pilot)
        resume_run(run, draft.run.spending_cap)
    return True


def draft_run(criterion: Criterion, judge: Judge, **options: Unpack[RunOptions]) -> Draft:
    """Check the options against each other and the batch, and count the items that they cover."""
    if unknown := options.keys() - RunOptions.__annotations__.keys():
        raise TypeError(f"Unknown run options: {sorted(unknown)}")
    batch = criterion.batch
    strategy = _choose_strategy(batch.kind, options)
    rounds = options.get("rounds")
    run = Run(
        criterion=criterion,
        judge=judge,
        second_judge=options.get("second_judge"),
        strategy=strategy,
        purpose=Run.Purpose.ANCHORING
        if strategy == Strategy.ANCHOR
        else options.get("purpose", Run.Purpose.EVALUATION),
        rounds=DEFAULT_ROUNDS if rounds is None else rounds,
        conflicts_as_ties=options.get("conflicts_as_ties", False),
        recuse=options.get("recuse", False),
        context_columns=list(dict.fromkeys(options.get("context_columns", ()))),
        selection=resolve_selection(batch, options.get("selection", {})),
        pilot=options.get("pilot"),
        spending_cap=options.get("spending_cap"),
    )
    draft = Draft(run, sorted(options.get("panel", ()), key=lambda member: member.pk))
    _check_judges(draft)
    _check_rules(run)
    _check_limits(run)
    for column in run.context_columns:
        check_column(batch, column)
    run.total = selected_items(run).count() if run.selection else batch.item_count
    if not run.total:
        raise InputError(_("No item matches the selection. Check the category and the filters."))
    return draft


def _choose_strategy(kind: str, options: RunOptions) -> str:
    strategy = options.get("strategy")
    if not strategy:
        if options.get("purpose") == Run.Purpose.ANCHORING:
            strategy = Strategy.ANCHOR
        elif options.get("panel"):
            strategy = Strategy.PANEL
        elif options.get("rounds") is not None:
            strategy = Strategy.ROUNDS
        else:
            strategy = default_strategy(kind)
    if strategy not in STRATEGIES[kind]:
        raise InputError(
            _("The strategy “%(strategy)s” does not fit this kind of batch. Choose from: %(known)s.")
            % {"strategy": strategy, "known": ", ".join(STRATEGIES[kind])}
        )
    return str(strategy)


def check_judge(judge: Judge, spec: KindSpec) -> None:
    if judge.provider == Provider.RECORDED:
        raise InputError(
            _("“%(name)s” was recorded elsewhere and cannot be called. Import its verdicts, or add a judge.")
            % {"name": judge.name}
        )
    if (prompt := judge.parameters.get("prompt")) and (misfit := explain_misfit(prompt, spec)):
        raise InputError(f"{judge}: {misfit}")


def _check_judges(draft: Draft) -> None:
    for judge in draft.judges:
        check_judge(judge, draft.run.criterion.spec)
    if len(set(draft.judges)) < len(draft.judges):
        raise InputError(_("A judge can take only one part in a run. Name each judge once."))
    if draft.run.strategy == Strategy.PANEL:
        if not 1 <= len(draft.panel) < MAX_PANEL:
            raise InputError(_("A panel needs 2 to %(most)s judges.") % {"most": MAX_PANEL})
    elif draft.panel or draft.run.recuse:
        raise InputError(_("Several judges, and sitting out, need the strategy “panel”."))


def _check_rules(run: Run) -> None:
    kind = run.criterion.batch.kind
    if run.purpose not in Run.Purpose.values:
        raise InputError(_("“%(purpose)s” is not a purpose of a run.") % {"purpose": run.purpose})
    if run.purpose == Run.Purpose.ANCHORING and run.strategy != Strategy.ANCHOR:
        raise InputError(_("An anchoring probe needs the strategy “anchor”."))
    if run.strategy != Strategy.ROUNDS and run.rounds != DEFAULT_ROUNDS:
        raise InputError(_("A number of rounds needs the strategy “rounds”."))
    if not 2 <= run.rounds <= MAX_ROUNDS:
        raise InputError(_("The number of rounds must be from 2 to %(most)s.") % {"most": MAX_ROUNDS})
    if (run.second_judge or run.conflicts_as_ties) and not can_conflict(kind, run.strategy):
        raise InputError(_("This run has no conflicts to settle, so leave out the second judge and the rule on ties."))
    if run.conflicts_as_ties and kind != Kind.PAIR:
        raise InputError(_("Only conflicts between a pair of answers can count as ties."))


def _check_limits(run: Run) -> None:
    if run.pilot is not None and not 1 <= run.pilot < 2**31:
        raise InputError(_("A pilot needs at least one item, and fewer than two billion."))
    if run.spending_cap is not None and not (math.isfinite(run.spending_cap) and run.spending_cap > 0):
        raise InputError(_("The spending cap must be a number above zero."))


def find_same_run(draft: Draft) -> Run | None:
    """Return the newest run, unless it was cancelled, that differs from the draft at most in its pilot and cap."""
    runs = draft.run.criterion.runs.filter(judge=draft.run.judge, live=False).exclude(state=Run.State.CANCELLED)
    if draft.run.criterion.batch.live:  # It may have grown since.
        runs = runs.filter(total=draft.run.total)
    for run in runs:
        same = all(getattr(run, field) == getattr(draft.run, field) for field in _IDENTITY)
        if same and list(run.panel.order_by("pk")) == draft.panel:
            return run
    return None


def has_prices(judge: Judge) -> bool:
    return bool(judge.input_price or judge.output_price)


def list_warnings(draft: Draft) -> list[str]:
    """Say what is allowed but may not do what the user expects."""
    run, warnings = draft.run, []
    counts_money = run.spending_cap is not None or any(map(has_prices, draft.judges))
    for judge in draft.judges:
        sits_out = run.recuse and judge != run.second_judge
        if not sits_out and (relatives := shared_family(judge, run.criterion.batch)):
            warnings.append(
                _(
                    "The judge “%(judge)s” is of the same family as %(models)s and may favour those answers. "
                    "A judge of another family, or a panel, guards against that."
                )
                % {"judge": judge, "models": ", ".join(relatives)}
            )
        if counts_money and not has_prices(judge):
            warnings.append(
                _("The judge “%(judge)s” has no prices, so its calls count toward neither the cost nor a cap.")
                % {"judge": judge}
            )
    return warnings
