"""Runs whose outcomes a test dictates, and labels for them."""

from django.utils import timezone

from judging.formats.layouts.verdicts_and_labels import LabelRow
from judging.models import Judge, Outcome, Provider, Run
from reviews.models import Lease
from reviews.offline.importing import import_labels
from reviews.queue.leases import save_label, serve_next


def criterion_of(batch):
    return batch.criteria.first()


def in_key_order(batch):
    return list(batch.items.order_by("key"))


def begin_run(batch, **fields):
    judge = Judge.objects.create(name=f"secret-judge-{Judge.objects.count()}", provider=Provider.RECORDED)
    return Run.objects.create(
        criterion=criterion_of(batch), judge=judge, strategy="swap", total=batch.item_count, **fields
    )


def conclude(run, items, outcome):
    """`outcome` is a value, or a function from the number in an item's id to one."""
    values = [outcome(int(item.external_id)) if callable(outcome) else outcome for item in items]
    Outcome.objects.bulk_create(
        Outcome(run=run, item=item, value=value, score=0.5, trail="") for item, value in zip(items, values, strict=True)
    )
    run.concluded = run.outcomes.count()
    run.revision += 1
    run.save()


def mixed(number):
    """A tenth are conflicts, three tenths b, and the rest a."""
    return "conflict" if number % 10 == 0 else "b" if number % 10 <= 3 else "a"


def judged(batch, outcome=mixed):
    """Finish a run over the whole batch, and return the criterion."""
    run = begin_run(batch, state=Run.State.FINISHED)
    conclude(run, list(batch.items.order_by("pk")), outcome)
    return run.criterion


def label_ids(criterion, ids, label="a", **options):
    rows = [LabelRow(f"line {number}", str(id), label) for number, id in enumerate(ids, 1)]
    return import_labels(criterion, rows, **options)


def strata_of(criterion):
    """Size and draws by outcome, with a later wave's number after it."""
    return {f"{each.outcome}{each.wave or ''}": (each.size, each.drawn) for each in criterion.sample.strata.all()}


def vote(lease, value):
    """Give the label `value` by choosing the side that the lease shows it on. Return the next lease."""
    choice = str(lease.order.index(value) + 1) if len(value) == 1 else value
    return save_label(lease.sample.criterion, lease.user, lease.pk, choice)[1]


def work_through(criterion, user, value="a"):
    """Label until the queue has nothing more for this person, and return the entries in the order served."""
    entries, lease = [], serve_next(criterion, user)
    while lease:
        entries.append(lease.entry)
        lease = vote(lease, value)
    return entries


def expire_leases():
    Lease.objects.filter(expires_at__isnull=False).update(expires_at=timezone.now())
