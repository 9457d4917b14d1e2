"""The MT-Bench judgments that come with an upload's items."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from judging.batches.lookups import find_criterion
from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import Faults
from judging.formats.layouts.verdicts_and_labels import VerdictRow, read_verdicts
from judging.formats.readers.sources import Source
from judging.models import Batch
from judging.runs.recorded import record_verdicts


class Judgments:
    """The files are read once to check them and to find their judges, and then once for each judge."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources, self._turns = sources, 0
        self.names: dict[str, str] = {}  # from the file's name for a judge to ours
        for row in self._read():
            # The suffix keeps the name free for a judge that Evalsite calls itself.
            self.names[row.judge] = f"{row.judge or 'judge'}-recorded"
            if len(self.names) > limits.JUDGES:
                cause = _("An upload may have judgments by up to %(limit)s judges.")
                raise InputError(cause % {"limit": limits.JUDGES})

    def _read(self) -> Iterator[VerdictRow]:
        for source in self._sources:
            yield from read_verdicts(source)

    def _select(self, judge: str, batch: Batch) -> Iterator[VerdictRow]:
        self._turns, models = 0, set(batch.model_names)
        for row in self._read():
            if row.judge == judge:
                self._turns = max(self._turns, row.turn * models.issuperset(row.models))
                yield row

    def record(self, batch: Batch) -> list[str]:
        """Store a run for each judge, and return the notes on that."""
        notes, skips = [], Faults()
        for judge, name in self.names.items():
            run = record_verdicts(find_criterion(batch), name, self._select(judge, batch), skips)
            note = _("The judgments of %(count)s items were stored as a run of the judge “%(name)s”.")
            notes.append(note % {"count": run.total, "name": name})
            if self._turns == 1 and _has_later_turns(batch):
                notes.append(
                    _("Those judgments are of the first turn only, while reviewers see the whole conversation.")
                )
        return skips.write_notes() + notes


def _has_later_turns(batch: Batch) -> bool:
    answers = batch.items.order_by("key").values_list("text__answers", flat=True)[0]
    return isinstance(answers[0], list)
