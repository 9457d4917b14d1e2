"""From files to a batch: the one path that the page, the command and the API take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.context import change_context, check_paths, choose_context
from judging.batches.lookups import ready_batches
from judging.batches.saving import clean_name, store_batch
from judging.formats.layouts.reading import Reading, open_tables
from judging.formats.readers.columns import bind
from judging.formats.readers.sources import Source
from judging.kinds import SPECS
from judging.models import Batch, Run
from judging.runs.recorded import announce_run, dropping_unused_judges
from judging.series.inheritance import inherit_setup, inherit_subject
from judging.series.membership import carry_over, check_joining, find_last_version, join_series
from judging.signals import log_change
from judging.uploads.first_criteria import FirstCriteria, read_first_criteria
from judging.uploads.judgments import Judgments
from judging.uploads.tool_judgments import ToolJudgments


@dataclass(frozen=True)
class ImportOptions:
    kind: str = ""  # empty: as the columns suggest
    columns: Mapping[str, str] = field(default_factory=dict)  # from FIELD or FILE:FIELD to column; "" is none
    subject: str = ""
    seed: str = ""
    context: Sequence[str] = ()  # extra columns to show, beside the usual ones
    hidden: Sequence[str] = ()  # usual ones not to show
    keeps_thinking: bool = False
    # The first criterion, as it was typed
    criterion: str = ""
    question: str = ""
    guidelines: str = ""
    scale: str = ""
    levels: Sequence[str] = ()  # LEVEL=WORDS
    rubric: str = ""  # its name
    series: str = ""  # its name; it is made on first use
    every: str = ""  # day or week: the series is a stream

    def read_criteria(self) -> FirstCriteria:
        return read_first_criteria(self.criterion, self.question, self.guidelines, self.scale, self.levels, self.rubric)

    @property
    def mapping(self) -> dict[str, str]:
        """A hidden system prompt is an extra column like any other. It stays hidden from one version to the next."""
        last = find_last_version(self.series)
        hidden = [*self.hidden, *(last.metadata_columns if last else [])]
        return ({"system": ""} if bind(["system"], hidden, {}) else {}) | dict(self.columns)


def import_batch(name: str, sources: Sequence[Source], options: ImportOptions | None = None) -> Batch:
    """Store all that the files hold, or nothing. Importing the same items under the same name again adds none.

    The batch then gets those of the criteria in `options` that it lacks.
    """
    name, options = clean_name(name), options or ImportOptions()
    criteria = options.read_criteria()
    reading = Reading(open_tables(sources, options.mapping), options.kind)
    criteria.check(SPECS[reading.kind])
    judgments = Judgments([given.table.source for given in reading.inputs if given.judged])
    scored, asked = ToolJudgments(reading.inputs, SPECS[reading.kind]), criteria.own.name if criteria.own else ""
    check_joining(options.series, reading.kind)
    last, is_new = find_last_version(options.series), False

    def prepare(batch: Batch) -> None:
        batch.subject = options.subject or scored.choose_subject(batch)
        if last:
            inherit_setup(batch, last, asked)
            batch.subject = options.subject or inherit_subject(batch, last)
        elif not (criteria.own or criteria.rubric):
            scored.make_criteria(batch)
        criteria.name_first(batch)
        batch.numbered = _is_numbered(batch, reading)
        batch.text_columns = reading.text_columns
        batch.context_columns = choose_context(
            batch.context_columns, batch.extra_columns, options.context, options.hidden
        )
        check_paths(batch, batch.context_columns)
        batch.skipped, batch.notes = reading.skipped, reading.notes + batch.notes + judgments.record(batch)
        batch.notes += scored.record(batch, asked)
        if twin := ready_batches().filter(digest=batch.digest).first():
            batch.notes.append(_("The batch “%(name)s” holds the same items.") % {"name": twin.name})

    def announce(batch: Batch) -> None:
        nonlocal is_new
        is_new = True
        log_change(gettext_noop("Imported a batch"), batch)
        criteria.add_to(batch)
        if options.series:
            join_series(batch, options.series)
        for run in Run.objects.filter(criterion__batch=batch).order_by("pk"):
            announce_run(run)

    with dropping_unused_judges([*judgments.names.values(), *scored.names]):
        batch = store_batch(
            name,
            reading.kind,
            reading.rows(),
            subject=options.subject,
            seed=options.seed,
            keeps_thinking=options.keeps_thinking or bool(last and last.keeps_thinking),
            prepare=prepare,
            announce=announce,
        )
    if not is_new:
        _apply_again(batch, criteria, options)
        judgments.record(batch)
        scored.record(batch, asked)
    if options.series:
        carry_over(batch)
    return batch


@transaction.atomic
def _apply_again(batch: Batch, criteria: FirstCriteria, options: ImportOptions) -> None:
    criteria.add_to(batch)
    change_context(batch, options.context, options.hidden)
    if options.series:
        join_series(batch, options.series)


def _is_numbered(batch: Batch, reading: Reading) -> bool:
    """Some layouts make ids of other columns, and those do not start with row 1."""
    first = batch.items.order_by("pk").values_list("external_id", flat=True)[0]
    is_one = first.partition(":")[0] == "1" or first == f"{reading.inputs[0].table.source.stem}:1"
    return is_one and not all("id" in given.bound for given in reading.inputs)
