"""From files to a batch: the one path that the page, the command and the API take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.context import change_context, check_paths, choose_context
from judging.batches.lookups import find_criterion, ready_batches
from judging.batches.saving import clean_name, store_batch
from judging.formats.layouts.reading import Reading, open_tables
from judging.formats.layouts.verdicts_and_labels import VerdictRow, read_verdicts
from judging.formats.readers.columns import bind
from judging.formats.readers.sources import Source
from judging.models import Batch
from judging.runs.mt_bench import align_verdicts
from judging.runs.recorded import record_verdicts
from judging.signals import log_change


@dataclass(frozen=True)
class ImportOptions:
    kind: str = ""  # empty: as the columns suggest
    columns: Mapping[str, str] = field(default_factory=dict)  # from FIELD or FILE:FIELD to column; "" is none
    subject: str = ""
    seed: str = ""
    context: Sequence[str] = ()  # extra columns to show, beside the usual ones
    hidden: Sequence[str] = ()  # usual ones not to show
    keeps_thinking: bool = False

    @property
    def mapping(self) -> dict[str, str]:
        """A hidden system prompt is an extra column like any other."""
        return ({"system": ""} if bind(["system"], self.hidden, {}) else {}) | dict(self.columns)


def import_batch(name: str, sources: Sequence[Source], options: ImportOptions | None = None) -> Batch:
    """Store all that the files hold, or nothing. Importing the same items under the same name again changes nothing."""
    name, options = clean_name(name), options or ImportOptions()
    reading = Reading(open_tables(sources, options.mapping), options.kind)
    judgments: dict[str, list[VerdictRow]] = {}
    for given in reading.inputs:
        for row in read_verdicts(given.table.source) if given.judged else []:
            judgments.setdefault(row.judge, []).append(row)

    def finish(batch: Batch) -> None:
        log_change(gettext_noop("Imported a batch"), batch)
        batch.text_columns = reading.text_columns
        batch.context_columns = choose_context(
            batch.context_columns, batch.extra_columns, options.context, options.hidden
        )
        check_paths(batch, batch.context_columns)
        batch.skipped, batch.notes = reading.skipped, reading.notes + batch.notes + _record(batch, judgments)
        judgments.clear()
        if twin := ready_batches().filter(digest=batch.digest).first():
            batch.notes.append(_("The batch “%(name)s” holds the same items.") % {"name": twin.name})

    batch = store_batch(
        name,
        reading.kind,
        reading.rows(),
        subject=options.subject,
        seed=options.seed,
        keeps_thinking=options.keeps_thinking,
        before_ready=finish,
    )
    # These two are left to do if the items were there already.
    change_context(batch, options.context, options.hidden)
    _record(batch, judgments)
    return batch


def _record(batch: Batch, judgments: Mapping[str, list[VerdictRow]]) -> list[str]:
    notes = []
    for judge, rows in judgments.items():
        # The suffix keeps the name free for a judge that Evalsite calls itself.
        name, aligned = f"{judge or 'judge'}-recorded", align_verdicts(batch, rows)
        run = record_verdicts(find_criterion(batch), name, aligned)
        note = _("The judgments of %(count)s items were stored as a run of the judge “%(name)s”.")
        notes.append(note % {"count": run.total, "name": name})
        if all(row.turn == 1 for row in aligned) and _has_later_turns(batch):
            notes.append(_("Those judgments are of the first turn only, while reviewers see the whole conversation."))
    return notes


def _has_later_turns(batch: Batch) -> bool:
    answers = batch.items.order_by("key").values_list("text__answers", flat=True)[0]
    return isinstance(answers[0], list)
