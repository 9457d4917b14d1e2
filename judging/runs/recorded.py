"""Verdicts that a judge gave elsewhere, stored as a finished run."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.lookups import find_items, in_pieces
from judging.batches.saving import clean_name
from judging.errors import InputError
from judging.formats.faults import Faults, quote
from judging.formats.layouts.verdicts_and_labels import VerdictRow
from judging.kinds import KindSpec
from judging.kinds.orders import name_answer, rotations
from judging.models import Call, Criterion, Item, Judge, Outcome, Provider, Reply, Run
from judging.runs.mt_bench import align_verdicts
from judging.runs.strategies import StrategyRunner
from judging.signals import log_change, run_stopped, send_on_commit


@dataclass(frozen=True, slots=True)
class _Verdict:
    answer: str
    reply: str
    probabilities: dict[str, float] | None = None
    missing: bool = False


_Verdicts = dict[int, dict[str, _Verdict]]  # by item, then by order


def record_verdicts(criterion: Criterion, judge_name: str, rows: Iterable[VerdictRow]) -> Run:
    """Store all of the rows or none. Verdicts that are stored already give back the run that holds them."""
    batch = criterion.batch
    if not criterion.spec.has_rate:
        raise InputError(_("Recorded verdicts can be imported for pairs and for pass-or-fail answers only."))
    name = _check_name(judge_name)
    verdicts = _read_rows(criterion, align_verdicts(batch, rows))
    swapped = any(len(orders) == 2 for orders in verdicts.values())
    if swapped:
        for orders in verdicts.values():
            for order in rotations(2):
                orders.setdefault(order, _Verdict("", "", missing=True))

    with transaction.atomic():
        # Two imports of one file must not both find that it is new.
        Criterion.objects.select_for_update(no_key=True).get(pk=criterion.pk)
        earlier = list(criterion.runs.filter(judge__name=name, judge__provider=Provider.RECORDED))
        for run in earlier:
            if _holds(run, verdicts):
                return run
        now = timezone.now()
        run = Run.objects.create(
            criterion=criterion,
            judge=_choose_version(name, taken={run.judge_id for run in earlier}),
            strategy="swap" if swapped else "single",
            selection={"recorded": True} if len(verdicts) < batch.item_count else {},
            state=Run.State.FINISHED,
            total=len(verdicts),
            concluded=len(verdicts),
            revision=1,
            calls_made=sum(map(len, verdicts.values())),
            progressed_at=now,
            finished_at=now,
        )
        _store(run, verdicts)
        log_change(gettext_noop("Imported verdicts"), run)
        send_on_commit(run_stopped, criterion_id=criterion.pk)
    return run


def _check_name(judge_name: str) -> str:
    name = clean_name(judge_name)
    if Judge.objects.filter(name=name).exclude(provider=Provider.RECORDED).exists():
        raise InputError(
            _("“%(name)s” is a judge that Evalsite calls. Import the verdicts under another name, such as “%(other)s”.")
            % {"name": name, "other": f"{name}-recorded"}
        )
    return name


def _choose_version(name: str, taken: set[int]) -> Judge:
    """Share a version across batches, so that its calibration carries over, but never between two files for one."""
    newest = Judge.objects.filter(name=name).first()
    if newest and newest.pk not in taken:
        return newest
    version = newest.version + 1 if newest else 1
    return Judge.objects.get_or_create(name=name, version=version, defaults={"provider": Provider.RECORDED})[0]


def _read_rows(criterion: Criterion, rows: list[VerdictRow]) -> _Verdicts:
    if not rows:
        raise InputError(_("The file has no verdicts."))
    item_ids = {name: pk for name, (pk,) in find_items(criterion.batch, {row.id for row in rows}, "pk").items()}
    spec, faults = criterion.spec, Faults()
    orders = rotations(spec.sizes[0])
    positions = {spec.spell_verdict(verdict): verdict for verdict in spec.verdicts(spec.sizes[0])} | {"error": ""}
    verdicts: _Verdicts = {}
    for row in rows:
        order = row.order or "a"
        if row.id not in item_ids:
            faults.add(row.where, _("The batch has no item with the id “%(id)s”.") % {"id": quote(row.id)})
        elif order not in orders:
            faults.add(row.where, _explain_order(orders))
        elif row.verdict not in positions:
            cause = _("The verdict “%(verdict)s” is not one of: %(known)s.")
            faults.add(row.where, cause % {"verdict": quote(row.verdict), "known": ", ".join(positions)})
        elif order in verdicts.setdefault(item_ids[row.id], {}):
            faults.add(row.where, _("An earlier row already has this verdict for “%(id)s”.") % {"id": quote(row.id)})
        else:
            answer = name_answer(order, positions[row.verdict])
            verdicts[item_ids[row.id]][order] = _Verdict(
                answer, row.reply, _share_out(spec, order, row.probability) if answer else None
            )
    faults.raise_if_any()
    return verdicts


def _share_out(spec: KindSpec, order: str, chance: float | None) -> dict[str, float] | None:
    """A file gives the chance of the first verdict, and the second gets the rest."""
    first, second = (name_answer(order, verdict) for verdict in spec.verdicts(len(order))[:2])
    return None if chance is None else {first: round(chance, 6), second: round(1 - round(chance, 6), 6)}


def _explain_order(orders: list[str]) -> str:
    if len(orders) > 1:
        return _("The order must be ab (answer A was shown first) or ba.")
    return _("A pass-or-fail verdict has no order, so leave that column empty.")


def _holds(run: Run, verdicts: _Verdicts) -> bool:
    if run.calls_made != sum(map(len, verdicts.values())):
        return False
    calls = run.calls.values_list("item", "order", "verdict", "reply__text", "probabilities")
    for item_id, order, *stored in calls.iterator():
        given = verdicts.get(item_id, {}).get(order)
        if given is None or [given.answer, given.reply, given.probabilities] != stored:
            return False
    return True


def _store(run: Run, verdicts: _Verdicts) -> None:
    runner = StrategyRunner(run)
    no_row, no_verdict = _("The file has no row for this order."), _("The file records an error for this call.")
    for piece in in_pieces(sorted(verdicts)):
        calls, replies, outcomes = [], [], []
        for item in Item.objects.filter(pk__in=piece).order_by("pk"):
            own_calls = []
            for order, verdict in verdicts[item.pk].items():
                state = Call.State.DONE if verdict.answer else Call.State.FAILED
                call = Call(run=run, item=item, judge=run.judge, order=order, state=state, verdict=verdict.answer)
                call.probabilities = verdict.probabilities
                error = "" if verdict.answer else no_row if verdict.missing else no_verdict
                own_calls.append(call)
                replies.append(Reply(call=call, text=verdict.reply, error=error))
            outcome = runner.advance(item, own_calls)
            assert isinstance(outcome, Outcome), "every order that the strategy asks for has a call"
            outcomes.append(outcome)
            calls += own_calls
        Call.objects.bulk_create(calls)
        Reply.objects.bulk_create(replies)
        Outcome.objects.bulk_create(outcomes)
