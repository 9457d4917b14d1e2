"""Checking a file's verdicts against a batch."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from django.utils.translation import gettext as _

from judging.batches.lookups import find_items
from judging.errors import InputError
from judging.formats.faults import Faults, quote
from judging.formats.layouts.verdicts_and_labels import INCONSISTENT_TIE, VerdictRow
from judging.formats.spools import Spool, in_portions
from judging.kinds import KindSpec
from judging.kinds.asking import ERROR
from judging.kinds.orders import name_answer, rotations
from judging.models import Criterion
from judging.runs.mt_bench import align_verdicts

_MOST_PARTS = 50


class Part(NamedTuple):
    """One of several rows that make an item's verdict together."""

    answer: str
    reply: str
    where: str


class Verdict(NamedTuple):
    order: str
    answer: str = ""
    reply: str = ""
    probabilities: dict[str, float] | None = None
    where: str = ""  # empty for an order that the file lacks
    turn: int = 1
    is_conflict: bool = False
    parts: dict[str, Part] | None = None  # by turn, or by judge and round


def spool_verdicts(criterion: Criterion, rows: Iterable[VerdictRow], spool: Spool[Verdict], skips: Faults) -> None:
    """An item is the whole conversation: its turns' scores are merged, and a pair's fullest judgment is kept."""
    spec, faults = criterion.spec, Faults()
    size = spec.sizes[0]
    orders, merges = rotations(size), spec.merge_verdicts([]) is not None
    read = lru_cache(maxsize=64)(lambda spelled: "" if spelled == ERROR else spec.read_verdict(spelled, size))
    for portion in in_portions(align_verdicts(criterion.batch, rows, skips), lambda row: len(row.reply)):
        items = find_items(criterion.batch, {row.id for row in portion}, "pk")
        for row in portion:
            order, is_conflict = row.order or "a", spec.has_sides and row.verdict == INCONSISTENT_TIE
            if row.id not in items:
                faults.add_or_stop(row.where, _("The batch has no item with the id “%(id)s”.") % {"id": quote(row.id)})
            elif order not in orders:
                faults.add_or_stop(row.where, _explain_order(orders))
            elif (position := read(row.verdict)) is None and not is_conflict:
                faults.add_or_stop(row.where, spec.explain_verdict(quote(row.verdict), size))
            else:
                answer, [item] = name_answer(order, position or ""), items[row.id]
                shares = _share_out(spec, order, row.probability) if answer else None
                reply = row.reply or row.verdict * is_conflict
                verdict = Verdict(order, answer, reply, shares, row.where or row.id, row.turn, is_conflict)
                if merges and row.part:
                    verdict = verdict._replace(parts={row.part: Part(answer, reply, verdict.where)})
                if not _keep(spec, spool, item, verdict, bool(row.models), skips):
                    cause = _("An earlier row already has this verdict for “%(id)s”.")
                    faults.add_or_stop(row.where, cause % {"id": quote(row.id)})
    faults.raise_if_any()
    if not spool.row_count:
        raise InputError(_("The file has no verdicts."))


def _keep(spec: KindSpec, spool: Spool[Verdict], item: int, verdict: Verdict, may_repeat: bool, skips: Faults) -> bool:
    """Say whether the verdict has a place beside the item's earlier ones."""
    if not (earlier := spool.add(item, verdict.order, verdict)):
        return True
    if earlier.parts and verdict.parts and (may_repeat or earlier.parts.keys().isdisjoint(verdict.parts)):
        spool.replace(item, verdict.order, _merge(spec, earlier.parts, verdict.parts, skips))
        return True
    if may_repeat:
        _keep_fuller(spool, item, earlier, verdict, skips)
    return may_repeat


def _keep_fuller(spool: Spool[Verdict], item: int, earlier: Verdict, later: Verdict, skips: Faults) -> None:
    dropped, kept = (earlier, later) if later.turn >= earlier.turn else (later, earlier)
    spool.replace(item, kept.order, kept)
    if kept.order == "ab":  # once for the row's two orders
        skips.add(dropped.where, _("Another judgment of this pair is later, or covers more turns."))


def _merge(spec: KindSpec, earlier: dict[str, Part], later: dict[str, Part], skips: Faults) -> Verdict:
    """FastChat adds to its file when it is run again, so the later row for a turn stands."""
    for name in earlier.keys() & later.keys():
        skips.add(earlier[name].where, _("A later row scores the same turn."))
    parts = dict(sorted((earlier | later).items()))
    where = next(iter(later.values())).where
    if len(parts) > _MOST_PARTS:
        cause = _("%(where)s: An item may have up to %(limit)s turns or rounds.")
        raise InputError(cause % {"where": where, "limit": _MOST_PARTS})
    answer = spec.merge_verdicts([part.answer for part in parts.values()]) or ""
    reply = "\n\n".join(f"{name}: {part.answer or ERROR}\n{part.reply}".strip() for name, part in parts.items())
    return Verdict("a", answer, reply, where=where, parts=parts)


def _share_out(spec: KindSpec, order: str, chance: float | None) -> dict[str, float] | None:
    """A file gives the chance of the first verdict, and the second gets the rest."""
    if chance is None or "probability" not in spec.call_columns:
        return None
    first, second = (name_answer(order, verdict) for verdict in spec.verdicts(len(order))[:2])
    return {first: round(chance, 6), second: round(1 - round(chance, 6), 6)}


def _explain_order(orders: list[str]) -> str:
    if len(orders) > 1:
        return _("The order must be ab (answer A was shown first) or ba.")
    return _("A verdict on a single answer has no order, so leave that column empty.")
