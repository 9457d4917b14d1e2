from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.template.defaultfilters import pluralize
from django.utils import timezone

from judging.batches.context import describe_columns
from judging.batches.definitions import describe_criteria
from judging.batches.lookups import ready_batches
from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.layouts.mappings import parse_columns
from judging.formats.readers.sources import Source, watch
from judging.kinds.values import Kind
from judging.management.base import EvalsiteCommand
from judging.management.criterion_flags import add_criterion_flags
from judging.models import Series
from judging.uploads.deliveries import deliver_rows, is_for_stream
from judging.uploads.importing import ImportOptions, import_batch


class Command(EvalsiteCommand):
    help = "Make a batch from one or more files: JSON Lines, JSON, CSV, TSV, xlsx or Parquet, gzipped or not."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files", nargs="+", type=Path, metavar="FILE", help="items, or questions and an answer file per model"
        )
        parser.add_argument("--name", help="the batch's name (default: the first file's)")
        parser.add_argument(
            "--series", default="", metavar="NAME", help="the next version in this series, which is made on first use"
        )
        parser.add_argument(
            "--every",
            choices=Series.Every.values,
            default="",
            help="the series is a stream: each row goes to the batch of its `time`, or of now",
        )
        parser.add_argument("--kind", choices=Kind.values, default="", help="default: as the columns suggest")
        parser.add_argument(
            "--map",
            action="append",
            default=[],
            metavar="[FILE:]FIELD=COLUMN",
            help="read a field from this column or path, such as prompt=Task or old.csv:answer=reply.text; "
            "id= alone numbers the rows",
        )
        parser.add_argument(
            "--context",
            action="append",
            default=[],
            metavar="COLUMN",
            help="show it to judge and reviewers; repeat for more",
        )
        parser.add_argument(
            "--hide", action="append", default=[], metavar="COLUMN", help="keep a column of context as metadata only"
        )
        parser.add_argument("--keep-thinking", action="store_true", help="count a <think> block as part of its answer")
        parser.add_argument("--encoding", help="of text files, such as cp1252, gb18030 or utf-16 (default: UTF-8)")
        parser.add_argument("--subject", default="", help="the model whose rate is reported (default: the first)")
        parser.add_argument("--seed", default="", help="fixes the order of sampling (default: made from the name)")
        criteria = parser.add_argument_group("criteria")
        criteria.add_argument(
            "--criterion", default="", metavar="NAME", help="the first criterion's name (default: overall quality)"
        )
        add_criterion_flags(criteria)
        criteria.add_argument("--rubric", default="", metavar="NAME", help="give the batch this rubric's criteria")

    def handle(self, *args: Any, **options: Any) -> None:
        sources = [Source.at(path, options["encoding"]) for path in options["files"]]
        name = sources[0].stem if options["name"] is None else options["name"]
        chosen = ImportOptions(
            options["kind"],
            parse_columns(options["map"]),
            **{key: options[key] for key in ("subject", "seed", "context", "criterion", "question", "guidelines")},
            hidden=options["hide"],
            keeps_thinking=options["keep_thinking"],
            scale=options["scale"],
            rubric=options["rubric"],
            series=options["series"],
            levels=options["level"],
            every=options["every"],
        )
        if is_for_stream(chosen):
            self._deliver(sources, chosen, options["name"])
            return
        started = timezone.now()
        with self._progress() as report:
            batch = import_batch(name, watch(sources, report), chosen)
        if batch.created_at < started:
            self.tell("The batch already holds these items, so none were added.")
        columns = describe_columns(batch.shown_columns, batch.metadata_columns)
        for note in filter(None, [columns, describe_criteria(batch), *batch.notes]):
            self.tell(quote(note, 5000))
        parts = [f"{batch.item_count} item{pluralize(batch.item_count)} ({batch.kind})"]
        if batch.series:
            parts.append(f"series: {quote(batch.series.name, 200)}")
        if batch.skipped:
            parts.append(f"{batch.skipped} skipped")
        if batch.model_names:
            parts.append(f"models: {quote(', '.join(batch.model_names), 300)}")
        if options["subject"]:
            parts.append(f"subject: {quote(batch.subject, 200)}")
        self.stdout.write(f"{quote(batch.name, 200)}: {'; '.join(parts)}")

    def _deliver(self, sources: list[Source], chosen: ImportOptions, name: str | None) -> None:
        if name is not None:
            raise InputError("A stream names its own batches, so leave out --name.")
        with self._progress() as report:
            delivered = deliver_rows(watch(sources, report), chosen)
        for note in delivered.notes:
            self.tell(quote(note, 5000))
        self.say(f"{chosen.series}: {delivered.added} added, {delivered.repeated} repeated, {delivered.late} late")
        for batch in ready_batches().filter(name__in=delivered.batches).order_by("starts_on"):
            self.say(f"{batch.name}: {batch.item_count} item{pluralize(batch.item_count)} ({batch.kind})")

    @contextmanager
    def _progress(self) -> Iterator[Callable[[float], None]]:
        if not self.stderr.isatty():
            yield lambda share: None
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as progress:
            task = progress.add_task("Reading", total=1)
            yield lambda share: progress.update(task, completed=share)
