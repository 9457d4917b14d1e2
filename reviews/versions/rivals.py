"""Two runs on one criterion, of which one may agree with people more: which items can show it, and their sample."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import FilteredRelation, Q, QuerySet
from django.utils.translation import gettext as _

from judging.answers.material import Material, gather_material
from judging.answers.quotations import find_quoted
from judging.batches.lookups import annotate_failures, choose_run, evaluations, find_run, in_pieces
from judging.errors import InputError
from judging.kinds.orders import stable_key, uploaded_order
from judging.kinds.values import CONFLICT, FAILED
from judging.models import Batch, Criterion, Item, Run
from judging.sql import streaming
from reviews.models import LOT, Comparison, Sample
from reviews.sampling.examples import find_examples
from reviews.sampling.samples import catch_up, check_reviewable, lock_samples
from reviews.sampling.seen_labels import find_seen_entries
from reviews.versions.changed_prompts import add_entries, keep_entries

FRESH, HELD_OUT = "fresh", "held out"
_WITH_VERSION = re.compile(r"(.+) v([0-9]{1,9})")


@dataclass(frozen=True)
class Rivals:
    new: Run
    old: Run

    def __post_init__(self) -> None:
        check_reviewable(self.criterion)
        if self.new == self.old:
            raise InputError(explain_own_baseline())

    @classmethod
    def of(cls, comparison: Comparison) -> "Rivals":
        assert comparison.run and comparison.baseline_run
        return cls(comparison.run, comparison.baseline_run)

    @property
    def criterion(self) -> Criterion:
        return self.new.criterion

    @property
    def criteria(self) -> list[Criterion]:
        return [self.criterion]

    @property
    def fields(self) -> dict[str, Any]:
        """Those of its Comparison."""
        return {"criterion": self.criterion, "baseline": self.criterion, "run": self.new, "baseline_run": self.old}

    def find_comparison(self) -> Comparison | None:
        """There is one from the first time that people are asked."""
        return Comparison.objects.filter(**self.fields).first()


class Verdicts(NamedTuple):
    """An item, and the two runs' outcomes."""

    pk: int
    id: str
    prompt_key: int
    new: str
    old: str

    @property
    def differ(self) -> bool:
        """No label backs a conflict or a failure, so those two are alike."""
        return self.new != self.old and not {self.new, self.old} <= {CONFLICT, FAILED}


@dataclass(frozen=True)
class Evidence:
    """The items that both runs have judged, by what they can prove."""

    fresh: list[Verdicts]  # nobody had labelled them when the judges were written
    held_out: list[Verdicts]  # a random part of the others, which stands for them all
    seen: list[Verdicts]  # the rest of those
    quoted: list[Verdicts]  # they differ, and a prompt quotes them


def explain_own_baseline() -> str:
    return _("A judge cannot be its own baseline. Name another judge, or another version of it.")


def choose_rivals(criterion: Criterion, judge: str | None, baseline_judge: str) -> Rivals:
    """A name may end in a version, as in "helper v2". Without `judge`, it is the run that is usually shown."""
    check_reviewable(criterion)
    old = _find_named(criterion, baseline_judge)
    return Rivals(_find_named(criterion, judge) if judge else find_run(criterion) or old, old)


def _find_named(criterion: Criterion, name: str) -> Run:
    if not name.strip():
        raise InputError(_("Name the judge to compare with."))
    runs = evaluations(criterion)
    if (parts := _WITH_VERSION.fullmatch(name)) and not runs.filter(judge__name=name).exists():
        runs = runs.filter(judge__name=parts[1], judge__version=parts[2])
    else:
        runs = runs.filter(judge__name=name)
    if run := choose_run(annotate_failures(runs)):
        return run
    cause = _("No judge called “%(name)s” has judged this batch. Run it on the batch first: a trial is not enough.")
    raise InputError(cause % {"name": name})


def sort_evidence(rivals: Rivals) -> Evidence:
    earlier, judged = _find_earlier(rivals), _read_verdicts(rivals)
    usable = [each for each in judged if earlier.get(each.pk, True)]
    quoted = _find_quoted(rivals, [each.pk for each in usable if each.differ])
    return Evidence(
        fresh=[each for each in usable if each.pk not in earlier and each.pk not in quoted],
        held_out=[each for each in usable if each.pk in earlier and each.pk not in quoted],
        seen=[each for each in judged if not earlier.get(each.pk, True)],
        quoted=[each for each in usable if each.pk in quoted],
    )


def _read_verdicts(rivals: Rivals) -> list[Verdicts]:
    runs = {name: FilteredRelation("outcomes", condition=Q(outcomes__run=run.pk)) for name, run in vars(rivals).items()}
    items: QuerySet[Any] = rivals.criterion.batch.items.annotate(**runs)
    both = items.filter(new__isnull=False, old__isnull=False).order_by("key")
    with streaming(both.values_list("pk", "external_id", "prompt_key", "new__value", "old__value")) as rows:
        return list(map(Verdicts._make, rows))


def _find_earlier(rivals: Rivals) -> dict[int, bool]:
    """The items that had a label when either judge was written, each with whether it was held out."""
    sample, runs = catch_up(rivals.criterion), (rivals.new, rivals.old)
    earlier = find_examples([judge for run in runs for judge in run.judges], rivals.criterion.batch)
    for run in runs:
        for item, lot in find_seen_entries(sample, run).values_list("item", LOT):
            earlier[item] = earlier.get(item, True) and lot < sample.held_out_percent
    return earlier


def _find_quoted(rivals: Rivals, item_ids: list[int]) -> set[int]:
    runs = rivals.new, rivals.old
    prompts = [judge.parameters.get("prompt", "") for run in runs for judge in run.judges]
    if not (instructions := "\n".join([*prompts, *(run.guidelines for run in runs)]).strip()):
        return set()
    return find_quoted(instructions, _list_material(rivals.criterion, item_ids))


def _list_material(criterion: Criterion, item_ids: list[int]) -> Iterator[tuple[int, int, Material]]:
    for piece in in_pieces(item_ids):
        for item in Item.objects.filter(pk__in=piece).select_related("text"):
            yield item.pk, item.prompt_key, gather_material(item, criterion.briefing, uploaded_order(item.size))


def check_closed(batch: Batch) -> None:
    if batch.live:
        raise InputError(_("This batch still takes new rows, so it has no random sample yet. Use one that has closed."))


def open_proof(rivals: Rivals) -> Comparison:
    """Enter the items that differ. Those that the runs reach later form a stratum of their own.

    A retry may end a difference, and then nobody need be asked about the item.
    """
    batch = rivals.criterion.batch
    check_closed(batch)
    evidence = sort_evidence(rivals)
    # Its own order: what an earlier proof drew first is no longer fresh, and would be missing from the start of this.
    seed = stable_key(batch.seed, *sorted(map(str, (rivals.new, rivals.old))))
    with lock_samples(rivals.criteria) as (sample,):
        comparison = Comparison.objects.get_or_create(**rivals.fields)[0]
        # A held-out item mostly has its label here. One that has it in another batch alone is asked about again.
        labelled = set(sample.entries.filter(labelled=True).values_list("item", flat=True))
        groups = {FRESH: evidence.fresh, HELD_OUT: [each for each in evidence.held_out if each.pk not in labelled]}
        differing = [(each, name) for name, group in groups.items() for each in group if each.differ]
        keep_entries(comparison, {each.pk for each, _name in differing})
        add_entries(comparison, ((each.pk, each.pk, name, stable_key(seed, each.id)) for each, name in differing))
    return comparison


def extend_proofs(criterion: Criterion) -> None:
    """A run has stopped, and so more items may differ in the proofs that have a queue."""
    proofs = Comparison.objects.filter(criterion=criterion, run__isnull=False).exclude(goal=Sample.Goal.NONE)
    for comparison in proofs:
        open_proof(Rivals.of(comparison))
    proofs.update(checked=0)
