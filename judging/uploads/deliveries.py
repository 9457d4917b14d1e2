"""From files to the periods of a stream: the one path that the page, the command and the API take."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.context import choose_context
from judging.batches.saving import clean_name
from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import quote
from judging.formats.layouts.reading import open_tables
from judging.formats.readers.sources import Source
from judging.kinds import SPECS
from judging.models import Batch, Series
from judging.runs.following import extend_runs
from judging.series.membership import NAME_CHARACTERS, list_batches
from judging.signals import log_change
from judging.streams.arrivals import Arrival, StreamReading, split_time
from judging.streams.period_runs import start_runs
from judging.streams.periods import close_due_periods, find_stream, lock_period, lock_stream, open_period
from judging.streams.storing import drop_repeats, store_rows
from judging.uploads.importing import ImportOptions


@dataclass
class Delivered:
    added: int = 0
    repeated: int = 0  # stored already, and left out
    late: int = 0  # of those added, the ones whose own period had closed
    changed: int = 0  # of those added, the ones whose id another row of the period has
    batches: list[str] = field(default_factory=list)  # those that got rows
    notes: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        counts = {name: f"{getattr(self, name):,}" for name in ("added", "repeated", "late")}
        return _("Rows added: %(added)s, of which late: %(late)s. Already stored: %(repeated)s.") % counts


def is_for_stream(options: ImportOptions) -> bool:
    return bool(options.every or (options.series and find_stream(options.series)))


def read_for_stream(sources: Sequence[Source], options: ImportOptions, limit: int | None = None) -> StreamReading:
    """Without a kind, several files are read as the stream's earlier ones were."""
    if not options.series.strip():
        raise InputError(_("Rows that come by the day or the week need a series. Give its name."))
    if options.seed:
        raise InputError(_("Each period of a stream has its own seed, so leave the seed out."))
    (mapping, time_column), series = split_time(options.mapping), find_stream(options.series)
    kept = series and len(sources) > 1 and list_batches(series).values_list("kind", flat=True).last()
    return StreamReading(open_tables(sources, mapping, limit), options.kind or kept or "", time_column)


def deliver_rows(sources: Sequence[Source], options: ImportOptions) -> Delivered:
    """Add the rows to the stream `options.series`, which is made on first use. One bad row stores none.

    The rows are stored a portion at a time, so a delivery that was cut short is completed by repeating it.
    """
    delivery = _Delivery(read_for_stream(sources, options), options)
    for portion in delivery.reading.by_day():
        delivery.store(portion)
    return delivery.finish()


class _Delivery:
    def __init__(self, reading: StreamReading, options: ImportOptions) -> None:
        self.reading, self._options, self._criteria = reading, options, options.read_criteria()
        self._name, self._done, self._is_checked = clean_name(options.series, NAME_CHARACTERS), Delivered(), False
        self._criteria.check(SPECS[reading.kind])
        close_due_periods(series__name=self._name)

    @transaction.atomic
    def store(self, portion: list[Arrival]) -> None:
        series = lock_stream(self._name, self._options.every, self.reading.kind)
        self._check(series)
        rows = drop_repeats(series, portion)
        self._done.repeated += len(portion) - len(rows)
        if not rows:
            return
        batch = lock_period(series, day := rows[0].day)
        if is_late := bool(batch and not batch.live):
            batch = lock_period(series, day := timezone.localdate())
        batch = batch or open_period(series, day, self.reading.kind, self._options.keeps_thinking)
        if not batch.live:
            raise InputError(_("The current period has closed. Check the server's clock and time zone."))
        is_new, context, columns = not batch.item_count, batch.context_columns, batch.extra_columns
        item_ids, changed = store_rows(batch, rows, self._options.subject)
        self._set_up(batch, is_new)
        batch.late += len(rows) * is_late
        batch.save()
        extend_runs(batch, item_ids, [name for name in batch.context_columns if name not in (*context, *columns)])
        if is_new:
            log_change(gettext_noop("Opened a period of a stream"), batch)
        self._done.added += len(rows)
        self._done.changed += changed
        self._done.late += len(rows) * is_late
        self._done.batches += [batch.name] * (batch.name not in self._done.batches)

    def _check(self, series: Series) -> None:
        """What can be known only when all the rows have been read."""
        if self._is_checked:
            return
        self._is_checked, options, models = True, self._options, self.reading.models
        if len(models) > limits.MODELS:
            raise InputError(_("A batch may name up to %(limit)s models.") % {"limit": f"{limits.MODELS:,}"})
        if options.subject and options.subject not in models:
            raise InputError(_("No row names the model “%(name)s”.") % {"name": quote(options.subject)})
        known = list_batches(series).values_list("extra_columns", flat=True).last() or []
        self._columns = list(dict.fromkeys([*known, *self.reading.extra_columns]))
        choose_context([], self._columns, options.context, options.hidden)

    def _set_up(self, batch: Batch, is_new: bool) -> None:
        options = self._options
        batch.text_columns = list(dict.fromkeys([*batch.text_columns, *self.reading.text_columns]))
        batch.context_columns = choose_context(batch.context_columns, self._columns, options.context, options.hidden)
        if is_new and not list_batches(batch.series_id or 0).exclude(pk=batch.pk).exists():
            self._criteria.name_first(batch)
        try:
            with transaction.atomic():
                self._criteria.add_to(batch)
        except InputError as error:
            # A sender goes on with the same options after someone has edited the criterion, and must lose no rows.
            self._done.notes.append(_("The rows were stored, and the criteria stay as they are.") + f" {error}")

    def finish(self) -> Delivered:
        done, reading = self._done, self.reading
        counted = [
            (_("Rows with the id of another row of their period, stored as ID~SUFFIX: %(count)s."), done.changed),
            (_("Rows with no time, which count as of now: %(count)s."), reading.untimed),
        ]
        notes = [*reading.notes, *done.notes, *(note % {"count": f"{count:,}"} for note, count in counted if count)]
        if any(given.judged for given in reading.inputs):
            notes.append(_("A stream takes only the items, so the verdicts in these files were left out."))
        if series := find_stream(self._name):
            notes += [_("The rows wait to be judged.") + f" {cause}" for cause in start_runs(series)]
        done.notes = list(dict.fromkeys(notes))
        return done
