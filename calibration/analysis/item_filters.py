"""Finding a batch's items by what the judge and people said of them."""

from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import (
    BigIntegerField,
    BooleanField,
    Case,
    Exists,
    ExpressionWrapper,
    F,
    FilteredRelation,
    OuterRef,
    Q,
    QuerySet,
    Value,
    When,
)
from django.db.models.functions import Coalesce, NullIf

from calibration.reports.cache import read_report
from calibration.reports.drift_checks import find_last_check
from calibration.reports.frames import is_mirrored
from calibration.reports.probe_runs import find_probes
from calibration.reports.traits import COMPLEXITY, LENGTH, SELF, STYLE, find_kin, measure_kinship
from judging.batches.scope import Scope
from judging.kinds import KindSpec
from judging.kinds.values import CONFLICT, FAILED, TIE, UNSURE
from judging.models import Criterion, Item, Outcome, Run
from reviews.models import Sample

PAGE_SIZE = 50
# Above this size, items come in their random order, which the database can page through without sorting.
_SORTED_ITEMS = 20_000


@dataclass(frozen=True)
class ItemFilter:
    id: str = ""
    outcome: str = ""
    category: str = ""
    label: str = ""  # labelled, unlabelled or disagrees
    bias: str = ""  # a trait, position, anchoring, drift or low
    probe: int | None = None  # keeps the items whose verdicts this run swayed
    after: int | None = None


@dataclass(frozen=True)
class ItemPage:
    items: list[Any]  # each with outcome, score, gold, labelled and held_out
    after: int | None  # where the next page starts


def find_items(scope: Scope, wanted: ItemFilter) -> ItemPage:
    """A held-out label never decides whether its item is listed, since that would give it away."""
    batch, run = scope.batch, scope.run
    sample = Sample.objects.filter(criterion=scope.criterion).first() or Sample(pk=0)
    items: QuerySet[Any] = Item.objects.filter(batch=batch).alias(
        result=FilteredRelation("outcomes", condition=Q(outcomes__run=run.pk if run else 0)),
        entry=FilteredRelation("entries", condition=Q(entries__sample=sample.pk)),
        lot=Coalesce(NullIf("entry__lot", -1), F("key") % 100, output_field=BigIntegerField()),
    )
    items = items.annotate(
        outcome=F("result__value"),
        score=F("result__score"),
        gold=F("entry__gold"),
        labelled=F("entry__labelled"),
        held_out=ExpressionWrapper(Q(lot__lt=sample.held_out_percent), BooleanField()),
    )
    shown_label = Q(entry__labelled=True, held_out=False) & ~Q(gold__in=["", UNSURE])
    conditions = {
        "labelled": Q(entry__labelled=True),
        "unlabelled": Q(labelled=False) | Q(labelled__isnull=True),
        "disagrees": shown_label & Q(outcome__isnull=False),
    }
    items = items.filter(conditions.get(wanted.label, Q()))
    if wanted.label == "disagrees":
        items = items.filter(~_spell_agreement(scope.criterion.spec, sample))
    if wanted.id:
        items = items.filter(key=batch.key_of(wanted.id))
    if wanted.category:
        items = items.filter(category=wanted.category)
    if wanted.outcome:
        items = items.filter(outcome=wanted.outcome)
    if wanted.probe:
        items = _filter_swayed(items, scope.criterion, wanted.probe)
    if wanted.bias and run:
        items = _filter_bias(items, run, wanted.bias, shown_label if sample.entries.filter(labelled=True)[:1] else None)

    order = "pk" if batch.item_count <= _SORTED_ITEMS else "key"
    if wanted.after is not None:
        items = items.filter(**{f"{order}__gt": wanted.after})
    found = list(items.order_by(order).prefetch_related("text")[: PAGE_SIZE + 1])
    return ItemPage(found[:PAGE_SIZE], getattr(found[-2], order) if len(found) > PAGE_SIZE else None)


def _spell_agreement(spec: KindSpec, sample: Sample) -> Q:
    golds = set(
        sample.entries.filter(labelled=True).exclude(gold__in=["", UNSURE]).values_list("gold", flat=True).distinct()
    )
    backed = (
        Q(outcome=each, gold__in=[gold for gold in golds if spec.backs(gold, each) >= 0.5]) for each in spec.outcomes()
    )
    return reduce(or_, backed)


def _filter_low(items: QuerySet[Any], run: Run) -> QuerySet[Any]:
    """The fails, the subject's losses, or the scores under the mean."""
    batch, report = run.criterion.batch, read_report(run).report
    bar = min(report.level.value + 1e-9, 1) if report and report.level else 0.5
    lineups = batch.items.values_list("lineup", flat=True).distinct()
    mirrored = Q(lineup__in=[lineup for lineup in lineups if is_mirrored(lineup, batch.subject)])
    low = (~mirrored & Q(result__score__lt=bar)) | (mirrored & Q(result__score__gt=1 - bar))
    return items.filter(low).exclude(outcome__in=[FAILED, CONFLICT, TIE])


def _filter_swayed(items: QuerySet[Any], criterion: Criterion, probe_id: int) -> QuerySet[Any]:
    swayed = Outcome.objects.filter(run=probe_id, run__criterion=criterion, run__purpose__in=Run.PROBING, score__gt=0.5)
    return items.filter(pk__in=swayed.values("item"))


def _filter_bias(items: QuerySet[Any], run: Run, bias: str, shown_label: Q | None) -> QuerySet[Any]:
    """Keep the items on which the judge leaned toward the trait: further than people did, once there are labels."""
    if bias == "position":
        return items.filter(Q(result__flipped=True) | Q(outcome=CONFLICT))
    if bias == "low":
        return _filter_low(items, run)
    if bias == "drift":
        check = find_last_check(run)
        again = check[0].outcomes.exclude(value=FAILED) if check else run.outcomes.none()
        return items.filter(Exists(again.filter(item=OuterRef("pk")).exclude(value=OuterRef("outcome"))))
    if bias == "anchoring":
        probe = find_probes(run).get("anchor")
        return _filter_swayed(items, run.criterion, probe.pk) if probe else items.none()
    if bias == SELF:
        kin = find_kin(run)
        lineups = run.criterion.batch.items.values_list("lineup", flat=True).distinct()
        kinship = {lineup: measure_kinship(lineup, kin) for lineup in lineups}
        in_a, in_b = (Q(lineup__in=[name for name, sign in kinship.items() if sign == side]) for side in (1, -1))
    else:
        assert bias in (LENGTH, STYLE, COMPLEXITY)
        in_a, in_b = Q(**{f"traits__{bias}__gt": 0}), Q(**{f"traits__{bias}__lt": 0})
    people = Case(*(When(gold=label, then=Value(score)) for label, score in run.criterion.spec.scores.items()))
    fair = Value(0.5) if shown_label is None else people
    leaning = (in_a & Q(result__score__gt=fair)) | (in_b & Q(result__score__lt=fair))
    return items.filter(leaning, shown_label or Q())
