import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.db import transaction

from calibration.display.formatting import write_value
from calibration.results import series_summary as words
from calibration.results.timelines import Basis, Point
from judging.errors import InputError
from judging.management.base import EvalsiteCommand
from judging.models import Series
from judging.series.editing import create_series, dissolve_series, list_series
from judging.series.membership import find_series
from judging.streams.configuring import configure_series

_CHANGES = ("every", "rename", "judge", "cap", "no_cap", "labels", "archived")


class Command(EvalsiteCommand):
    help = "List the series, show one's figures over time, or change it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="the series' name (default: list them all)")
        parser.add_argument("--criterion", help="the criterion's name (default: the newest batch's first)")
        parser.add_argument("--model", help="follow this model, where batches hold several")
        parser.add_argument("--json", action="store_true", help="print JSON")
        parser.add_argument("--every", choices=Series.Every.values, help="set up a stream before its first row")
        parser.add_argument("--rename", metavar="NEW_NAME")
        parser.add_argument("--judge", help="the judge of the batches to come; '' for the last batch's")
        caps = parser.add_mutually_exclusive_group()
        caps.add_argument("--cap", type=float, metavar="AMOUNT", help="a stream's spending cap for each period")
        caps.add_argument("--no-cap", action="store_const", const=True, help="remove it")
        parser.add_argument("--labels", type=int, metavar="N", help="how many each period of a stream asks for")
        ends = parser.add_mutually_exclusive_group()
        ends.add_argument("--archive", dest="archived", action="store_const", const=True, help="all of its batches")
        ends.add_argument("--restore", dest="archived", action="store_const", const=False, help="all of its batches")
        ends.add_argument("--dissolve", action="store_const", const=True, help="remove the series; its batches stay")

    def handle(self, *args: Any, **options: Any) -> None:
        changes = any(options[name] is not None for name in _CHANGES)
        reads = options["criterion"] or options["model"]
        if options["name"] is None:
            if changes or reads or options["dissolve"]:
                raise InputError("Name the series. `evalsite series` lists them.")
            self._list(options["json"])
        elif options["dissolve"]:
            if changes or reads or options["json"]:
                raise InputError("Give --dissolve alone.")
            dissolve_series(series := find_series(options["name"]))
            self.say(f"{series.name}: dissolved. Its batches stay.")
        elif not changes:
            self._show(find_series(options["name"]), options)
        elif reads:
            raise InputError("A change is to the whole series. Leave out --criterion and --model.")
        else:
            self._change(options)

    def _list(self, as_json: bool) -> None:
        found = list(map(words.summarise_series, list_series()))
        if as_json:
            self._dump(list(map(asdict, found)))
            return
        for each in found:
            self.say(_describe_series(each))
        if not found:
            self.tell("There is no series. Start one with `evalsite upload FILE --series NAME`.")

    def _change(self, options: dict[str, Any]) -> None:
        stream = {} if options["labels"] is None else {"labels": options["labels"]}
        if options["no_cap"] or options["cap"] is not None:
            stream["spending_cap"] = options["cap"]
        with transaction.atomic():
            name, every = options["name"], options["every"]
            series = create_series(name, every) if every else find_series(name)
            changes = {"name": options["rename"], "judge": options["judge"], "archived": options["archived"]}
            configure_series(series, stream, **changes)
        summary = words.summarise_series(list_series().get(pk=series.pk))
        if options["json"]:
            self._dump(asdict(summary))
        else:
            self.say(_describe_series(summary))

    def _show(self, series: Series, options: dict[str, Any]) -> None:
        timeline = words.read_named_timeline(series, options["criterion"], options["model"] or "")
        summary = words.summarise_timeline(series, timeline)
        if options["json"]:
            self._dump(asdict(summary))
            return
        self.say(_describe_series(summary))
        self.say(summary.headline)
        if timeline:
            self.say("")
            self.say(" · ".join(filter(None, [timeline.criterion.name, timeline.model])))
            width = max(len(point.batch.name) for point in timeline.points)
            for point in timeline.points:
                self.say(f"  {point.batch.name:{width}}  {_describe_point(point)}")
        if len(summary.criteria) > 1 and not options["criterion"]:
            self.tell(f"It has {len(summary.criteria)} criteria. Choose another with --criterion.")

    def _dump(self, found: object) -> None:
        self.stdout.write(json.dumps(found, indent=2))


def _describe_series(series: words.SeriesSummary) -> str:
    facts = [
        f"a stream by {series.every}" if series.every else "",
        f"{series.batches:,} batch{'es' * (series.batches != 1)}",
        f"judged by {series.judge}" if series.judge else "",
        "" if series.spending_cap is None else f"a cap of {series.spending_cap:g} a period",
        "" if series.labels is None else f"{series.labels:,} labels a period",
        "archived" * series.archived,
    ]
    return f"{series.name}: {', '.join(filter(None, facts))}"


def _describe_point(point: Point) -> str:
    facts = [words.describe_figure(point)]
    if point.judged and point.basis != Basis.JUDGED:
        facts.append(f"the judge alone {write_value(point.judged, point.assessment.criterion.spec.style)}")
    return "; ".join([*facts, *words.list_doubts(point), *map(words.name_break, point.breaks)])
