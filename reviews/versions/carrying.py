"""What a new version takes over from the earlier ones: who labels, how much, and the labels of unchanged answers."""

from django.db.models import Exists, OuterRef
from django.utils import timezone

from judging.batches.fingerprints import find_unchanged, take_fingerprints
from judging.batches.lookups import in_pieces
from judging.kinds.values import WITHDRAWN
from judging.models import Batch, Criterion, Fingerprint
from judging.series.membership import VERSIONS_SEARCHED, list_batches, refresh_fingerprints
from reviews.labels.gold import add_labels
from reviews.models import LOT, Entry, Label, Sample
from reviews.sampling.samples import lock_sample

_SETTINGS = ("audit_size", "adaptive", "held_out_percent", "overlap_percent", "overlap_reviewers")
_COPIED = ("reviewer", "user_id", "value", "order", "simulated", "note", "created_at")


def inherit_labelling(batch: Batch, last: Batch) -> None:
    """For a new batch, which has just got the last one's criteria."""
    for each in last.assignments.all():
        batch.assignments.create(user_id=each.user_id, labels=each.labels, adjudicates=each.adjudicates)
    criteria = {criterion.name: criterion for criterion in batch.criteria.all()}
    for sample in Sample.objects.filter(criterion__batch=last, criterion__name__in=criteria):
        settings = {name: getattr(sample, name) for name in _SETTINGS}
        criterion = criteria[sample.criterion.name]
        Sample.objects.create(criterion=criterion, planned=sample.audit_size or sample.planned, **settings)


def carry_labels(criterion: Criterion) -> None:
    """Copy the labels of unchanged answers that have had none here, from the newest version that has any.

    They are picked labels: people mend what they saw fail, so what is left of the old sample is no random one.
    """
    batch = criterion.batch
    earlier = Criterion.objects.filter(batch__in=refresh_fingerprints(batch))
    for source in earlier.select_related("batch").order_by("-batch_id", "pk"):
        if source.asks_the_same(criterion):
            labelled = Entry.objects.filter(sample__criterion=source, labelled=True).values_list("item", flat=True)
            for piece in in_pieces(list(labelled)):
                _copy_labels(source, criterion, find_unchanged(piece, batch))


def carry_again(changed: Batch) -> None:
    """After a change of context: take back the copies whose answers now differ from their originals', and copy anew."""
    if not changed.series or changed.is_period:
        return
    take_fingerprints(changed)
    batches = list_batches(changed.series).filter(pk__gte=changed.pk)[: VERSIONS_SEARCHED + 1]
    for criterion in Criterion.objects.filter(batch__in=list(batches)).select_related("batch"):
        _withdraw_copies(criterion)
        carry_labels(criterion)


def _withdraw_copies(criterion: Criterion) -> None:
    original = Fingerprint.objects.filter(pk=OuterRef("carried_from"))
    outdated = Exists(original.exclude(whole=OuterRef("entry__item__fingerprint__whole")))
    with lock_sample(criterion) as sample:
        copies = list(Label.objects.filter(outdated, entry__sample=sample, standing=True))
        for copy in copies:
            copy.pk, copy.value, copy.note, copy.created_at = None, WITHDRAWN, "", timezone.now()
        add_labels(criterion.spec, sample, copies)


def _copy_labels(source: Criterion, criterion: Criterion, twins: dict[int, int]) -> None:
    """`twins` leads from the source's items to the criterion's."""
    if not twins:
        return
    with lock_sample(criterion) as sample:
        items = criterion.batch.items.filter(pk__in=twins.values()).values_list("pk", "key")
        Entry.objects.bulk_create(
            [Entry(sample=sample, item_id=pk, key=key) for pk, key in items], ignore_conflicts=True
        )
        own = Label.objects.filter(entry=OuterRef("pk"), carried_from=None)
        entries = sample.entries.filter(~Exists(own), item__in=twins.values(), labelled=False)
        untouched = dict(entries.values_list("item", "pk"))
        # Where the source has the same answer twice, one of them speaks for it.
        targets = {old: untouched.pop(new) for old, new in twins.items() if new in untouched}
        standing = Label.objects.filter(entry__sample__criterion=source, entry__item__in=targets, standing=True)
        copies = [
            Label(
                entry_id=targets[label.entry.item_id],
                source=label.source if label.source == Label.Source.RULING else Label.Source.PICKED,
                carried_from=label.carried_from or label.entry.item_id,
                **{name: getattr(label, name) for name in _COPIED},
            )
            for label in standing.select_related("entry")
        ]
        add_labels(criterion.spec, sample, copies, first=True)
        originals = Entry.objects.filter(sample__criterion=source, item__in=targets).annotate(kept=LOT)
        lots = [Entry(pk=targets[item], lot=lot) for item, lot in originals.values_list("item", "kept")]
        Entry.objects.bulk_update(lots, ["lot"], batch_size=200)
