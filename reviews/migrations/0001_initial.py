import uuid

import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("judging", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="bookmark",
                        serialize=False,
                        to="judging.run",
                    ),
                ),
                ("last_outcome", models.BigIntegerField(default=0)),
                (
                    "revision",
                    models.PositiveBigIntegerField(blank=True, help_text="The run's, when all had joined.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sample",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "audit_size",
                    models.PositiveIntegerField(
                        default=200,
                        validators=[django.core.validators.MaxValueValidator(10000000)],
                        verbose_name="audit size",
                    ),
                ),
                ("adaptive", models.BooleanField(default=True, verbose_name="adaptive allocation")),
                (
                    "held_out_percent",
                    models.PositiveSmallIntegerField(
                        default=20,
                        validators=[django.core.validators.MaxValueValidator(100)],
                        verbose_name="held-out share of the labels, in percent",
                    ),
                ),
                (
                    "overlap_percent",
                    models.PositiveSmallIntegerField(
                        default=0,
                        validators=[django.core.validators.MaxValueValidator(100)],
                        verbose_name="share of items for several people, in percent",
                    ),
                ),
                (
                    "overlap_reviewers",
                    models.PositiveSmallIntegerField(
                        default=2,
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(3),
                        ],
                        verbose_name="people for each of those items",
                    ),
                ),
                (
                    "revision",
                    models.PositiveBigIntegerField(default=0, help_text="Goes up with each label or new entry."),
                ),
                (
                    "criterion",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sample", to="judging.criterion"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Stratum",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "outcome",
                    models.TextField(
                        help_text="Oriented: where the batch has a subject, “a” means that the subject won."
                    ),
                ),
                ("wave", models.PositiveIntegerField(default=0)),
                ("size", models.PositiveIntegerField(default=0)),
                ("drawn", models.PositiveIntegerField(default=0)),
                ("spread", models.FloatField(help_text="The stratum's share of the draw goes with size × spread.")),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="strata", to="judging.run"
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="strata", to="reviews.sample"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.BigIntegerField()),
                (
                    "drawn",
                    models.BooleanField(
                        default=False, help_text="Reached by chance, so its label may enter the estimate."
                    ),
                ),
                (
                    "wanted",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="How many votes the queue asks for; 0 until drawn."
                    ),
                ),
                ("reserved", models.BooleanField(default=False, help_text="Out for offline labelling.")),
                (
                    "votes",
                    models.JSONField(default=list, help_text="Each reviewer's standing label, “unsure” included."),
                ),
                (
                    "gold",
                    models.CharField(
                        blank=True, help_text="Empty with no votes, or while they are deadlocked.", max_length=6
                    ),
                ),
                ("labelled", models.BooleanField(default=False, help_text="Has a vote or a ruling.")),
                ("given", models.PositiveIntegerField(default=0, help_text="The length of `votes`.")),
                ("ruled", models.BooleanField(default=False)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="judging.item",
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="reviews.sample",
                    ),
                ),
                (
                    "stratum",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="entries",
                        to="reviews.stratum",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("adjudicates", models.BooleanField(default=False)),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="judging.batch",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("batch", "user"), name="assignment_once")],
            },
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("reviewer", models.CharField(max_length=200)),
                ("value", models.CharField(help_text="The answer chosen, not its side.", max_length=9)),
                (
                    "order",
                    models.CharField(blank=True, help_text="As shown; empty where that is not known.", max_length=8),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("queue", "from the queue"),
                            ("drawn", "drawn for offline labelling"),
                            ("random", "imported as a random sample"),
                            ("picked", "picked by choice"),
                            ("ruling", "adjudicator’s ruling"),
                        ],
                        max_length=6,
                    ),
                ),
                ("simulated", models.BooleanField(default=False)),
                ("seconds", models.FloatField(blank=True, null=True)),
                ("note", models.TextField(blank=True)),
                (
                    "standing",
                    models.BooleanField(
                        default=True, help_text="Not replaced or withdrawn since, and no withdrawal itself."
                    ),
                ),
                (
                    "gold",
                    models.CharField(
                        blank=True, help_text="The item's gold label once this row was added.", max_length=6
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="labels", to="reviews.entry"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="labels",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("standing", True), models.Q(("source", "ruling"), _negated=True)),
                        fields=("entry", "reviewer"),
                        name="vote_once",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("source", "ruling"), ("standing", True)),
                        fields=("entry",),
                        name="ruling_once",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("order", models.CharField(max_length=8)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("queue", "from the queue"),
                            ("drawn", "drawn for offline labelling"),
                            ("random", "imported as a random sample"),
                            ("picked", "picked by choice"),
                            ("ruling", "adjudicator’s ruling"),
                        ],
                        default="queue",
                        max_length=6,
                    ),
                ),
                (
                    "queued",
                    models.BooleanField(default=False, help_text="Served by a queue, which moves on afterwards."),
                ),
                ("used", models.BooleanField(default=False, help_text="A label has come of it.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "expires_at",
                    models.DateTimeField(blank=True, help_text="Until then it keeps others off the item.", null=True),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="leases", to="reviews.entry"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="leases",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="leases",
                        to="reviews.sample",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["sample", "expires_at"], name="lease_by_expiry")],
            },
        ),
        migrations.AddConstraint(
            model_name="stratum",
            constraint=models.UniqueConstraint(fields=("run", "outcome", "wave"), name="stratum_once"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["stratum", "drawn", "key"], name="entry_draw_order"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(condition=models.Q(("labelled", True)), fields=["sample"], name="entry_labelled"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("given__lt", models.F("wanted")), ("ruled", False)),
                fields=["sample", "reserved", "key"],
                name="entry_awaited",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("gold", ""), ("labelled", True)), fields=["sample", "key"], name="entry_deadlocked"
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(fields=("item", "sample"), name="entry_once"),
        ),
    ]
