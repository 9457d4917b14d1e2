"""One run's items as columns of numbers, which is what the statistics read."""

import json
from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from statistics import fmean
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, Q
from numpy.typing import DTypeLike, NDArray

from calibration.stats.arrays import Codes, Flags, Floats
from calibration.stats.estimates import Estimate, rescale
from calibration.stats.sample import StratifiedSample, read_sample
from judging.batches.lookups import in_pieces
from judging.kinds import KindSpec
from judging.kinds.values import EQUAL, FAILED, TIE, UNSURE
from judging.models import Run
from judging.runs.selection import selected_items
from judging.sql import streaming
from reviews.models import AWAITED, Label, Sample
from reviews.sampling.examples import find_studied
from reviews.sampling.skips import find_skipped

# Figures that need an item's text, or several runs at once, use this many items: the first in key order.
HEAD = 10_000
SKIPPED = Q(trail="", item__equal=True)  # the outcomes for which Frame.asked is false
BALLOT = ("gold", "votes", "ruled")  # an entry's columns for KindSpec.write_ballot
_ROWS_AT_ONCE = 5_000
# An open period's newest rows always wait. Where more do, a short run of judged ones at the start is mere luck.
_NEARLY_ALL, _FEWEST_BY_CHANCE = 0.95, 30
# Leaving out fewer picked labels than this, for each that stays, moves a share by about as much at most.
_MOST_CHOSEN = 0.02


@dataclass(frozen=True)
class Column:
    """A word per item, with each distinct word kept once. The codes may be as narrow as a byte: index, never add."""

    codes: Codes
    names: list[str]

    def __getitem__(self, items: Codes | Flags | slice) -> "Column":
        return Column(self.codes[items], self.names)

    def map(self, convert: Callable[[str], Any], dtype: DTypeLike = np.float64) -> NDArray[Any]:
        return np.array([convert(name) for name in self.names], dtype=dtype)[self.codes]

    def equals(self, name: str) -> Flags:
        return self.map(name.__eq__, bool)

    def count(self) -> dict[str, int]:
        counts = np.bincount(self.codes, minlength=len(self.names)).tolist()
        return {name: count for name, count in zip(self.names, counts, strict=True) if count}


@dataclass(frozen=True)
class Frame:
    """The items that a run has concluded, in key order, so that any first part of them is a random sample."""

    spec: KindSpec
    ids: Codes
    keys: Codes
    prompts: Codes
    sizes: Codes
    strata: Codes
    mirrored: Flags  # the batch's subject is on side B
    flipped: Flags
    equal: Flags  # the two answers read the same
    known: Flags  # of those, the ones whose label is a tie that nobody had to give
    skipped: Flags  # drawn and passed over, so their ballot is "cannot tell" for now
    studied: Flags  # the judge's prompt was written from their labels
    recited: Flags  # of those, the ones that were sorted into strata by a prompt that was written from them
    set_aside: Flags  # their labels do not measure this judge: the studied ones, or all that are not held out
    scores: Floats  # the judge's, for the subject; NaN for an outcome that does not count
    labels: Floats  # people's, for the subject, or NaN
    categories: Column
    lineups: Column
    outcomes: Column
    rankings: Column
    trails: Column
    correct: Column
    ballots: Column  # see KindSpec.write_ballot; empty where there is no label that may enter an estimate

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, items: Codes | Flags | slice) -> "Frame":
        return Frame(self.spec, *(getattr(self, field.name)[items] for field in fields(self)[1:]))

    @cached_property
    def sample(self) -> StratifiedSample:
        """The estimator's input. predictors.read_estimator_input adds the predictors."""
        return read_sample(self.strata, self.labels, self.prompts, self.ballots.equals(UNSURE))

    @cached_property
    def labelled(self) -> Flags:
        """By people."""
        return ~np.isnan(self.labels) & ~self.known

    @cached_property
    def asked(self) -> Flags:
        """False for equal answers that the judge never saw."""
        return ~(self.equal & self.trails.equals(""))

    @cached_property
    def testing(self) -> Flags:
        """The items that can test the judge against people."""
        return self.asked & ~self.known

    @cached_property
    def has_verdicts(self) -> bool:
        """False if the judge failed on all that it was asked, which would otherwise pass for a rate of one half."""
        return not (self.asked.any() and self.outcomes.equals(FAILED)[self.asked].all())

    @property
    def unstudied(self) -> "Frame":
        """Without the labels that would flatter the judge. In each stratum the rest are still a random sample.

        Recited items go too: they are in the stratum of the right answer, and would add to its weight.
        """
        if not self.set_aside.any():
            return self
        ballots = Column(np.where(self.set_aside, 0, self.ballots.codes), self.ballots.names)
        return replace(self, ballots=ballots, labels=np.where(self.set_aside, np.nan, self.labels)).only(~self.recited)

    def only(self, items: Flags) -> "Frame":
        """Without a copy where that is all of them."""
        return self if items.all() else self[items]

    def orient(self, scores: Floats) -> Floats:
        """Turn side A's scores into the subject's, or back."""
        return np.where(self.mirrored, 1 - scores, scores)

    def support(self, verdicts: Column) -> Floats:
        """How far people back each item's verdict, from 0 to 1, or NaN. They never back a conflict or a failure."""
        table = [[share_of(self.spec, ballot, verdict) for verdict in verdicts.names] for ballot in self.ballots.names]
        return np.array(table, dtype=np.float64, ndmin=2)[self.ballots.codes, verdicts.codes]


def in_units(estimate: Estimate | None, spec: KindSpec) -> Estimate | None:
    """The statistics run from 0 to 1, and a report is in the units of its criterion."""
    return estimate and rescale(estimate, *spec.span)


def score_ballot(spec: KindSpec, ballot: str) -> float:
    return np.nan if ballot in ("", UNSURE) else fmean(map(spec.score, ballot.split()))


def share_of(spec: KindSpec, ballot: str, verdict: str) -> float:
    return np.nan if ballot in ("", UNSURE) else fmean(spec.backs(vote, verdict) for vote in ballot.split())


def is_mirrored(lineup: str, subject: str) -> bool:
    return bool(subject) and json.loads(lineup)[1:2] == [subject]


def make_column(words: Iterable[str]) -> Column:
    numbers: dict[str, int] = {}
    return Column(np.fromiter((numbers.setdefault(word, len(numbers)) for word in words), np.intp), list(numbers))


def load_frame(run: Run, sample: Sample | None, limit: int | None = None) -> Frame:
    """Read the run's items that have joined the sample; multiple choice has no sample. `limit` keeps the first."""
    batch, spec = run.criterion.batch, run.criterion.spec
    numbers = {
        "ids": "item_id",
        "keys": "item__key",
        "prompts": "item__prompt_key",
        "sizes": "item__size",
        "flipped": "flipped",
        "equal": "item__equal",
        "scores": "score",
    }
    words = {
        "categories": "item__category",
        "lineups": "item__lineup",
        "outcomes": "value",
        "rankings": "ranking",
        "trails": "trail",
    }
    outcomes = run.outcomes.all()
    if sample:
        outcomes = outcomes.filter(item__entries__sample=sample, item__entries__stratum__isnull=False)
        numbers["strata"] = "item__entries__stratum"
    else:
        words["correct"] = "item__text__correct"
    rows = outcomes.values_list(*numbers.values(), *words.values())
    if limit and run.concluded > limit:
        rows = rows.filter(item__batch=batch).order_by("item__key")[:limit]

    with streaming(rows, _ROWS_AT_ONCE) as found:
        columns = _read_columns(found, list(numbers), list(words))
    size = len(columns["ids"])
    columns.setdefault("strata", np.zeros(size, np.intp))
    columns.setdefault("correct", Column(np.zeros(size, np.uint8), [""]))
    columns |= {name: columns[name].astype(bool) for name in ("flipped", "equal")}
    columns["mirrored"] = columns["lineups"].map(lambda lineup: is_mirrored(lineup, batch.subject), bool)
    columns["ballots"] = _read_ballots(spec, sample, columns["ids"], columns["keys"], columns["strata"])
    _doubt_skipped_rows(sample, columns)
    _tie_equal_pairs(sample, columns)
    _mark_studied(run, sample, columns)
    columns["labels"] = columns["ballots"].map(partial(score_ballot, spec))
    columns["scores"][columns["outcomes"].map(spec.uncounted.__contains__, bool)] = np.nan
    for name in ("scores", "labels"):
        np.subtract(1.0, columns[name], out=columns[name], where=columns["mirrored"])
    order = np.argsort(columns["keys"])
    order = order[: _count_random(run, columns["keys"])]
    # A column at a time, so that a large run is never in memory twice.
    return Frame(spec, **{name: columns.pop(name)[order] for name in list(columns)})


def _mark_studied(run: Run, sample: Sample | None, columns: dict[str, Any]) -> None:
    ids, batch = columns["ids"], run.criterion.batch
    studied = columns["studied"] = np.isin(ids, find_studied(run.judges, batch) if sample else []) & ~columns["known"]
    columns["recited"], columns["set_aside"] = np.zeros(len(ids), bool), studied
    if not (sample and studied.any()):
        return
    for first in Run.objects.filter(pk__in=sample.strata.values("run")):
        own = np.isin(columns["strata"], list(first.strata.values_list("pk", flat=True)))
        columns["recited"] |= studied & own & np.isin(ids, find_studied(first.judges, batch))
    # Picked items, such as a proof's, are often the hard ones. Without them, only the held-out labels are still random.
    picks = Label.objects.filter(entry__sample=sample, source=Label.Source.PICKED, standing=True)
    counted = ~(columns["ballots"].equals("") | columns["recited"])
    chosen = counted & studied & np.isin(ids, list(picks.values_list("entry__item", flat=True)))
    if chosen.sum() > _MOST_CHOSEN * (counted & ~studied).sum():
        held_out = np.fromiter(map(sample.holds_out, ids.tolist(), columns["keys"].tolist()), bool)
        columns["set_aside"] = studied | ~(held_out | columns["known"])


def _count_random(run: Run, keys: Codes) -> int:
    """How many of the first items in key order are a random sample. Past a gap, a period has only its early rows."""
    batch = run.criterion.batch
    if batch.is_period and not run.covers_period and run.total < selected_items(run).count() * _NEARLY_ALL:
        return 0  # The period has outgrown verdicts that were imported, or a sample that was taken, while it was open.
    if not run.covers_period or len(keys) >= batch.item_count * (_NEARLY_ALL if batch.live else 1):
        return len(keys)
    unjudged = batch.items.exclude(Exists(run.outcomes.filter(item=OuterRef("pk"))))
    gap = unjudged.order_by("key").values_list("key", flat=True).first()
    count = len(keys) if gap is None else int((keys < gap).sum())
    return 0 if batch.live and count < _FEWEST_BY_CHANCE else count


def _read_columns(rows: Iterable[tuple[Any, ...]], numbers: list[str], words: list[str]) -> dict[str, Any]:
    # These grow in place. Joining pieces would leave the process holding as much memory again.
    buffers: dict[str, array[Any]] = {name: array("d" if name == "scores" else "q") for name in numbers}
    buffers |= {name: array("I") for name in words}
    known: dict[str, dict[str, int]] = {name: {} for name in words}
    for chunk in in_pieces(rows, _ROWS_AT_ONCE):
        for name, cells in zip(buffers, zip(*chunk, strict=True), strict=True):
            seen = known.get(name)
            buffers[name].extend(cells if seen is None else [seen.setdefault(cell, len(seen)) for cell in cells])
    columns: dict[str, Any] = {name: np.asarray(buffers[name]) for name in numbers}
    for name, names in known.items():
        columns[name] = Column(np.array(buffers.pop(name), np.min_scalar_type(len(names))), list(names))
    return columns


def _read_ballots(spec: KindSpec, sample: Sample | None, ids: Codes, keys: Codes, strata: Codes) -> Column:
    """A label counts if chance led to its item, or if its whole stratum is labelled and so nothing was chosen."""
    entries = sample.entries.filter(labelled=True).values_list("item_id", "drawn", *BALLOT) if sample else []
    found = {item_id: (drawn, spec.write_ballot(*ballot)) for item_id, drawn, *ballot in entries}
    has_label = np.isin(ids, np.fromiter(found, np.intp))
    complete = ~np.isin(strata, np.unique(strata[~has_label]))
    reached = np.isin(ids, [item_id for item_id, (drawn, _ballot) in found.items() if drawn])
    if sample and reached.any():
        _hold_back_picks(sample, ids, keys, strata, reached)
    codes, names = np.zeros(len(ids), np.intp), {"": 0}
    for index in np.flatnonzero(reached | complete).tolist():
        codes[index] = names.setdefault(found[int(ids[index])][1], len(names))
    return Column(codes, list(names))


def _doubt_skipped_rows(sample: Sample | None, columns: dict[str, Any]) -> None:
    ballots, skipped = columns["ballots"], np.isin(columns["ids"], find_skipped(sample) if sample else [])
    columns["skipped"] = skipped
    columns["ballots"] = Column(np.where(skipped, len(ballots.names), ballots.codes), [*ballots.names, UNSURE])


def _tie_equal_pairs(sample: Sample | None, columns: dict[str, Any]) -> None:
    """A label that prefers one of two equal answers stands, in a stratum whose id is the negative of its own."""
    ballots, strata = columns["ballots"], columns["strata"]
    equal = np.isin(strata, list(sample.strata.filter(outcome=EQUAL).values_list("pk", flat=True)) if sample else [])
    known = columns["known"] = equal & (ballots.equals("") | ballots.equals(UNSURE))
    if equal.any():
        columns["ballots"] = Column(np.where(known, len(ballots.names), ballots.codes), [*ballots.names, TIE])
        columns["strata"] = np.where(equal & ~columns["ballots"].equals(TIE), -strata, strata)


def _hold_back_picks(sample: Sample, ids: Codes, keys: Codes, strata: Codes, reached: Flags) -> None:
    """Count the picked labels that a stratum's draw has passed in the proportion that its other items have come back.

    The draw takes in picked labels at once, and alone they would be anything but a random sample.
    """
    out = np.isin(ids, list(sample.entries.filter(AWAITED, labelled=False).values_list("item", flat=True)))
    picks = Label.objects.filter(entry__sample=sample, entry__labelled=True, source=Label.Source.PICKED, standing=True)
    picked = reached & np.isin(ids, list(picks.values_list("entry__item", flat=True)) if out.any() else [])
    for stratum in np.intersect1d(strata[out], strata[picked]):
        members = np.flatnonzero(strata == stratum)
        members = members[np.argsort(keys[members])]
        passed = members[np.logical_and.accumulate((reached | out)[members])]
        own, others = passed[picked[passed]], passed[~picked[passed]]
        reached[own[round(len(own) * reached[others].mean()) if len(others) else len(own) :]] = False
