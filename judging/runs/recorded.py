"""Verdicts that a judge gave elsewhere, stored as a finished run.

The run is written in short transactions under a hidden batch of its own, and one update moves it to its criterion.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.bulk_insert import insert_packed, pack_models
from judging.batches.deletion import hidden_name, purge_batch
from judging.batches.fingerprints import take_fingerprints
from judging.batches.lookups import in_pieces, ready_batches
from judging.batches.saving import clean_name, hold_batch
from judging.errors import InputError, NotFoundError
from judging.formats.faults import Faults
from judging.formats.layouts.verdicts_and_labels import VerdictRow
from judging.formats.spools import Spool
from judging.kinds.orders import rotations
from judging.kinds.values import CONFLICT
from judging.models import Batch, Call, Criterion, Item, Judge, Outcome, Provider, Reply, Run
from judging.runs.carried_calls import find_earlier_calls, list_earlier_runs
from judging.runs.recorded_rows import Verdict, spool_verdicts
from judging.runs.strategies import StrategyRunner
from judging.signals import log_change, run_stopped, send_on_commit


def record_verdicts(
    criterion: Criterion, judge_name: str, rows: Iterable[VerdictRow], skips: Faults | None = None
) -> Run:
    """Store all of the rows or none. Verdicts that are stored already give back the run that holds them.

    `skips` is told of the MT-Bench judgments that are left out.
    """
    if not criterion.spec.has_rate:
        raise InputError(_("Recorded verdicts can be imported for pairs and for single answers only."))
    name = _check_name(judge_name)
    with closing(Spool[Verdict]()) as spool:
        spool_verdicts(criterion, rows, spool, skips or Faults())
        _carry_verdicts(criterion, name, spool)
        while True:  # once, unless another import under this name ends first
            earlier = list(_recorded_runs(criterion, name))
            for run in earlier:
                if _holds(run, spool):
                    return run
            with _hidden_run(criterion, name, spool, earlier) as run:
                _store(run, criterion.batch, spool)
                if _publish(run, criterion, earlier):
                    return run


def announce_run(run: Run) -> None:
    log_change(gettext_noop("Imported verdicts"), run)
    send_on_commit(run_stopped, criterion_id=run.criterion_id)


@contextmanager
def dropping_unused_judges(names: Iterable[str]) -> Iterator[None]:
    """Afterwards, delete the versions of these judges that were made for runs that were not kept."""
    began = timezone.now()
    try:
        yield
    finally:
        made = Judge.objects.filter(name__in=list(names), provider=Provider.RECORDED, created_at__gte=began)
        with suppress(IntegrityError):  # Another import has just taken one up.
            made.filter(runs=None).delete()


def _check_name(judge_name: str) -> str:
    name = clean_name(judge_name)
    if Judge.objects.filter(name=name).exclude(provider=Provider.RECORDED).exists():
        raise InputError(
            _("“%(name)s” is a judge that Evalsite calls. Import the verdicts under another name, such as “%(other)s”.")
            % {"name": name, "other": f"{name}-recorded"}
        )
    return name


def _carry_verdicts(criterion: Criterion, name: str, spool: Spool[Verdict]) -> None:
    """In a series, the answers that a file leaves out keep this judge's earlier verdicts, if all are unchanged.

    With changed answers missing, the run would show the new version as good as the old.
    """
    alike = {"judge__name": name, "strategy": _name_strategy(spool), "criterion__guidelines": criterion.guidelines}
    earlier = list_earlier_runs(criterion).filter(**alike).first()
    if earlier is None or spool.item_count == criterion.batch.item_count:
        return
    for batch in (criterion.batch, earlier.criterion.batch):
        take_fingerprints(batch)
    missing = [pk for pk in criterion.batch.items.values_list("pk", flat=True) if not spool.find(pk)]
    if any(len(find_earlier_calls([earlier], piece, failed_too=True)) < len(piece) for piece in in_pieces(missing)):
        return
    for piece in in_pieces(missing):
        for item, calls in find_earlier_calls([earlier], piece, failed_too=True).items():
            for call in calls:
                verdict = Verdict(call.order, call.verdict, call.reply.text, call.probabilities, str(earlier.pk))
                spool.add(item, call.order, verdict)


def _name_strategy(spool: Spool[Verdict]) -> str:
    return "swap" if spool.most_seats == 2 else "single"


def _recorded_runs(criterion: Criterion, name: str) -> QuerySet[Run]:
    return criterion.runs.filter(judge__name=name, judge__provider=Provider.RECORDED)


def _choose_version(name: str, taken: set[int]) -> Judge:
    """Share a version across batches, so that its calibration carries over, but never between two files for one."""
    newest = Judge.objects.filter(name=name).first()
    if newest and newest.pk not in taken:
        return newest
    version = newest.version + 1 if newest else 1
    return Judge.objects.get_or_create(name=name, version=version, defaults={"provider": Provider.RECORDED})[0]


def _list_verdicts(spool: Spool[Verdict]) -> Iterator[dict[int, list[Verdict]]]:
    """If any item has both orders, every item gets a verdict for each."""
    orders = rotations(2) if spool.most_seats == 2 else []
    for portion in spool.portions():
        for verdicts in portion.values():
            verdicts += [Verdict(order) for order in orders if all(order != each.order for each in verdicts)]
        yield portion


def _holds(run: Run, spool: Spool[Verdict]) -> bool:
    if run.calls_made != spool.item_count * spool.most_seats:
        return False
    for portion in _list_verdicts(spool):
        calls = run.calls.filter(item__in=list(portion))
        stored = calls.values_list("item", "order", "verdict", "reply__text", "probabilities")
        given = {(item, verdict.order): verdict[1:4] for item, verdicts in portion.items() for verdict in verdicts}
        if {row[:2]: row[2:] for row in stored} != given:
            return False
    return True


@contextmanager
def _hidden_run(criterion: Criterion, name: str, spool: Spool[Verdict], earlier: list[Run]) -> Iterator[Run]:
    now, batch = timezone.now(), criterion.batch
    with dropping_unused_judges([name]):
        with transaction.atomic():
            holder = Batch.objects.create(name=hidden_name(), kind=batch.kind, touched_at=now)
            run = Run.objects.create(
                criterion=Criterion.objects.create(batch=holder, **Criterion.scaled(criterion.scale)),
                judge=_choose_version(name, taken={run.judge_id for run in earlier}),
                strategy=_name_strategy(spool),
                selection={"recorded": True} if spool.item_count < batch.item_count else {},
                state=Run.State.FINISHED,
                total=spool.item_count,
                concluded=spool.item_count,
                revision=1,
                calls_made=spool.item_count * spool.most_seats,
                progressed_at=now,
                finished_at=now,
            )
        try:
            yield run
        finally:
            purge_batch(holder.pk)


def _hold(run: Run, batch: Batch) -> None:
    hold_batch(run.criterion.batch)
    if not batch.ready:  # Its judgments came in the same upload.
        hold_batch(batch)
    elif not ready_batches().select_for_update(no_key=True).filter(pk=batch.pk).exists():
        raise NotFoundError(_("The batch has been deleted."))


def _store(run: Run, batch: Batch, spool: Spool[Verdict]) -> None:
    runner = StrategyRunner(run)
    no_row, no_verdict = _("The file has no row for this order."), _("The file records an error for this call.")
    changed = _("The file says only that the verdict changed with the order.")
    for portion in _list_verdicts(spool):
        calls, replies, outcomes = [], [], []
        for item in Item.objects.filter(pk__in=list(portion)).order_by("pk"):
            own_calls = []
            for verdict in portion[item.pk]:
                state = Call.State.DONE if verdict.answer else Call.State.FAILED
                call = Call(run=run, item=item, judge=run.judge, order=verdict.order, state=state)
                call.verdict, call.probabilities = verdict.answer, verdict.probabilities
                cause = changed if verdict.is_conflict else no_verdict if verdict.where else no_row
                own_calls.append(call)
                replies.append(Reply(text=verdict.reply, error="" if verdict.answer else cause))
            outcome = runner.advance(item, own_calls)
            assert isinstance(outcome, Outcome), "every order that the strategy asks for has a call"
            if any(verdict.is_conflict for verdict in portion[item.pk]):
                outcome.value, outcome.flipped = CONFLICT, True
            outcomes.append(outcome)
            calls += own_calls
        packed = pack_models(calls), pack_models(replies), pack_models(outcomes)
        with transaction.atomic():
            _hold(run, batch)
            insert_packed(Reply, packed[1], keys=insert_packed(Call, packed[0]))
            insert_packed(Outcome, packed[2])


def _publish(run: Run, criterion: Criterion, earlier: list[Run]) -> bool:
    with transaction.atomic():
        _hold(run, criterion.batch)
        # Two imports of one file must not both find that it is new.
        Criterion.objects.select_for_update(no_key=True).get(pk=criterion.pk)
        if _recorded_runs(criterion, run.judge.name).exclude(pk__in=[each.pk for each in earlier]).exists():
            return False
        run.criterion = criterion
        run.save(update_fields=["criterion"])
        if criterion.batch.ready:  # Otherwise whoever makes it ready does this.
            announce_run(run)
    return True
