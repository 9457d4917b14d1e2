"""Checking what a user wants to run, and starting it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.answers.model_families import shared_family
from judging.batches.lookups import find_judge
from judging.errors import InputError
from judging.judges.median_lengths import find_median
from judging.judges.prompts.custom import explain_misfit
from judging.judges.spending_caps import check_cap
from judging.kinds import KindSpec
from judging.kinds.values import TIE
from judging.models import Batch, Criterion, Judge, Provider, Run
from judging.models.batches import Briefing
from judging.runs import engine
from judging.runs.control import resume_run, set_cap
from judging.runs.engine.states import lock_run
from judging.runs.selection import check_column, make_selection, selected_items
from judging.runs.strategies import STRATEGIES, can_conflict
from judging.runs.strategies.catalogue import list_strategies
from judging.signals import log_change
from judging.stored_messages import name_culprit

DEFAULT_ROUNDS = 7
MAX_ROUNDS = 25
MAX_PANEL = 9
PILOT_SIZE = 50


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


def start_run(criterion: Criterion, judge: Judge, **options: Any) -> Run:
    return start_draft(draft_run(criterion, judge, **options))


def start_draft(draft: Draft) -> Run:
    run = draft.run
    with transaction.atomic():
        run.save()
        run.panel.set(draft.panel)
        is_check = run.purpose == Run.Purpose.DRIFT
        log_change(gettext_noop("Started a drift check") if is_check else gettext_noop("Started a run"), run)
        transaction.on_commit(lambda: engine.wake(run))
    return run


def start_or_find(draft: Draft) -> tuple[Run, bool]:
    """Start the run and say so, unless the same one exists: a double click or a repeated command pays once.

    A run that exists takes the draft's cap, and keeps its own if the draft has none.
    """
    with transaction.atomic():
        Criterion.objects.select_for_update(no_key=True).filter(pk=draft.run.criterion_id).first()
        if draft.run.live and draft.run.covers_period:  # It may have grown or closed since the draft.
            now = Batch.objects.values_list("live", "item_count").get(pk=draft.run.criterion.batch_id)
            draft.run.live, draft.run.total = now
        same = find_same_run(draft)
        if same and draft.run.spending_cap is not None:
            set_cap(same, draft.run.spending_cap)
        return (same, False) if same else (start_draft(draft), True)


def start_or_resume(draft: Draft) -> tuple[Run, bool]:
    """`start_or_find`, and a run that exists carries on."""
    run, started = start_or_find(draft)
    if not started:
        carry_on(run, draft)
    return run, started


def carry_on(run: Run, draft: Draft) -> bool:
    """Resume a run under the draft's pilot, unless it has got as far as the draft asks."""
    with transaction.atomic():
        # A worker may have reached the end, or the pilot's, since the run was loaded.
        if lock_run(run.pk):
            run.refresh_from_db()
        if run.state == Run.State.FINISHED or run.concluded >= (draft.run.pilot or math.inf):
            return False
        Run.objects.filter(pk=run.pk).update(pilot=draft.run.pilot)
        resume_run(run)
    return True


def draft_run(
    criterion: Criterion,
    judge: Judge | str,
    *,
    strategy: str | None = None,
    rounds: int | None = None,
    panel: Sequence[Judge | str] = (),  # the members beside `judge`
    recuse: bool = False,
    second_judge: Judge | str | None = None,
    conflicts_as_ties: bool = False,
    context_columns: Sequence[str] = (),
    briefing: Briefing | None = None,  # in place of the criterion's, to ask just as an earlier run did
    median_length: int | None = None,  # in place of the batch's, to read replies just as an earlier run did
    category: str | None = None,
    where: Iterable[str] = (),
    sample: int | None = None,
    seed: int | None = None,
    pilot: int | None = None,
    spending_cap: float | None = None,
    recheck: list[int] | None = None,  # makes it a drift check of these items
    trial: list[int] | None = None,  # makes it a trial on these items
) -> Draft:
    """Build a run from the options of the page, the command or the API, and check them against the batch.

    A judge that is given by name is its newest version.
    """
    batch, fitting = criterion.batch, list_strategies(criterion.spec)
    strategy = strategy or ("panel" if panel else "rounds" if rounds is not None else fitting[0])
    if strategy not in fitting:
        raise InputError(
            _("The strategy “%(strategy)s” does not fit this kind of batch. Choose from: %(known)s.")
            % {"strategy": strategy, "known": ", ".join(fitting)}
        )
    if sample is None and (most := STRATEGIES[strategy].sample) and (batch.item_count > most or seed is not None):
        sample = most
    briefing, listed = briefing or criterion.briefing, recheck or trial
    run = Run(
        criterion=criterion,
        judge=_find(judge),
        second_judge=_find(second_judge) if second_judge else None,
        strategy=strategy,
        purpose=Run.Purpose.DRIFT if recheck else Run.Purpose.TRIAL if trial else STRATEGIES[strategy].purpose,
        rounds=DEFAULT_ROUNDS if rounds is None else rounds,
        conflicts_as_ties=conflicts_as_ties,
        recuse=recuse,
        context_columns=[column for column in dict.fromkeys(context_columns) if column not in briefing.context],
        **Run.briefed(briefing),
        selection={"items": listed} if listed else make_selection(batch, category, where, sample, seed),
        pilot=pilot,
        spending_cap=spending_cap,
    )
    if batch.is_period and run.purpose == Run.Purpose.EVALUATION and not run.selection:
        run.live, run.last_item = batch.live, 0
        run.spending_cap = share_cap(batch) if spending_cap is None else spending_cap
    draft = Draft(run, sorted(map(_find, panel), key=lambda member: member.pk))
    _check_judges(draft)
    _check_options(run)
    check_cap(run.spending_cap, draft.judges)
    for column in run.context_columns:
        check_column(batch, column)
    run.total = selected_items(run).count() if run.selection else batch.item_count
    if not run.total:
        raise InputError(_("No item matches the selection. Check the category and the filters."))
    run.median_length = median_length or find_median(run, draft.judges)
    return draft


def share_cap(period: Batch) -> float | None:
    """Each criterion's part of what a stream may spend on a period."""
    cap = period.series and period.series.spending_cap
    return cap / max(1, period.criteria.filter(archived=False).count()) if cap else None


def _find(judge: Judge | str) -> Judge:
    return find_judge(judge) if isinstance(judge, str) else judge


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
    if draft.run.strategy == "panel":
        if not 1 <= len(draft.panel) < MAX_PANEL:
            raise InputError(_("A panel needs 2 to %(most)s judges.") % {"most": MAX_PANEL})
    elif draft.panel or draft.run.recuse:
        raise InputError(_("Several judges, and sitting out, need the strategy “panel”."))


def _check_options(run: Run) -> None:
    spec = run.criterion.spec
    if run.strategy != "rounds" and run.rounds != DEFAULT_ROUNDS:
        raise InputError(_("A number of rounds needs the strategy “rounds”."))
    if not 2 <= run.rounds <= MAX_ROUNDS:
        raise InputError(_("The number of rounds must be from 2 to %(most)s.") % {"most": MAX_ROUNDS})
    if (run.second_judge or run.conflicts_as_ties) and not can_conflict(spec, run.strategy):
        raise InputError(_("This run has no conflicts to settle, so leave out the second judge and the rule on ties."))
    if run.conflicts_as_ties and TIE not in spec.scores:
        raise InputError(_("Only conflicts between a pair of answers can count as ties."))
    if run.pilot is not None and not 1 <= run.pilot < 2**31:
        raise InputError(_("A pilot needs at least one item, and fewer than two billion."))


def find_same_run(draft: Draft) -> Run | None:
    """Return the newest run, unless it was cancelled, that differs from the draft at most in its pilot and cap."""
    wanted = draft.run
    runs = wanted.criterion.runs.filter(judge=wanted.judge, purpose=wanted.purpose, live=wanted.live)
    if wanted.criterion.batch.live and not wanted.live:  # It may have grown since.
        runs = runs.filter(total=wanted.total)
    for run in runs.exclude(state=Run.State.CANCELLED):
        # Nobody changed the briefing of a run that began without one, so it goes on as it began.
        resumable = run.unbriefed and run.state != Run.State.FINISHED
        if (resumable or run.briefing == wanted.briefing) and _outline(Draft.of(run)) == _outline(draft):
            return run
    return None


def _outline(draft: Draft) -> tuple[object, ...]:
    run = draft.run
    own_columns = [column for column in run.context_columns if column not in run.criterion.batch.context_columns]
    return run.method | {"context_columns": own_columns}, run.selection, draft.panel


def list_warnings(draft: Draft) -> list[str]:
    """Say what is allowed but may not do what the user expects."""
    run, warnings = draft.run, []
    counts_money = any(judge.has_prices for judge in draft.judges)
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
        warnings += _doubt_settings(judge, run.criterion.spec)
        if counts_money and not judge.has_prices:
            warnings.append(
                _("The judge “%(judge)s” has no prices, so its calls count toward neither the cost nor a cap.")
                % {"judge": judge}
            )
    if run.median_length and run.criterion.batch.live:
        warnings.append(
            _("The batch is still growing. This run's length penalty keeps the median so far: %(length)s characters.")
            % {"length": f"{run.median_length:,}"}
        )
    if run.context_columns and not run.criterion.spec.exact_match:
        warnings.append(
            _("Only the judge sees %(columns)s. To show it to reviewers too, make it context in the batch's settings.")
            % {"columns": ", ".join(run.context_columns)}
        )
    return warnings


def _doubt_settings(judge: Judge, spec: KindSpec) -> list[str]:
    doubts = [spec.doubt_prompt(judge.parameters.get("prompt", ""))]
    if judge.parameters.get("length_penalty") and not spec.fixed_parameters.get("length_penalty", True):
        doubts.append(_("Its length penalty does not apply to this criterion."))
    return [name_culprit(judge, doubt) for doubt in doubts if doubt]
