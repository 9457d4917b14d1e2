"""Importing files of labels.

What a file changes is worked out while people go on labelling. Under the sample's lock, only the items that they have
labelled meanwhile are worked out again, and one transaction applies it all.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

from django.db.models import F, Max
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from judging.batches.lookups import in_pieces
from judging.batches.tool_marks import ToolLabels, read_tool_labels
from judging.errors import InputError
from judging.formats.faults import Faults, quote
from judging.formats.layouts.label_columns import LabelColumns, read_label_columns
from judging.formats.layouts.verdicts_and_labels import FileRows, LabelRow, read_labels
from judging.formats.readers.sources import Source
from judging.formats.readers.tables import Table
from judging.formats.spools import Spool
from judging.kinds import KindSpec
from judging.models import Batch, Criterion
from judging.signals import log_change, send_on_commit
from reviews.labels.gold import choose_gold, find_seat, seat_labels, tally
from reviews.models import Entry, Label, Sample
from reviews.offline.compared_labels import find_compared_items, split_by_batch
from reviews.offline.staged_labels import ItemPlan, Stage, open_stage
from reviews.offline.votes import DEFAULT_REVIEWER, Counts, Vote, spool_votes
from reviews.sampling.samples import check_reviewable, lock_samples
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
                if (
                    label.reviewer == DEFAULT_REVIEWER
                    and not (self.may_replace or earlier.carried_from)
                    and _loses(earlier, label)
                ):
                    cause = _("An earlier file with no reviewer's name gave this item another label or note.")
                    losses.add(vote.where, cause)
            labels.append(label)
        added = seat_labels(self.spec, seats, labels)
        standing, ruling = tally(seats)
        return ItemPlan(votes[0].key, added, standing, choose_gold(self.spec, standing, ruling), bool(ruling))


def _loses(earlier: Label, label: Label) -> bool:
    return (label.value, label.simulated) != (earlier.value, earlier.simulated) or earlier.note not in ("", label.note)


@dataclass
class _Part:
    """One criterion's labels on their way in."""

    source: str
    planner: _Planner
    spool: Spool[Vote]
    stage: Stage
    counts: Counts
    newest: int  # the last label that was there when the plan began


def import_labels_file(criterion: Criterion, source: Source, columns: Sequence[str] = (), **options: Any) -> Imported:
    """A file with a column for each of several criteria goes to those, and any other to `criterion`."""
    if (table := Table(source, columns)).tool:
        marked = read_tool_labels(criterion, table, columns)
        return _import(marked, **options, names_criteria=list(marked) != [criterion])
    criteria = list(criterion.batch.criteria.all())
    names = [(each.name, each.asked_name) for each in criteria]
    named, notes = LabelColumns({}, []) if columns else read_label_columns(source, names)
    given = {criteria[at]: rows for at, rows in named.items()} or {criterion: read_labels(source, columns)}
    split = {target: own for each, rows in given.items() for target, own in split_by_batch(each, rows).items()}
    imported = _import(split, **options, names_criteria=bool(named), names_batches=split.keys() != given.keys())
    imported.notes.extend(notes)
    return imported


def import_labels(criterion: Criterion, rows: Iterable[LabelRow], *how: Any, **options: Any) -> Imported:
    return _import({criterion: rows}, *how, **options)


def _import(
    given: Mapping[Criterion, Iterable[LabelRow]],
    sampling: str | None = None,
    reviewer: str = "",
    simulated: bool = False,
    *,
    replace: bool = False,
    overrule: bool = False,
    advice: str = "",
    names_criteria: bool = False,
    names_batches: bool = False,
) -> Imported:
    """Store all of the rows or none. `reviewer` stands in where a row names nobody.

    Rows that are still nobody's may change a vote only with `replace`; `advice` ends that refusal, in terms of the
    caller's own options. With `overrule`, the rows are rulings.
    """
    if sampling and sampling not in SAMPLINGS:
        raise InputError(_("The sampling is drawn, random or picked, not “%(name)s”.") % {"name": quote(sampling)})
    if sampling and overrule:
        raise InputError(_("Rulings are on items that have labels already, so they take no sampling."))
    prefixes = {each: f"{each.batch}: " * names_batches + f"{each}: " * names_criteria for each in given}
    with ExitStack() as stack:
        spools, parts = {}, {}
        for criterion, rows in given.items():
            check_reviewable(criterion)
            spool = stack.enter_context(closing(Spool[Vote]()))
            with _prefixing(prefixes[criterion]):
                name = reviewer.strip() or DEFAULT_REVIEWER
                spools[criterion] = spool, spool_votes(criterion, rows, spool, name, overrule, names_criteria)
        # A sample's labels are written under its lock, so any that come later have higher ids.
        with lock_samples(given) as samples:
            newest = Label.objects.aggregate(newest=Max("pk"))["newest"] or 0
        for sample in samples:
            spool, counts = spools[sample.criterion]
            source = _choose_source(sample.criterion.batch, spool, sampling, overrule)
            planner = _Planner(
                sample.criterion.spec,
                sample,
                "" if source == Label.Source.DRAWN else source,
                simulated,
                replace or overrule,
                advice,
            )
            parts[sample] = _Part(source, planner, spool, stack.enter_context(open_stage(sample)), counts, newest)
            with _prefixing(prefixes[sample.criterion]):
                planner.fill(parts[sample].stage, spool.portions())
        results = {}
        with lock_samples(given) as samples:
            for sample in samples:
                with _prefixing(prefixes[sample.criterion]):
                    results[sample.criterion] = _apply(parts[sample], sample)
    notes = []
    for criterion, result in results.items():
        read = rows.notes if isinstance(rows := given[criterion], FileRows | ToolLabels) else []
        notes += [
            prefixes[criterion] + note
            for note in [*[result.describe()] * bool(prefixes[criterion]), *result.notes, *read]
        ]
    added, changed, unchanged = map(
        sum, zip(*((each.added, each.changed, each.unchanged) for each in results.values()), strict=True)
    )
    return Imported(added, changed, unchanged, notes)


@contextmanager
def _prefixing(prefix: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{prefix}{error}") from None


def _choose_source(batch: Batch, spool: Spool[Vote], sampling: str | None, overrule: bool) -> str:
    if overrule:
        return Label.Source.RULING.value
    if batch.is_open_period and sampling == Label.Source.RANDOM:
        raise InputError(_("A period has no random sample until it closes. Import the labels then, or as picked."))
    return Label.Source.RANDOM.value if spool.item_count == batch.item_count and not batch.live else sampling or ""


def _apply(part: _Part, sample: Sample) -> Imported:
    """The caller holds the sample's lock."""
    stage, source = part.stage, part.source
    _plan_again(part.planner, stage, part.spool, part.newest)
    compared = {item for item in find_compared_items(sample.criterion) if part.spool.find(item)}
    if source == Label.Source.RANDOM and sample.criterion.batch.item_count > len(compared) == part.spool.item_count:
        cause = _("These items were drawn for a comparison, and not from the whole batch. Leave the sampling out.")
        raise InputError(cause)
    _check_entries(stage, part.spool, source, sample, compared)
    added, changed = stage.apply(part.planner.simulated)
    undrawn = stage.count_undrawn()
    if draws := source == Label.Source.RANDOM and bool(undrawn):
        stage.count_as_drawn(sample, undrawn)
    if added or changed or draws:
        Sample.objects.filter(pk=sample.pk).update(revision=F("revision") + 1)
        is_ruling = source == Label.Source.RULING
        log_change(gettext_noop("Overruled labels") if is_ruling else gettext_noop("Imported labels"), sample.criterion)
    asked = sum(sample.entries.filter(item__in=piece, drawn=False).count() for piece in in_pieces(compared))
    picked = 0 if part.planner.source else sum(undrawn.values()) - asked
    notes = _write_notes(part.counts.blank, picked, release_skipped(sample))
    send_on_commit(labels_imported, criterion_id=sample.criterion_id)
    return Imported(added, changed, part.counts.filled - added - changed, notes)


def _plan_again(planner: _Planner, stage: Stage, spool: Spool[Vote], newest: int) -> None:
    later = Label.objects.filter(pk__gt=newest).order_by().values_list("entry__sample", "entry__item")
    pieces = in_pieces(sorted({item for sample_id, item in later if sample_id == planner.sample.pk}))
    for piece in pieces:
        stage.remove(piece)
        planner.fill(stage, [{item: votes for item in piece if (votes := spool.find(item))}])


def _check_entries(stage: Stage, spool: Spool[Vote], sampling: str, sample: Sample, compared: set[int]) -> None:
    if sampling == Label.Source.DRAWN:
        flag, cause = "drawn", _("The item was not drawn. Leave it out, or import the file as random or picked.")
    elif sampling == Label.Source.RULING:
        flag, cause = "labelled", _("The item has no label to overrule.")
    else:
        return
    faults = Faults()
    lacking = stage.find_lacking(flag, _ITEMS_REFUSED)
    excused = _find_shared_items(sample) | compared if lacking and sampling == Label.Source.DRAWN else set()
    for item in (item for item in lacking if item not in excused):
        for vote in spool.find(item):
            faults.add_or_stop(vote.where, cause)
    faults.raise_if_any()


def _find_shared_items(sample: Sample) -> set[int]:
    """Those that `draw` gave out for all criteria, although only another one's sample may have reached them."""
    entry_ids = (pk for draw in sample.draws.exclude(shared=None) for pk in draw.entry_ids)
    pieces = (Entry.objects.filter(pk__in=piece) for piece in in_pieces(entry_ids))
    return {item for entries in pieces for item in entries.values_list("item", flat=True)}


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
