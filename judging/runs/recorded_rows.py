"""Checking a file's verdicts against a batch."""

from collections.abc import Iterable
from typing import NamedTuple

from django.utils.translation import gettext as _

from judging.batches.lookups import find_items
from judging.errors import InputError
from judging.formats.faults import Faults, quote
from judging.formats.layouts.verdicts_and_labels import INCONSISTENT_TIE, VerdictRow
from judging.formats.spools import Spool, in_portions
from judging.kinds import KindSpec
from judging.kinds.orders import name_answer, rotations
from judging.models import Criterion
from judging.runs.mt_bench import align_verdicts


class Verdict(NamedTuple):
    order: str
    answer: str = ""
    reply: str = ""
    probabilities: dict[str, float] | None = None
    where: str = ""  # empty for an order that the file lacks
    turn: int = 1
    is_conflict: bool = False


def spool_verdicts(criterion: Criterion, rows: Iterable[VerdictRow], spool: Spool[Verdict], skips: Faults) -> None:
    """An item is the whole conversation, so of its MT-Bench judgments the last that saw the most turns is kept."""
    spec, faults = criterion.spec, Faults()
    orders = rotations(spec.sizes[0])
    positions = {spec.spell_verdict(verdict): verdict for verdict in spec.verdicts(spec.sizes[0])} | {"error": ""}
    for portion in in_portions(align_verdicts(criterion.batch, rows, skips), lambda row: len(row.reply)):
        items = find_items(criterion.batch, {row.id for row in portion}, "pk")
        for row in portion:
            order, is_conflict = row.order or "a", spec.has_sides and row.verdict == INCONSISTENT_TIE
            if row.id not in items:
                faults.add_or_stop(row.where, _("The batch has no item with the id “%(id)s”.") % {"id": quote(row.id)})
            elif order not in orders:
                faults.add_or_stop(row.where, _explain_order(orders))
            elif row.verdict not in positions and not is_conflict:
                cause = _("The verdict “%(verdict)s” is not one of: %(known)s.")
                faults.add_or_stop(row.where, cause % {"verdict": quote(row.verdict), "known": ", ".join(positions)})
            else:
                answer, [item] = name_answer(order, positions.get(row.verdict, "")), items[row.id]
                shares = _share_out(spec, order, row.probability) if answer else None
                reply = row.reply or row.verdict * is_conflict
                verdict = Verdict(order, answer, reply, shares, row.where or row.id, row.turn, is_conflict)
                earlier = spool.add(item, order, verdict)
                if earlier and row.models:
                    _keep_fuller(spool, item, earlier, verdict, skips)
                elif earlier:
                    cause = _("An earlier row already has this verdict for “%(id)s”.")
                    faults.add_or_stop(row.where, cause % {"id": quote(row.id)})
    faults.raise_if_any()
    if not spool.row_count:
        raise InputError(_("The file has no verdicts."))


def _keep_fuller(spool: Spool[Verdict], item: int, earlier: Verdict, later: Verdict, skips: Faults) -> None:
    dropped, kept = (earlier, later) if later.turn >= earlier.turn else (later, earlier)
    spool.replace(item, kept.order, kept)
    if kept.order == "ab":  # once for the row's two orders
        skips.add(dropped.where, _("Another judgment of this pair is later, or covers more turns."))


def _share_out(spec: KindSpec, order: str, chance: float | None) -> dict[str, float] | None:
    """A file gives the chance of the first verdict, and the second gets the rest."""
    if chance is None:
        return None
    first, second = (name_answer(order, verdict) for verdict in spec.verdicts(len(order))[:2])
    return {first: round(chance, 6), second: round(1 - round(chance, 6), 6)}


def _explain_order(orders: list[str]) -> str:
    if len(orders) > 1:
        return _("The order must be ab (answer A was shown first) or ba.")
    return _("A pass-or-fail verdict has no order, so leave that column empty.")
