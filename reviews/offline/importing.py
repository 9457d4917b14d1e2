"""Labelling away from the review page: reserving items, and importing files of labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from judging.batches.lookups import find_items, in_pieces
from judging.errors import InputError
from judging.formats.faults import Faults, quote
from judging.formats.layouts.verdicts_and_labels import LabelRow
from judging.kinds import KindSpec
from judging.models import Criterion, Item
from judging.signals import log_change, send_on_commit
from reviews.labels.choices import check_note, read_choice, read_label
from reviews.labels.gold import add_labels
from reviews.models import AWAITED, Entry, Label, Lease, Sample, Stratum
from reviews.sampling.drawing import count_wanted, draw_entries
from reviews.sampling.samples import check_reviewable, lock_sample
from reviews.signals import labels_imported

MAX_DRAW = 100_000
DEFAULT_REVIEWER = "imported"
SAMPLINGS = (Label.Source.DRAWN.value, Label.Source.RANDOM.value, Label.Source.PICKED.value)
_MAX_NAME = 200


@dataclass(frozen=True)
class Imported:
    added: int
    unchanged: int  # rows that said what their reviewer's standing label says
    notes: list[str]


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


def draw_items(criterion: Criterion, count: int) -> list[Item]:
    """Reserve the queue's next items, past the audit if need be. They come in order, with texts not yet loaded."""
    check_reviewable(criterion)
    if not 1 <= count <= MAX_DRAW:
        raise InputError(_("Draw from 1 to %(most)s items at a time.") % {"most": f"{MAX_DRAW:,}"})
    with lock_sample(criterion) as sample:
        if not sample.strata.exists():
            raise InputError(_("Nothing has been judged yet, so there is nothing to draw. Run a judge first."))
        leased = sample.leases.filter(expires_at__gt=timezone.now()).values("entry")
        abandoned = sample.entries.filter(AWAITED, reserved=False, labelled=False).exclude(pk__in=leased)
        entry_ids = list(abandoned.order_by("key").values_list("pk", flat=True)[:count])
        entry_ids += draw_entries(sample, count - len(entry_ids), past_audit=True)
        items = []
        for piece in in_pieces(entry_ids):
            Entry.objects.filter(pk__in=piece).update(reserved=True)
            entries = Entry.objects.select_related("item").in_bulk(piece)
            items += [entries[pk].item for pk in piece]
        if items:
            log_change(gettext_noop("Drew items for offline labelling"), criterion)
    return items


def release_items(criterion: Criterion) -> int:
    """Give the reserved items back to the queue, which serves them first. Their labels can still be imported."""
    with lock_sample(criterion) as sample:
        if released := sample.entries.filter(AWAITED, reserved=True).update(reserved=False):
            log_change(gettext_noop("Released reserved items"), criterion)
    return released


def import_labels(
    criterion: Criterion,
    rows: Iterable[LabelRow],
    sampling: str | None = None,
    reviewer: str = DEFAULT_REVIEWER,
    simulated: bool = False,
) -> Imported:
    """Store all of the rows or none. `reviewer` stands in where a row names nobody."""
    check_reviewable(criterion)
    if sampling and sampling not in SAMPLINGS:
        raise InputError(_("The sampling is drawn, random or picked, not “%(name)s”.") % {"name": quote(sampling)})
    rows = list(rows)
    filled = [row for row in rows if row.label.strip() or not row.ticket]
    if not filled:
        raise InputError(_("The file has no labels."))
    votes = _read_votes(criterion, filled, reviewer.strip() or DEFAULT_REVIEWER)
    keys = {vote.target.item_id: vote.target.key for vote in votes}
    if len(keys) == criterion.batch.item_count and not criterion.batch.live:
        sampling = Label.Source.RANDOM

    with lock_sample(criterion) as sample:
        entries = _find_entries(sample, keys)
        undrawn = {item_id: entry for item_id, entry in entries.items() if not entry.drawn}
        if sampling == Label.Source.DRAWN:
            _refuse_undrawn([vote for vote in votes if vote.target.item_id in undrawn])
        if sampling == Label.Source.RANDOM:
            _count_as_drawn(sample, list(undrawn.values()))
        labels = [_make_label(vote, entries[vote.target.item_id], sampling, simulated) for vote in votes]
        added = add_labels(sample, labels)
        if added or (undrawn and sampling == Label.Source.RANDOM):
            log_change(gettext_noop("Imported labels"), criterion)
        send_on_commit(labels_imported, criterion_id=criterion.pk)
    notes = _write_notes(blank=len(rows) - len(filled), picked=0 if sampling else len(undrawn))
    return Imported(added, len(filled) - added, notes)


def _read_votes(criterion: Criterion, rows: Sequence[LabelRow], reviewer: str) -> list[_Vote]:
    found = find_items(criterion.batch, {row.id for row in rows if not row.ticket}, "pk", "key", "size")
    by_id = {name: _Target(*columns) for name, columns in found.items()}
    by_ticket = _find_tickets(criterion, {row.ticket for row in rows if row.ticket})
    votes: dict[tuple[int, str], _Vote] = {}
    faults = Faults()
    for row in rows:
        try:
            target = by_ticket.get(row.ticket) if row.ticket else by_id.get(row.id)
            vote = _read_vote(criterion.spec, row, target, reviewer)
            if votes.setdefault((vote.target.item_id, vote.reviewer), vote).value != vote.value:
                raise InputError(
                    _("An earlier row gives this item another label. If two people labelled it, name the reviewers.")
                )
        except InputError as error:
            faults.add(row.where, str(error))
    faults.raise_if_any()
    return list(votes.values())


def _read_vote(spec: KindSpec, row: LabelRow, target: _Target | None, default_reviewer: str) -> _Vote:
    if target is None and row.ticket:
        raise InputError(_("The ticket is not from a sheet drawn for this batch and criterion."))
    if target is None:
        raise InputError(_("The batch has no item with the id “%(id)s”.") % {"id": quote(row.id)})
    reviewer = row.reviewer.strip() or default_reviewer
    if len(reviewer) > _MAX_NAME:
        raise InputError(_("A reviewer's name may have up to %(limit)s characters.") % {"limit": _MAX_NAME})
    check_note(row.note)
    value = read_choice(spec, target.order, row.label) if row.ticket else read_label(spec, target.size, row.label)
    return _Vote(row.where, target, reviewer, value, row.note)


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
        found = sample.entries.filter(item_id__in=piece).only("sample", "item", "stratum", "drawn")
        entries.update((entry.item_id, entry) for entry in found)
        missing = [Entry(sample=sample, item_id=pk, key=keys[pk]) for pk in piece if pk not in entries]
        entries.update((entry.item_id, entry) for entry in Entry.objects.bulk_create(missing))
    return entries


def _refuse_undrawn(votes: list[_Vote]) -> None:
    faults = Faults()
    for vote in votes:
        faults.add(vote.where, _("The item was not drawn. Leave it out, or import the file as random or picked."))
    faults.raise_if_any()


def _count_as_drawn(sample: Sample, entries: list[Entry]) -> None:
    for piece in in_pieces([entry.pk for entry in entries]):
        Entry.objects.filter(pk__in=piece).update(drawn=True, wanted=count_wanted(sample))
    for stratum_id, count in Counter(entry.stratum_id for entry in entries if entry.stratum_id).items():
        Stratum.objects.filter(pk=stratum_id).update(drawn=F("drawn") + count)
    if entries:
        sample.revision += 1
        sample.save(update_fields=["revision"])


def _make_label(vote: _Vote, entry: Entry, sampling: str | None, simulated: bool) -> Label:
    return Label(
        entry_id=entry.pk,
        reviewer=vote.reviewer,
        value=vote.value,
        order=vote.target.order,
        source=sampling or (Label.Source.DRAWN if entry.drawn else Label.Source.PICKED),
        simulated=simulated,
        note=vote.note,
    )


def _write_notes(blank: int, picked: int) -> list[str]:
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
    return notes
