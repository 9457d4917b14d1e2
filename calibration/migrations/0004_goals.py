import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0003_thinking_and_equal_answers"),
        ("judging", "0004_archive_and_revisions"),
    ]

    operations = [
        migrations.AddField(
            model_name="alert",
            name="effects",
            field=models.JSONField(default=list, help_text="The other findings that it explains."),
        ),
        migrations.CreateModel(
            name="Goal",
            fields=[
                (
                    "criterion",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="goal",
                        serialize=False,
                        to="judging.criterion",
                    ),
                ),
                ("min_rate", models.FloatField(blank=True, null=True)),
                ("half_width", models.FloatField(blank=True, null=True)),
                (
                    "model",
                    models.TextField(blank=True, help_text="Whose rate it is about; empty for the batch's own rate."),
                ),
                (
                    "result",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "Open"),
                            ("pass", "Pass"),
                            ("fail", "Fail"),
                            ("reached", "Reached"),
                            ("exhausted", "Exhausted"),
                            ("partial", "Partial"),
                        ],
                        max_length=9,
                    ),
                ),
                (
                    "revision",
                    models.PositiveBigIntegerField(
                        default=0, help_text="The sample's, when the result was worked out."
                    ),
                ),
                ("labels", models.PositiveIntegerField(default=0)),
                ("simulated", models.BooleanField(default=False, help_text="Some of those labels are.")),
                (
                    "interval",
                    models.JSONField(
                        blank=True, help_text="The fields of the estimate that the result rests on.", null=True
                    ),
                ),
                (
                    "posted",
                    models.CharField(blank=True, help_text="The result that went to the webhook.", max_length=9),
                ),
                ("mailed", models.CharField(blank=True, help_text="The result that went out by email.", max_length=9)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("min_rate__isnull", True), ("half_width__isnull", True), _connector="XOR"),
                        name="goal_has_one_aim",
                    )
                ],
            },
        ),
        migrations.DeleteModel(
            name="Adjustment",
        ),
    ]
