"""Judges, versions and strategies, held against the same labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibration.reports.frames import HEAD, SKIPPED, Column, Frame, load_frame, make_column
from calibration.stats.arrays import Flags, Floats
from calibration.stats.estimates import Estimate, mean_rate
from calibration.stats.stratified import estimate_mean, paired_difference
from judging.batches.lookups import evaluations
from judging.kinds.orders import read_trail, uploaded_order
from judging.kinds.values import CONFLICT, FAILED
from judging.models import Run
from judging.runs.unit_costs import UnitCost, measure_unit_cost
from reviews.sampling.samples import catch_up

MAX_RUNS = 12


@dataclass(frozen=True)
class Standing:
    """Agreement with people on one part of the labels, and the paired difference from the reference run's."""

    labels: int
    agreement: Estimate | None
    difference: Estimate | None


@dataclass(frozen=True)
class Ablation:
    """What a strategy adds to its own first call."""

    single: Estimate | None
    debiased: Estimate | None
    difference: Estimate | None
    when_decided: Estimate | None


@dataclass(frozen=True)
class Contender:
    run: Run
    open: Standing
    held_out: Standing
    consistency: Estimate | None
    ablation: Ablation | None
    peers: list[Estimate | None]  # how often each contender, in order, reaches the same outcome

    @cached_property
    def cost(self) -> UnitCost:
        return measure_unit_cost(self.run)


@dataclass(frozen=True)
class _Verdicts:
    """A run's results on the reference run's items; its outcome is empty where it has none."""

    outcomes: Column
    first_calls: Column
    flipped: Flags

    @property
    def covered(self) -> Flags:
        return ~self.outcomes.equals("")


def compare_runs(reference: Run) -> list[Contender]:
    """The reference run and the newest others, each on the items that it shares with the reference."""
    sample = catch_up(reference.criterion)
    frame = load_frame(reference, sample, HEAD)
    frame = frame.only(frame.testing)
    if not len(frame):
        return []
    others = evaluations(reference.criterion).filter(concluded__gt=0).exclude(pk=reference.pk)[: MAX_RUNS - 1]
    runs = {run: _read_verdicts(run, frame) for run in [reference, *others]}
    held_out = np.fromiter(map(sample.holds_out, frame.ids.tolist(), frame.keys.tolist()), bool)
    baseline = frame.support(frame.outcomes)
    contenders = []
    for run, own in runs.items():
        support, covered = frame.support(own.outcomes), own.covered
        against = None if run == reference else baseline
        several_calls = run.strategy != "single"
        answered = covered & ~own.outcomes.equals(FAILED)
        stable = ~(own.flipped | own.outcomes.equals(CONFLICT))
        contenders.append(
            Contender(
                run,
                _stand(frame, covered & ~held_out, support, against),
                _stand(frame, covered & held_out, support, against),
                mean_rate(stable[answered], frame.prompts[answered]) if several_calls else None,
                _ablate(frame, own, support) if several_calls else None,
                [None if other is own else _concur(frame, own, other) for other in runs.values()],
            )
        )
    return contenders


def _read_verdicts(run: Run, frame: Frame) -> _Verdicts:
    outcomes = run.outcomes.filter(item__batch=run.criterion.batch_id, item__key__lte=int(frame.keys[-1]))
    outcomes = outcomes.exclude(SKIPPED)
    found = {item_id: rest for item_id, *rest in outcomes.values_list("item", "value", "trail", "flipped")}
    values, trails, flipped = zip(*(found.get(item_id, ("", "", False)) for item_id in frame.ids.tolist()), strict=True)
    calls = make_column(trails)
    return _Verdicts(
        make_column(values),
        Column(calls.codes, [frame.spec.outcome_of(_first_call(trail)) for trail in calls.names]),
        np.array(flipped),
    )


def _first_call(trail: str) -> str:
    """The verdict that the strategy `single` would have had: that of the first call in the uploaded order."""
    votes = (vote for vote in read_trail(trail) if vote.order == uploaded_order(len(vote.order)))
    return next((vote.verdict for vote in votes), "") or FAILED


def _mean(frame: Frame, items: Flags, values: Floats) -> Estimate | None:
    return estimate_mean(frame.sample.with_values(values).select(items))


def _difference(frame: Frame, items: Flags, first: Floats, second: Floats) -> Estimate | None:
    return paired_difference(frame.sample.select(items), first[items], second[items])


def _stand(frame: Frame, items: Flags, support: Floats, baseline: Floats | None) -> Standing:
    difference = None if baseline is None else _difference(frame, items, support, baseline)
    return Standing(int(frame.labelled[items].sum()), _mean(frame, items, support), difference)


def _ablate(frame: Frame, own: _Verdicts, support: Floats) -> Ablation:
    single, covered = frame.support(own.first_calls), own.covered
    decided = covered & ~own.outcomes.equals(CONFLICT) & ~own.outcomes.equals(FAILED)
    return Ablation(
        _mean(frame, covered, single),
        _mean(frame, covered, support),
        _difference(frame, covered, support, single),
        _mean(frame, decided, support),
    )


def _concur(frame: Frame, first: _Verdicts, second: _Verdicts) -> Estimate | None:
    both = first.covered & second.covered & ~first.outcomes.equals(FAILED) & ~second.outcomes.equals(FAILED)
    same = first.outcomes.map(str, object) == second.outcomes.map(str, object)
    return mean_rate(same[both].astype(float), frame.prompts[both])
