"""A comparison's sample: the changed prompts in their strata, the draw from them, and whose labels count.

Between two runs, the items on which they differ take the place of the changed prompts.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from operator import attrgetter

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from judging.batches.bulk_insert import insert_values
from judging.batches.lookups import in_pieces
from judging.errors import InputError, NotFoundError
from judging.kinds.orders import stable_key
from judging.models import Batch, Item
from reviews.models import Comparison, ComparisonEntry, Entry, Sample
from reviews.sampling.allocation import next_stratum
from reviews.sampling.difference_strata import choose_spread, choose_strata
from reviews.sampling.samples import lock_samples
from reviews.versions.matching import match_items, score_matches
from reviews.versions.sides import Sides, choose_runs

_TABLE = "reviews_comparisonentry (comparison_id, new_id, old_id, stratum, key)"
_WAVE = "#"  # in a stratum's name, before the number of its wave


@contextmanager
def lock_comparison(comparison: Comparison) -> Iterator[dict[int, Sample]]:
    """Open a transaction in which nobody else draws or labels on either side. It yields the samples by criterion."""
    with lock_samples([comparison.criterion, comparison.baseline]) as samples:
        if not (stored := Comparison.objects.filter(pk=comparison.pk).first()):
            raise NotFoundError(_("The batch has been deleted."))
        for field in ("strata", "draw_keys", "max_drop", "goal", "checked"):
            setattr(comparison, field, getattr(stored, field))
        yield {sample.criterion_id: sample for sample in samples}


def open_comparison(sides: Sides) -> Comparison:
    """Fix the strata of the changed prompts that have none. Those that come later form strata of their own."""
    changed = match_items(sides).changed
    scores = score_matches(changed, choose_runs(sides))
    # The digests give a mended file another sample, even under its old name.
    seed = stable_key(*(part for side in (sides.new, sides.old) for part in (side.batch.seed, side.batch.digest)))
    with lock_samples(sides.criteria):
        comparison = Comparison.objects.get_or_create(**sides.fields)[0]
        named = zip(changed, choose_strata(scores), strict=True)
        add_entries(
            comparison, ((new.pk, old.pk, name, stable_key(seed, new.id, old.id)) for (new, old), name in named)
        )
    return comparison


def add_entries(comparison: Comparison, entries: Iterable[tuple[int, int, str, int]]) -> None:
    """Each is a new item, an old one, a stratum and a key. Those that are there stay as they are. Needs the lock."""
    known = set(comparison.entries.values_list("new", "old"))
    wave = f"{_WAVE}{len(comparison.strata)}" * bool(known)
    rows = [(comparison.pk, new, old, name + wave, key) for new, old, name, key in entries if (new, old) not in known]
    insert_values(_TABLE, rows)
    comparison.strata |= {name: [size, 0] for name, size in Counter(row[3] for row in rows).items()}
    comparison.save(update_fields=["strata"])


def keep_entries(comparison: Comparison, item_ids: set[int]) -> None:
    """Take out the undrawn entries whose new item is not among these. Needs the lock."""
    undrawn = comparison.entries.filter(place=0).values_list("pk", "new", "stratum")
    gone = {pk: stratum for pk, item_id, stratum in undrawn if item_id not in item_ids}
    for piece in in_pieces(gone):
        ComparisonEntry.objects.filter(pk__in=piece).delete()
    for stratum in gone.values():
        comparison.strata[stratum][0] -= 1
    comparison.save(update_fields=["strata"])


def match_again(batch: Batch) -> None:
    """After a change of context, other prompts may count as changed in the comparisons that have a goal."""
    own = Comparison.objects.filter(Q(criterion__batch=batch) | Q(baseline__batch=batch)).exclude(max_drop=None)
    for comparison in own.filter(criterion__batch__ready=True, baseline__batch__ready=True):
        with suppress(InputError):  # Nothing matches any more.
            open_comparison(Sides.of(comparison))
    own.update(goal=Sample.Goal.OPEN, checked=0)


def with_labels(comparison: Comparison) -> QuerySet[ComparisonEntry]:
    """Its entries, each with `has_new` and `has_old`: whether that answer has a label."""
    labelled = Entry.objects.filter(labelled=True)
    return comparison.entries.annotate(
        has_new=Exists(labelled.filter(sample__criterion=comparison.criterion_id, item=OuterRef("new"))),
        has_old=Exists(labelled.filter(sample__criterion=comparison.baseline_id, item=OuterRef("old"))),
    )


def is_labelled(entry: ComparisonEntry) -> bool:
    """On both sides. The entry comes from `with_labels`."""
    return bool(vars(entry)["has_new"] and vars(entry)["has_old"])


def list_drawn(comparison: Comparison) -> list[ComparisonEntry]:
    return list(with_labels(comparison).filter(place__gt=0).order_by("place"))


def list_awaited(comparison: Comparison) -> list[ComparisonEntry]:
    """The drawn prompts that lack a label and may be given out. A row that its draw has passed over is one again."""
    drawn = list_drawn(comparison)
    last_back = {entry.number: entry.place for entry in drawn if entry.asked and is_labelled(entry)}
    lacking = (entry for entry in drawn if not is_labelled(entry))
    return [entry for entry in lacking if not entry.reserved or entry.place < last_back.get(entry.number, 0)]


def list_reserved(comparison: Comparison) -> list[ComparisonEntry]:
    """The prompts that are still out for offline labelling."""
    return [entry for entry in list_drawn(comparison) if entry.reserved and not is_labelled(entry)]


def draw_prompts(comparison: Comparison, count: int) -> list[ComparisonEntry]:
    """Draw until `count` prompts that lack a label have come up. The caller holds the lock."""
    names, fresh, reached = sorted(comparison.strata), list[ComparisonEntry](), []
    spreads = [choose_spread(name.partition(_WAVE)[0]) for name in names]
    sizes, drawn = ([comparison.strata[name][part] for name in names] for part in (0, 1))
    walks = [_walk(comparison, name, count) for name in names]
    while len(fresh) < count and (at := next_stratum(sizes, drawn, spreads)) is not None:
        entry = next(walks[at])
        drawn[at] += 1
        entry.place, entry.asked = sum(drawn), not is_labelled(entry)
        reached.append(entry)
        fresh += [entry] * entry.asked
    ComparisonEntry.objects.bulk_update(reached, ["place", "asked"], batch_size=200)
    comparison.strata = {name: [size, taken] for name, size, taken in zip(names, sizes, drawn, strict=True)}
    comparison.save(update_fields=["strata"])
    return fresh


def _walk(comparison: Comparison, stratum: str, page: int) -> Iterator[ComparisonEntry]:
    undrawn, after = with_labels(comparison).filter(place=0, stratum=stratum).order_by("key"), -1
    while found := list(undrawn.filter(key__gt=after)[: min(page + 20, 2_000)]):
        yield from found
        after = found[-1].key


def enter_lacking(comparison: Comparison, samples: dict[int, Sample], entry: ComparisonEntry) -> list[Entry]:
    """The batches' own entries for the prompt's answers that lack a label, in a random order. Needs the lock."""
    sides = [(comparison.criterion_id, entry.new_id), (comparison.baseline_id, entry.old_id)]
    lacking = []
    for criterion_id, item_id in dict.fromkeys(sides if entry.key % 2 else reversed(sides)):
        item, sample = Item.objects.select_related("text").get(pk=item_id), samples[criterion_id]
        own = Entry.objects.get_or_create(sample=sample, item=item, defaults={"key": item.key})[0]
        own.item, own.sample = item, sample
        lacking += [own] * (not own.labelled)
    return lacking


def list_counted(drawn: Iterable[ComparisonEntry]) -> list[ComparisonEntry]:
    """The drawn prompts that enter the estimate. One that lacks a label among them was skipped.

    While a stratum's last prompts are still out, it counts only as far as the last one that came back: the draw takes
    in prompts that had their labels already at once, and alone those are no random sample.
    """
    counted: list[ComparisonEntry] = []
    for _stratum, group in groupby(sorted(drawn, key=attrgetter("stratum", "place")), attrgetter("stratum")):
        entries = list(group)
        end = max((at + 1 for at, entry in enumerate(entries) if entry.asked and is_labelled(entry)), default=0)
        counted += entries if all(map(is_labelled, entries[end:])) else entries[:end]
    return counted
