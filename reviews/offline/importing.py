"""Importing files of labels.

What a file changes is worked out while people go on labelling. Under the sample's lock, only the items that they have
labelled meanwhile are worked out again, and one transaction applies it all.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass

from django.db.models import F, Max
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from judging.batches.lookups import in_pieces
from judging.errors import InputError
from judging.formats.faults import Faults, quote
from judging.formats.layouts.verdicts_and_labels import FileRows, LabelRow
from judging.formats.spools import Spool
from judging.kinds import KindSpec
from judging.models import Criterion
from judging.signals import log_change, send_on_commit
from reviews.labels.gold import choose_gold, find_seat, seat_labels, tally
from reviews.models import Entry, Label, Sample
from reviews.offline.staged_labels import ItemPlan, Stage, open_stage
from reviews.offline.votes import DEFAULT_REVIEWER, Vote, spool_votes
from reviews.sampling.samples import check_reviewable, lock_sample
from reviews.sampling.skips import describe_skipped, release_skipped
from reviews.signals import labels_imported

SAMPLINGS = (Label.Source.DRAWN.value, Label.Source.RANDOM.value, Label.Source.PICKED.value)
_ITEMS_REFUSED = 5_000


@dataclass(frozen=True)
class Imported:
    added: int
    changed: int  # rows that replaced their reviewer's label
    unchanged: int
    notes: list[str]

    def describe(self) -> str:
        return _("Labels added: %(added)s. Changed: %(changed)s. Unchanged: %(unchanged)s.") % vars(self)


@dataclass(frozen=True)
class _Planner:
    spec: KindSpec
    sample: Sample
    source: str  # empty: drawn where the item is, and picked elsewhere
    simulated: bool
    may_replace: bool
    advice: str

    def fill(self, stage: Stage, portions: Iterable[Mapping[int, list[Vote]]]) -> None:
        losses = Faults()
        for portion in portions:
            standing = self._read_standing(list(portion))
            stage.put({item: self._plan(votes, standing[item], losses) for item, votes in portion.items()})
        if losses.count:
            heading = _("Nothing was stored, because votes would be lost:")
            raise InputError("\n".join([heading, *losses.describe(), self.advice]).rstrip())

    def _read_standing(self, item_ids: list[int]) -> dict[int, dict[str | None, Label]]:
        entries = Entry.objects.filter(sample=self.sample, item__in=item_ids)
        items = dict(entries.values_list("pk", "item"))
        standing: dict[int, dict[str | None, Label]] = defaultdict(dict)
        for label in Label.objects.filter(entry__in=list(items), standing=True).order_by():
            standing[items[label.entry_id]][find_seat(label)] = label
        return standing

    def _plan(self, votes: list[Vote], seats: dict[str | None, Label], losses: Faults) -> ItemPlan:
        labels = []
        for vote in votes:
            label = Label(reviewer=vote.reviewer, value=vote.value, order=vote.order, note=vote.note)
            label.source, label.simulated = Label.Source.RULING.value if vote.is_ruling else self.source, self.simulated
            if earlier := seats.get(find_seat(label)):
                if label.value == earlier.value:  # A row without a note keeps the note of the label that it repeats.
                    label.note = label.note or earlier.note
                if label.reviewer == DEFAULT_REVIEWER and not self.may_replace and _loses(earlier, label):
                    cause = _("An earlier file with no reviewer's name gave this item another label or note.")
                    losses.add(vote.where, cause)
            labels.append(label)
        added = seat_labels(self.spec, seats, labels)
        standing, ruling = tally(seats)
        return ItemPlan(votes[0].key, added, standing, choose_gold(self.spec, standing, ruling), bool(ruling))


def _loses(earlier: Label, label: Label) -> bool:
    return (label.value, label.simulated) != (earlier.value, earlier.simulated) or earlier.note not in ("", label.note)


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
    with closing(Spool[Vote]()) as spool:
        counts = spool_votes(criterion, rows, spool, reviewer.strip() or DEFAULT_REVIEWER, overrule)
        if overrule:
            sampling = Label.Source.RULING.value
        elif spool.item_count == criterion.batch.item_count and not criterion.batch.live:
            sampling = Label.Source.RANDOM.value
        # A sample's labels are written under its lock, so any that come later have higher ids.
        with lock_sample(criterion) as sample:
            newest = Label.objects.aggregate(newest=Max("pk"))["newest"] or 0
        planner = _Planner(criterion.spec, sample, sampling or "", simulated, replace or overrule, advice)
        with open_stage(sample) as stage:
            planner.fill(stage, spool.portions())
            with lock_sample(criterion) as sample:
                _plan_again(planner, stage, spool, newest)
                _check_entries(stage, spool, sampling)
                added, changed = stage.apply(simulated)
                undrawn = stage.count_undrawn()
                if draws := sampling == Label.Source.RANDOM and bool(undrawn):
                    stage.count_as_drawn(sample, undrawn)
                if added or changed or draws:
                    Sample.objects.filter(pk=sample.pk).update(revision=F("revision") + 1)
                    action = gettext_noop("Overruled labels") if overrule else gettext_noop("Imported labels")
                    log_change(action, criterion)
                skipped = release_skipped(sample)
                send_on_commit(labels_imported, criterion_id=criterion.pk)
    notes = _write_notes(blank=counts.blank, picked=0 if sampling else sum(undrawn.values()), skipped=skipped)
    notes += rows.notes if isinstance(rows, FileRows) else []
    return Imported(added, changed, counts.filled - added - changed, notes)


def _plan_again(planner: _Planner, stage: Stage, spool: Spool[Vote], newest: int) -> None:
    later = Label.objects.filter(pk__gt=newest).order_by().values_list("entry__sample", "entry__item")
    pieces = in_pieces(sorted({item for sample_id, item in later if sample_id == planner.sample.pk}))
    for piece in pieces:
        stage.remove(piece)
        planner.fill(stage, [{item: votes for item in piece if (votes := spool.find(item))}])


def _check_entries(stage: Stage, spool: Spool[Vote], sampling: str | None) -> None:
    if sampling == Label.Source.DRAWN:
        flag, cause = "drawn", _("The item was not drawn. Leave it out, or import the file as random or picked.")
    elif sampling == Label.Source.RULING:
        flag, cause = "labelled", _("The item has no label to overrule.")
    else:
        return
    faults = Faults()
    for item in stage.find_lacking(flag, _ITEMS_REFUSED):
        for vote in spool.find(item):
            faults.add_or_stop(vote.where, cause)
    faults.raise_if_any()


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
        notes.append(describe_skipped(skipped))
    return notes
