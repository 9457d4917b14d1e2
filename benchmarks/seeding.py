"""A large batch of 2 KB pairs with simulated outcomes and labels, made quickly. Set Django up before importing this."""

from django.db import connection, transaction
from django.utils import timezone

from benchmarks.installation import write_pairs
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.formats.layouts.verdicts_and_labels import LabelRow
from judging.models import Criterion, Judge, Provider, Run
from reviews.offline.draws import draw_items
from reviews.offline.importing import import_labels

_TEXTS = 1_000
_CATEGORIES = ("coding", "maths", "reasoning", "writing")
# By the lot that the middle digits of an item's key give it: 50% a, 30% b, 5% ties and 15% conflicts.
_CONCLUDE = """
    WITH kinds (low, high, value, score, flipped, trail) AS (VALUES
        (0, 49, 'a', 1.0, FALSE, 'ab:a ba:a'),
        (50, 79, 'b', 0.0, FALSE, 'ab:b ba:b'),
        (80, 84, 'tie', 0.5, FALSE, 'ab:tie ba:tie'),
        (85, 99, 'conflict', 0.5, TRUE, 'ab:a ba:b')
    )
    INSERT INTO judging_outcome (run_id, item_id, value, score, flipped, trail, ranking)
    SELECT %s, i.id, k.value, k.score, k.flipped, k.trail, ''
    FROM judging_item i CROSS JOIN kinds k
    WHERE i.batch_id = %s AND i.key / 10000 %% 100 BETWEEN k.low AND k.high
    ORDER BY i.key
"""


def seed_pairs(name: str, count: int) -> Criterion:
    texts = list(write_pairs(_TEXTS))
    rows = (
        ItemRow(str(n), f"{n}. {texts[n % _TEXTS][0]}", texts[n % _TEXTS][1], ("new", "old"), _CATEGORIES[n % 4])
        for n in range(count)
    )
    return create_batch(name, "pair", rows).criteria.get()


def seed_run(criterion: Criterion) -> Run:
    """Add a finished run with an outcome for every item. It has no calls, and has not joined the sample yet."""
    count = criterion.batch.item_count
    # A worker that saw the run before its outcomes would take it for joined.
    with transaction.atomic(), connection.cursor() as cursor:
        run = Run.objects.create(
            criterion=criterion,
            judge=Judge.objects.get_or_create(name="seeded", provider=Provider.SIMULATED)[0],
            strategy="swap",
            state=Run.State.FINISHED,
            total=count,
            planned=count,
            concluded=count,
            revision=1,
            finished_at=timezone.now(),
        )
        cursor.execute(_CONCLUDE, [run.pk, criterion.batch_id])
    analyse()
    return run


def seed_labels(criterion: Criterion, count: int) -> None:
    """Label the queue's next items. Four labels in five follow the lot that gave the outcome."""
    rows = [
        LabelRow("", item.external_id, "ab"[(item.key // 10_000 % 100 >= 50) != (item.key % 5 == 0)])
        for item in draw_items(criterion, count)
    ]
    import_labels(criterion, rows, reviewer="seeded", simulated=True)


def analyse() -> None:
    """Do now what PostgreSQL's autovacuum would do within minutes, in the middle of a measurement."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")
