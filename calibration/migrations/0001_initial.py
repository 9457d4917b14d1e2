import django.db.models.deletion
import django.utils.timezone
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
            name="Adjustment",
            fields=[
                (
                    "criterion",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="adjustment",
                        serialize=False,
                        to="judging.criterion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="snapshot",
                        serialize=False,
                        to="judging.run",
                    ),
                ),
                (
                    "stamp",
                    models.TextField(
                        blank=True, help_text="Names the state of everything that the report was made from."
                    ),
                ),
                ("report", models.TextField(blank=True)),
                (
                    "calibrated",
                    models.BooleanField(default=False, help_text="Has enough labels of its own to lend q1 and q0."),
                ),
                (
                    "rests_until",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Workers leave it alone until then."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Traits",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="traits",
                        serialize=False,
                        to="judging.item",
                    ),
                ),
                ("length", models.FloatField()),
                ("style", models.FloatField()),
                ("complexity", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="Loan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("batch_name", models.TextField(help_text="Of the lender, which may since have been deleted.")),
                ("category", models.TextField(blank=True)),
                ("q1", models.FloatField()),
                ("q0", models.FloatField()),
                ("m1", models.FloatField()),
                ("m0", models.FloatField()),
                ("simulated", models.BooleanField(help_text="Some of the labels behind it are.")),
                ("measured_at", models.DateTimeField()),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="loan", to="judging.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("item_ids", models.JSONField()),
                (
                    "every_days",
                    models.PositiveSmallIntegerField(blank=True, help_text="Empty when it is switched off.", null=True),
                ),
                ("checked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="watch", to="judging.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DriftCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("result", models.TextField(blank=True, help_text="Filled in once the run has finished.")),
                (
                    "revision",
                    models.PositiveBigIntegerField(default=0, help_text="Of the run, when the result was worked out."),
                ),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="drift_check", to="judging.run"
                    ),
                ),
                (
                    "watch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="checks", to="calibration.watch"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("position_bias", "Position bias"),
                            ("low_consistency", "Low consistency"),
                            ("length_bias", "Length bias"),
                            ("self_preference", "Self-preference"),
                            ("style_bias", "Style bias"),
                            ("complexity_bias", "Complexity bias"),
                            ("anchoring", "Anchoring"),
                            ("weak_judge", "Weak judge"),
                            ("failed_calls", "Failed calls"),
                            ("drift", "Drift"),
                            ("stale_calibration", "Stale calibration"),
                        ],
                        max_length=20,
                    ),
                ),
                ("topic", models.CharField(blank=True, help_text="Tells apart alerts of one kind.", max_length=20)),
                (
                    "severity",
                    models.CharField(choices=[("warning", "Warning"), ("critical", "Critical")], max_length=8),
                ),
                ("evidence", models.JSONField(help_text="The values that go into its message.")),
                (
                    "state",
                    models.CharField(
                        choices=[("open", "Open"), ("acknowledged", "Acknowledged"), ("resolved", "Resolved")],
                        default="open",
                        max_length=12,
                    ),
                ),
                (
                    "posted",
                    models.CharField(blank=True, help_text="The severity that went to the webhook.", max_length=8),
                ),
                (
                    "mailed",
                    models.CharField(blank=True, help_text="The severity that went out by email.", max_length=8),
                ),
                ("opened_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("resolved_at", models.DateTimeField(blank=True, null=True)),
                (
                    "acknowledged_by",
                    models.ForeignKey(
                        blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
                        to="judging.run",
                    ),
                ),
            ],
            options={
                "ordering": ["severity", "-id"],
                "constraints": [models.UniqueConstraint(fields=("run", "kind", "topic"), name="alert_once")],
            },
        ),
    ]
