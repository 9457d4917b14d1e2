"""Choosing the best of a few candidates while an application waits."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import uuid4

from django.db import transaction
from django.utils.translation import gettext as _

from judging.answers.texts import Text
from judging.batches.lookups import find_criterion, ready_batches
from judging.batches.saving import add_item, clean_name, create_batch
from judging.errors import InputError
from judging.formats.layouts.rows import ItemRow, clean_row
from judging.judges.median_lengths import find_median
from judging.kinds import SPECS
from judging.kinds.values import CONFLICT, FAILED, LETTERS, Kind
from judging.models import Batch, Call, Criterion, Item, Judge, Run
from judging.runs import engine
from judging.runs.control import retry_failed
from judging.runs.failed_picks import find_unanswered, is_paused_by_failure, resume_after_failure
from judging.runs.progress import read_progress
from judging.runs.starting import check_judge
from judging.runs.strategies.rotation import mean_scores


@dataclass(frozen=True)
class Pick:
    item: Item
    run: Run
    ranking: list[int]  # places in the list of candidates, best first; empty when a call failed
    scores: list[float] | None  # each candidate's mean over the positions, in the order given
    stable: bool  # the verdict was the same in every order
    error: str = ""

    @property
    def best(self) -> int | None:
        return self.ranking[0] if self.ranking else None


def pick_best(
    judge: Judge,
    prompt: Text,
    candidates: Sequence[Text],
    *,
    models: Sequence[str] = (),
    batch_name: str = "",
    criterion_name: str = "",
    item_id: str = "",
    category: str = "",
    reference: str = "",
    context: Sequence[str] = (),
) -> Pick:
    """Show the judge every rotation at once and wait. The item and its calls are kept in a live batch."""
    check_judge(judge, SPECS[Kind.RANKING])
    row = ItemRow(
        item_id or uuid4().hex,
        prompt,
        candidates,
        models,
        category,
        reference,
        extra={"context": list(context)} if context else {},
    )
    row = clean_row(row, Kind.RANKING, live=True)
    batch = _open_batch(batch_name or f"live-{judge.name}"[:200])
    if context and "context" not in batch.context_columns + batch.extra_columns:
        batch.context_columns.append("context")
        batch.save(update_fields=["context_columns"])
    run = _open_run(find_criterion(batch, criterion_name), judge, row.answers)
    if item := find_unanswered(batch, row) if item_id else None:
        retry_failed(run, item=item)
    else:
        item = add_item(batch, row)
    try:
        outcome = engine.submit_item(run, item)
    except InputError:
        current = Run.objects.filter(pk=run.pk).first()
        if current and is_paused_by_failure(current):
            return Pick(item, run, [], None, False, read_progress(current).pause_reason)
        raise
    calls = run.calls.filter(item=item)
    if outcome.value == FAILED:
        error = calls.filter(state=Call.State.FAILED).values_list("reply__error", flat=True).first()
        return Pick(item, run, [], None, False, error or _("The judge gave no verdict."))
    ranking = [LETTERS.index(letter) for letter in outcome.ranking]
    return Pick(item, run, ranking, mean_scores(list(calls)), outcome.value != CONFLICT)


def _open_batch(name: str) -> Batch:
    batch = ready_batches().filter(name=clean_name(name)).first() or create_batch(name, Kind.RANKING, [], live=True)
    if not batch.live or batch.is_period:
        raise InputError(_("“%(name)s” is an uploaded batch, which cannot grow. Name another.") % {"name": batch.name})
    return batch


def _open_run(criterion: Criterion, judge: Judge, candidates: Sequence[Text]) -> Run:
    fields = {"judge": judge, "live": True, **Run.briefed(criterion.briefing)}
    runs = criterion.runs.filter(**fields).exclude(state=Run.State.CANCELLED)
    if (run := runs.first()) is None:
        median = find_median(Run(criterion=criterion, **fields), [judge], candidates)
        with transaction.atomic():
            # Several first requests can arrive together, and must share one run.
            Criterion.objects.select_for_update(no_key=True).get(pk=criterion.pk)
            run = runs.first() or criterion.runs.create(strategy="rotate", median_length=median, **fields)
    if is_paused_by_failure(run):
        resume_after_failure(run)
    elif run.state == Run.State.PAUSED:  # Refused before the item is stored, so that its id can be sent again.
        raise InputError(
            _("Run %(run)s, which takes these requests, is paused. Resume it first. %(reason)s")
            % {"run": run.pk, "reason": read_progress(run).pause_reason}
        )
    return run
