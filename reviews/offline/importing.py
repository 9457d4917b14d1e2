"""Importing files of labels."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth import get_user_model
from django.db.models import F
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from judging.batches.lookups import find_items, in_pieces
from judging.errors import InputError
from judging.formats.faults import Faults, quote
from judging.formats.layouts.verdicts_and_labels import LabelRow
from judging.kinds import KindSpec
from judging.models import Criterion
from judging.signals import log_change, send_on_commit
from reviews.labels.choices import check_note, read_choice, read_label
from reviews.labels.gold import add_labels, find_earlier
from reviews.models import Entry, Label, Lease, Sample, Stratum
from reviews.sampling.drawing import mark_drawn
from reviews.sampling.samples import check_reviewable, lock_sample
from reviews.sampling.skips import release_skipped
from reviews.signals import labels_imported

DEFAULT_REVIEWER = "imported"
SAMPLINGS = (Label.Source.DRAWN.value, Label.Source.RANDOM.value, Label.Source.PICKED.value)
_MAX_NAME = 200


@dataclass(frozen=True)
class Imported:
    added: int
    changed: int  # rows that replaced their reviewer's label
    unchanged: int
    notes: list[str]

    def describe(self) -> str:
        return _("Labels added: %(added)s. Changed: %(changed)s. Unchanged: %(unchanged)s.") % vars(self)


@dataclass(frozen=True, slots=True)
class _Target:
    """The item that a row is about. A row of a blind sheet also has the order in which it showed the answers."""

    item_id: int
    key: int
    size: int
    order: str = ""


@dataclass(frozen=True, slots=True)
class _Vote:
    where: str
    target: _Target
    reviewer: str
    value: str
    note: str
    is_ruling: bool


def import_labels(
    criterion: Criterion,
    rows: Iterable[LabelRow],
    sampling: str | None = None,
    reviewer: str = "",
    simulated: bool = False,
    *,
    replace: bool = False,
    overrule: bool = False,
    advice: str = "",
) -> Imported:
    """Store all of the rows or none. `reviewer` stands in where a row names nobody.

    Rows that are still nobody's may change a vote only with `replace`; `advice` ends that refusal, in terms of the
    caller's own options. With `overrule`, the rows are rulings.
    """
    check_reviewable(criterion)
    if sampling and sampling not in SAMPLINGS:
        raise InputError(_("The sampling is drawn, random or picked, not “%(name)s”.") % {"name": quote(sampling)})
    if sampling and overrule:
        raise InputError(_("Rulings are on items that have labels already, so they take no sampling."))
    rows = list(rows)
    filled = [row for row in rows if row.label.strip() or not row.ticket]
    if not filled:
        raise InputError(_("The file has no labels."))
    votes = _read_votes(criterion, filled, reviewer.strip() or DEFAULT_REVIEWER, overrule)
    keys = {vote.target.item_id: vote.target.key for vote in votes}
    if overrule:
        sampling = Label.Source.RULING
    elif len(keys) == criterion.batch.item_count and not criterion.batch.live:
        sampling = Label.Source.RANDOM
    with lock_sample(criterion) as sample:
        entries = _find_entries(sample, keys)
        undrawn = {item_id: entry for item_id, entry in entries.items() if not entry.drawn}
        if sampling == Label.Source.DRAWN:
            cause = _("The item was not drawn. Leave it out, or import the file as random or picked.")
            _refuse((vote for vote in votes if vote.target.item_id in undrawn), cause)
        if sampling == Label.Source.RANDOM:
            _count_as_drawn(sample, list(undrawn.values()))
        if overrule:
            cause = _("The item has no label to overrule.")
            _refuse((vote for vote in votes if not entries[vote.target.item_id].labelled), cause)
        labels = [_make_label(vote, entries[vote.target.item_id], sampling, simulated) for vote in votes]
        _compare_with_earlier(votes, labels, replace or overrule, advice)
        added, changed = add_labels(sample, labels)
        skipped = release_skipped(sample)
        if added or changed or (undrawn and sampling == Label.Source.RANDOM):
            log_change(gettext_noop("Overruled labels") if overrule else gettext_noop("Imported labels"), criterion)
        send_on_commit(labels_imported, criterion_id=criterion.pk)
    notes = _write_notes(blank=len(rows) - len(filled), picked=0 if sampling else len(undrawn), skipped=skipped)
    return Imported(added, changed, len(filled) - added - changed, notes)


def _compare_with_earlier(votes: Sequence[_Vote], labels: Sequence[Label], may_replace: bool, advice: str) -> None:
    """A row without a note keeps the note of the label that it repeats."""
    places, faults = {id(label): vote.where for vote, label in zip(votes, labels, strict=True)}, Faults()
    for label, earlier in find_earlier(labels):
        if label.value == earlier.value:
            label.note = label.note or earlier.note
        loses = (label.value, label.simulated) != (earlier.value, earlier.simulated) or earlier.note not in (
            "",
            label.note,
        )
        if loses and label.reviewer == DEFAULT_REVIEWER and not may_replace:
            faults.add(
                places[id(label)], _("An earlier file with no reviewer's name gave this item another label or note.")
            )
    if faults.count:
        raise InputError(
            "\n".join([_("Nothing was stored, because votes would be lost:"), *faults.describe(), advice]).rstrip()
        )


def _name_accounts(criterion: Criterion, names: set[str]) -> dict[str, str]:
    """An account's name in another case is that account's, unless labels here already go by that spelling."""
    accounts = {name.lower(): name for name in get_user_model().objects.values_list("username", flat=True)}
    respelled = {name: accounts[name.lower()] for name in names if accounts.get(name.lower(), name) != name}
    in_use = Label.objects.filter(entry__sample__criterion=criterion, reviewer__in=respelled)
    for name in in_use.order_by().values_list("reviewer", flat=True).distinct():
        del respelled[name]
    return respelled


def _read_votes(criterion: Criterion, rows: Sequence[LabelRow], reviewer: str, overrule: bool) -> list[_Vote]:
    found = find_items(criterion.batch, {row.id for row in rows if not row.ticket}, "pk", "key", "size")
    by_id = {name: _Target(*columns) for name, columns in found.items()}
    by_ticket = _find_tickets(criterion, {row.ticket for row in rows if row.ticket})
    accounts = _name_accounts(criterion, {row.reviewer.strip() or reviewer for row in rows} - {DEFAULT_REVIEWER})
    votes: dict[tuple[int, str], _Vote] = {}
    faults = Faults()
    for row in rows:
        try:
            target = by_ticket.get(row.ticket) if row.ticket else by_id.get(row.id)
            vote = _read_vote(criterion.spec, row, target, reviewer, overrule)
            if vote.reviewer in accounts:
                vote = dataclasses.replace(vote, reviewer=accounts[vote.reviewer])
            if (
                votes.setdefault((vote.target.item_id, "" if vote.is_ruling else vote.reviewer), vote).value
                != vote.value
            ):
                raise InputError(
                    _("An earlier row gives this item another label. If two people labelled it, name the reviewers.")
                )
        except InputError as error:
            faults.add(row.where, str(error))
    faults.raise_if_any()
    return list(votes.values())


def _read_vote(spec: KindSpec, row: LabelRow, target: _Target | None, default_reviewer: str, overrule: bool) -> _Vote:
    if target is None and row.ticket:
        raise InputError(_("The ticket is not from a sheet drawn for this batch and criterion."))
    if target is None:
        raise InputError(_("The batch has no item with the id “%(id)s”.") % {"id": quote(row.id)})
    reviewer = row.reviewer.strip() or default_reviewer
    if len(reviewer) > _MAX_NAME:
        raise InputError(_("A reviewer's name may have up to %(limit)s characters.") % {"limit": _MAX_NAME})
    check_note(row.note)
    value = read_choice(spec, target.order, row.label) if row.ticket else read_label(spec, target.size, row.label)
    return _Vote(row.where, target, reviewer, value, row.note, overrule or row.is_ruling)


def _find_tickets(criterion: Criterion, tickets: set[str]) -> dict[str, _Target]:
    spelled = {}
    for ticket in tickets:
        with suppress(ValueError):
            spelled[UUID(ticket)] = ticket
    found = {}
    for piece in in_pieces(list(spelled)):
        leases = Lease.objects.filter(pk__in=piece, entry__sample__criterion=criterion, user=None)
        for pk, item_id, key, order in leases.values_list("pk", "entry__item", "entry__key", "order"):
            found[spelled[pk]] = _Target(item_id, key, len(order), order)
    return found


def _find_entries(sample: Sample, keys: dict[int, int]) -> dict[int, Entry]:
    """Map items to their entries, making one without a stratum for each that has not been judged."""
    entries: dict[int, Entry] = {}
    for piece in in_pieces(list(keys)):
        found = sample.entries.filter(item_id__in=piece).only("sample", "item", "stratum", "drawn", "labelled")
        entries.update((entry.item_id, entry) for entry in found)
        missing = [Entry(sample=sample, item_id=pk, key=keys[pk]) for pk in piece if pk not in entries]
        entries.update((entry.item_id, entry) for entry in Entry.objects.bulk_create(missing))
    return entries


def _refuse(votes: Iterable[_Vote], cause: str) -> None:
    faults = Faults()
    for vote in votes:
        faults.add(vote.where, cause)
    faults.raise_if_any()


def _count_as_drawn(sample: Sample, entries: list[Entry]) -> None:
    mark_drawn(sample, [entry.pk for entry in entries], sum(sample.strata.values_list("drawn", flat=True)))
    for stratum_id, count in Counter(entry.stratum_id for entry in entries if entry.stratum_id).items():
        Stratum.objects.filter(pk=stratum_id).update(drawn=F("drawn") + count)
    if entries:
        sample.revision += 1
        sample.save(update_fields=["revision"])


def _make_label(vote: _Vote, entry: Entry, sampling: str | None, simulated: bool) -> Label:
    sampling = Label.Source.RULING if vote.is_ruling else sampling
    return Label(
        entry_id=entry.pk,
        reviewer=vote.reviewer,
        value=vote.value,
        order=vote.target.order,
        source=sampling or (Label.Source.DRAWN if entry.drawn else Label.Source.PICKED),
        simulated=simulated,
        note=vote.note,
    )


def _write_notes(blank: int, picked: int, skipped: int) -> list[str]:
    notes = []
    if blank:
        text = ngettext(
            "%(count)s row has no label and was left out.", "%(count)s rows have no label and were left out.", blank
        )
        notes.append(text % {"count": blank})
    if picked:
        text = ngettext(
            "%(count)s item was not drawn, so its label counts as picked: it settles the item, and enters the "
            "estimate only when the draw reaches it. If the file is a random sample, import it again as random.",
            "%(count)s items were not drawn, so their labels count as picked: they settle those items, and enter the "
            "estimate only when the draw reaches them. If the file is a random sample, import it again as random.",
            picked,
        )
        notes.append(text % {"count": picked})
    if skipped:
        text = _(
            "Drawn rows that were skipped: %(count)s. They count as “cannot tell” until they are labelled, and the "
            "queue and the next draw start with them."
        )
        notes.append(text % {"count": skipped})
    return notes
