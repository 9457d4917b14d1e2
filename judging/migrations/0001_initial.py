import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, unique=True, verbose_name="name")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("pair", "Pairs"),
                            ("single", "Pass or fail"),
                            ("ranking", "Rankings"),
                            ("choice", "Multiple choice"),
                        ],
                        max_length=10,
                    ),
                ),
                ("seed", models.CharField(max_length=64)),
                ("ready", models.BooleanField(default=False)),
                ("live", models.BooleanField(default=False)),
                (
                    "digest",
                    models.CharField(blank=True, help_text="Of the items, not of the file's bytes.", max_length=64),
                ),
                ("item_count", models.PositiveIntegerField(default=0)),
                ("model_names", models.JSONField(default=list)),
                ("categories", models.JSONField(default=list)),
                (
                    "subject",
                    models.TextField(blank=True, help_text="The model whose rate is reported; empty for side A."),
                ),
                ("notes", models.JSONField(default=list, help_text="What the reader skipped or assumed.")),
                (
                    "skipped",
                    models.PositiveIntegerField(default=0, help_text="Rows of the file that did not become items."),
                ),
                ("extra_columns", models.JSONField(default=list, help_text="The keys of its items' `extra`.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "touched_at",
                    models.DateTimeField(blank=True, help_text="While hidden: when it was last worked on.", null=True),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("order", models.CharField(max_length=8)),
                ("round", models.PositiveSmallIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[("pending", "Pending"), ("done", "Done"), ("failed", "Failed")],
                        default="pending",
                        max_length=7,
                    ),
                ),
                (
                    "verdict",
                    models.CharField(blank=True, help_text="The answer chosen, not its position.", max_length=4),
                ),
                ("scores", models.JSONField(blank=True, help_text="0 to 10 per answer, in uploaded order.", null=True)),
                (
                    "probabilities",
                    models.JSONField(blank=True, help_text="By verdict, where the server gave them.", null=True),
                ),
                ("served_model", models.TextField(blank=True)),
                ("input_tokens", models.PositiveIntegerField(default=0)),
                ("output_tokens", models.PositiveIntegerField(default=0)),
                (
                    "reused",
                    models.BooleanField(default=False, help_text="Copied from an identical request, so not paid for."),
                ),
                (
                    "digest",
                    models.CharField(
                        blank=True, help_text="Of the request, if this reply may be reused.", max_length=64, null=True
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("external_id", models.TextField()),
                (
                    "key",
                    models.BigIntegerField(
                        help_text="Batch.key_of(external_id): a random order, and the index for ids."
                    ),
                ),
                ("prompt_key", models.BigIntegerField(help_text="Equal for items that share a prompt.")),
                ("category", models.TextField(blank=True)),
                ("size", models.PositiveSmallIntegerField(help_text="How many answers or options.")),
                (
                    "lineup",
                    models.TextField(
                        default="[]", help_text="The answers' models as JSON text, which is cheap to group by."
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="judging.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lane",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        help_text="The judge's name: its versions share a lane.", max_length=200, unique=True
                    ),
                ),
                ("holder", models.CharField(blank=True, help_text="A token, new for every claim.", max_length=32)),
                ("leased_until", models.DateTimeField(blank=True, help_text="By the database's clock.", null=True)),
                (
                    "ready_at",
                    models.FloatField(
                        default=0, help_text="The Unix time before which the next request must not start."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                (
                    "call",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="reply",
                        serialize=False,
                        to="judging.call",
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Criterion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(default="overall quality", max_length=100, verbose_name="name")),
                ("question", models.TextField(blank=True, verbose_name="question")),
                ("guidelines", models.TextField(blank=True, verbose_name="guidelines for reviewers")),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="criteria", to="judging.batch"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="ItemText",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="text",
                        serialize=False,
                        to="judging.item",
                    ),
                ),
                ("prompt", models.JSONField(help_text="A texts.Text.")),
                ("answers", models.JSONField(help_text="A texts.Text per answer or option.")),
                ("reference", models.TextField(blank=True)),
                (
                    "correct",
                    models.CharField(blank=True, help_text="Multiple choice: the right option's letter.", max_length=1),
                ),
                (
                    "claim",
                    models.CharField(
                        blank=True, help_text="The file's own preference: unchecked, never shown.", max_length=4
                    ),
                ),
                ("extra", models.JSONField(default=dict, help_text="The file's other columns.")),
            ],
        ),
        migrations.AddField(
            model_name="call",
            name="item",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="calls", to="judging.item"
            ),
        ),
        migrations.CreateModel(
            name="Judge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("version", models.PositiveIntegerField(default=1)),
                (
                    "provider",
                    models.CharField(
                        choices=[
                            ("openai", "OpenAI-compatible server"),
                            ("anthropic", "Anthropic"),
                            ("simulated", "Simulated"),
                            ("recorded", "Recorded elsewhere"),
                        ],
                        default="openai",
                        max_length=10,
                        verbose_name="provider",
                    ),
                ),
                ("base_url", models.CharField(blank=True, max_length=500, verbose_name="base URL")),
                ("model", models.CharField(blank=True, max_length=200, verbose_name="model")),
                ("parameters", models.JSONField(blank=True, default=dict, verbose_name="parameters")),
                ("key_variable", models.CharField(blank=True, max_length=100, verbose_name="key variable")),
                ("concurrency", models.PositiveIntegerField(default=8, verbose_name="concurrency")),
                (
                    "requests_per_minute",
                    models.PositiveIntegerField(blank=True, null=True, verbose_name="requests per minute"),
                ),
                ("timeout", models.FloatField(default=120, verbose_name="timeout in seconds")),
                ("input_price", models.FloatField(default=0, verbose_name="price per million input tokens")),
                ("output_price", models.FloatField(default=0, verbose_name="price per million output tokens")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["name", "-version"],
                "constraints": [models.UniqueConstraint(fields=("name", "version"), name="judge_version_once")],
            },
        ),
        migrations.AddField(
            model_name="call",
            name="judge",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="calls", to="judging.judge"
            ),
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "strategy",
                    models.CharField(
                        choices=[
                            ("single", "Single call"),
                            ("swap", "Both orders"),
                            ("rounds", "Rounds"),
                            ("panel", "Panel"),
                            ("rotate", "Every rotation"),
                            ("derange", "One full shuffle"),
                            ("anchor", "Anchoring probe"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[("evaluation", "Evaluation"), ("anchoring", "Anchoring"), ("drift", "Drift")],
                        default="evaluation",
                        max_length=10,
                    ),
                ),
                ("rounds", models.PositiveSmallIntegerField(default=7)),
                ("conflicts_as_ties", models.BooleanField(default=False)),
                (
                    "recuse",
                    models.BooleanField(
                        default=False, help_text="A panel's member sits out on its own family's answers."
                    ),
                ),
                ("context_columns", models.JSONField(default=list, help_text="Extra columns that go into the prompt.")),
                ("selection", models.JSONField(default=dict, help_text="Which items the run covers; empty for all.")),
                ("pilot", models.PositiveIntegerField(blank=True, help_text="Pause after this many items.", null=True)),
                ("spending_cap", models.FloatField(blank=True, null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("finished", "Finished"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("pause_reason", models.TextField(blank=True)),
                ("total", models.PositiveIntegerField(default=0, help_text="Items that the run covers.")),
                ("concluded", models.PositiveIntegerField(default=0, help_text="Items with an outcome.")),
                (
                    "revision",
                    models.PositiveBigIntegerField(default=0, help_text="Goes up whenever the outcomes change."),
                ),
                ("calls_made", models.PositiveIntegerField(default=0)),
                ("spent", models.FloatField(default=0)),
                (
                    "live",
                    models.BooleanField(
                        default=False, help_text="Takes items as they are submitted, so it never finishes."
                    ),
                ),
                (
                    "planned",
                    models.PositiveIntegerField(default=0, help_text="Items whose first calls have been written down."),
                ),
                (
                    "last_key",
                    models.BigIntegerField(default=-1, help_text="Items are planned in key order, and this far."),
                ),
                (
                    "recent_items",
                    models.FloatField(default=0, help_text="With `recent_seconds`, a fading measure of the rate."),
                ),
                ("recent_seconds", models.FloatField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "awaited_at",
                    models.DateTimeField(
                        blank=True, help_text="When a worker or a command last asked for it.", null=True
                    ),
                ),
                ("progressed_at", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "criterion",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="judging.criterion"
                    ),
                ),
                (
                    "judge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="judging.judge"
                    ),
                ),
                (
                    "panel",
                    models.ManyToManyField(
                        help_text="The members beside `judge`.", related_name="panel_runs", to="judging.judge"
                    ),
                ),
                (
                    "second_judge",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="second_runs",
                        to="judging.judge",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Outcome",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "value",
                    models.CharField(
                        help_text="An answer's letter, tie, pass, fail, conflict or failed.", max_length=8
                    ),
                ),
                (
                    "score",
                    models.FloatField(
                        help_text="kinds.SCORES[value], or a multiple-choice question's share of right calls."
                    ),
                ),
                (
                    "flipped",
                    models.BooleanField(
                        default=False, help_text="The orders disagreed, even if a rule then settled it."
                    ),
                ),
                ("trail", models.TextField(help_text="See orders.write_trail. A second judge's calls are left out.")),
                (
                    "ranking",
                    models.CharField(blank=True, help_text="Rankings: the answers' letters, best first.", max_length=8),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outcomes",
                        to="judging.item",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outcomes",
                        to="judging.run",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="call",
            name="run",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="calls", to="judging.run"
            ),
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("file_names", models.JSONField(help_text="As the user knows them. On disk the files are numbered.")),
                ("encoding", models.CharField(blank=True, max_length=40)),
                ("options", models.JSONField(default=dict, help_text="An importing.ImportOptions.")),
                ("language", models.CharField(help_text="In which a worker words its messages.", max_length=20)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Not imported yet"),
                            ("waiting", "Waiting for a worker"),
                            ("importing", "Importing"),
                            ("done", "Imported"),
                            ("failed", "Failed"),
                        ],
                        default="draft",
                        max_length=9,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("progress", models.FloatField(default=0, help_text="The share of the files that has been read.")),
                ("error", models.TextField(blank=True)),
                ("touched_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "batch",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="judging.batch",
                    ),
                ),
            ],
            options={
                "ordering": ["-touched_at"],
            },
        ),
        migrations.AddConstraint(
            model_name="criterion",
            constraint=models.UniqueConstraint(fields=("batch", "name"), name="criterion_name_once"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("batch", "key"), name="item_key_once"),
        ),
        migrations.AddIndex(
            model_name="outcome",
            index=models.Index(fields=["run", "id"], name="outcome_by_run"),
        ),
        migrations.AddIndex(
            model_name="outcome",
            index=models.Index(condition=models.Q(("value", "failed")), fields=["run", "value"], name="outcome_failed"),
        ),
        migrations.AddConstraint(
            model_name="outcome",
            constraint=models.UniqueConstraint(fields=("item", "run"), name="outcome_once"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("state", "pending")), fields=["run", "judge", "id"], name="call_pending"
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(condition=models.Q(("digest__isnull", False)), fields=["digest"], name="call_by_digest"),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.UniqueConstraint(fields=("run", "item", "judge", "order", "round"), name="call_once"),
        ),
    ]
