"""Checking a file's labels against a batch."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from django.contrib.auth import get_user_model
from django.db.models import Q
from django.utils.translation import gettext as _

from judging.batches.lookups import find_items
from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import Faults, quote
from judging.formats.layouts.verdicts_and_labels import LabelRow
from judging.formats.spools import Spool, in_portions
from judging.kinds import KindSpec
from judging.models import Criterion
from reviews.labels.choices import check_note, read_choice, read_label
from reviews.models import Label, Lease

DEFAULT_REVIEWER = "imported"
_MAX_NAME = 200


class _Target(NamedTuple):
    """The item that a row is about. A row of a blind sheet also has the order in which it showed the answers."""

    item_id: int
    key: int
    size: int
    order: str = ""


class Vote(NamedTuple):
    where: str
    key: int  # the item's
    order: str
    reviewer: str
    value: str
    note: str
    is_ruling: bool


class Counts(NamedTuple):
    filled: int
    blank: int  # rows of a sheet


def spool_votes(
    criterion: Criterion, rows: Iterable[LabelRow], spool: Spool[Vote], reviewer: str, overrule: bool, is_column: bool
) -> Counts:
    """`reviewer` stands in where a row names nobody. A criterion's column may have blanks, and any ticket."""
    respell, faults = _name_accounts(criterion), Faults()
    filled = blank = 0
    for portion in in_portions(rows, lambda row: len(row.note)):
        labelled = [row for row in portion if row.label.strip() or not (row.ticket or is_column)]
        filled, blank = filled + len(labelled), blank + len(portion) - len(labelled)
        found = find_items(criterion.batch, {row.id for row in labelled if not row.ticket}, "pk", "key", "size")
        by_id = {name: _Target(*columns) for name, columns in found.items()}
        by_ticket = _find_tickets(criterion, {row.ticket for row in labelled if row.ticket}, is_column)
        for row in labelled:
            try:
                target = _check_target(row, by_ticket.get(row.ticket) if row.ticket else by_id.get(row.id))
                vote = _read_vote(criterion.spec, row, target, respell(row.reviewer.strip() or reviewer), overrule)
                earlier = spool.add(target.item_id, "" if vote.is_ruling else vote.reviewer, vote)
                if earlier and earlier.value != vote.value:
                    raise _refuse_second_label()
            except InputError as error:
                faults.add_or_stop(row.where, str(error))
            if spool.most_seats > limits.VOTES:
                faults.add(row.where, _("A file may give an item up to %(limit)s labels.") % {"limit": limits.VOTES})
                faults.raise_if_any()
    faults.raise_if_any()
    if not filled:
        raise InputError(_("The file has no labels."))
    return Counts(filled, blank)


def _refuse_second_label() -> InputError:
    return InputError(_("An earlier row gives this item another label. If two people labelled it, name the reviewers."))


def _name_accounts(criterion: Criterion) -> Callable[[str], str]:
    """An account's name in another case is that account's, unless labels here already go by that spelling."""
    accounts = {name.lower(): name for name in get_user_model().objects.values_list("username", flat=True)}

    @lru_cache(maxsize=limits.VOTES)
    def respell(name: str) -> str:
        account = name if name == DEFAULT_REVIEWER else accounts.get(name.lower(), name)
        if account != name and Label.objects.filter(entry__sample__criterion=criterion, reviewer=name).exists():
            return name
        return account

    return respell


def _check_target(row: LabelRow, target: _Target | None) -> _Target:
    if target is None and row.ticket:
        raise InputError(_("The ticket is not from a sheet drawn for this batch and criterion."))
    if target is None:
        raise InputError(_("The batch has no item with the id “%(id)s”.") % {"id": quote(row.id)})
    return target


def _read_vote(spec: KindSpec, row: LabelRow, target: _Target, reviewer: str, overrule: bool) -> Vote:
    if len(reviewer) > _MAX_NAME:
        raise InputError(_("A reviewer's name may have up to %(limit)s characters.") % {"limit": _MAX_NAME})
    check_note(row.note)
    value = read_choice(spec, target.order, row.label) if row.ticket else read_label(spec, target.size, row.label)
    return Vote(row.where, target.key, target.order, reviewer, value, row.note, overrule or row.is_ruling)


def _find_tickets(criterion: Criterion, tickets: set[str], of_batch: bool) -> dict[str, _Target]:
    ids = {}
    for ticket in tickets:
        with suppress(ValueError):
            ids[ticket] = UUID(ticket)
    scope = Q(sample__criterion__batch=criterion.batch_id) if of_batch else Q(sample__criterion=criterion)
    leases = Lease.objects.filter(scope, pk__in=ids.values(), user=None)
    found = {
        pk: _Target(item_id, key, len(order), order)
        for pk, item_id, key, order in leases.values_list("pk", "entry__item", "entry__key", "order")
    }
    return {ticket: found[pk] for ticket, pk in ids.items() if pk in found}
