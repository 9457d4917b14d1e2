from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judging", "0006_longer_orders"),
    ]

    operations = [
        migrations.AddField(
            model_name="criterion",
            name="levels",
            field=models.JSONField(default=dict, help_text="By level of the scale, its words."),
        ),
        migrations.AddField(
            model_name="criterion",
            name="scale_high",
            field=models.PositiveSmallIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="criterion",
            name="scale_low",
            field=models.PositiveSmallIntegerField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="call",
            name="verdict",
            field=models.CharField(blank=True, help_text="The answer chosen, not its position.", max_length=6),
        ),
        migrations.AlterField(
            model_name="outcome",
            name="score",
            field=models.FloatField(
                help_text="From 0 to 1: the value's, the exact place on a scale, or the share of right calls."
            ),
        ),
        migrations.AlterField(
            model_name="outcome",
            name="value",
            field=models.CharField(
                help_text="An answer's letter, a level, tie, pass, fail, conflict or failed.", max_length=8
            ),
        ),
        migrations.AddConstraint(
            model_name="criterion",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("scale_high", None), ("scale_low", None)),
                    models.Q(
                        ("scale_high__isnull", False),
                        ("scale_high__lte", 10),
                        ("scale_low__isnull", False),
                        ("scale_low__lt", models.F("scale_high")),
                    ),
                    _connector="OR",
                ),
                name="criterion_scale_rises",
            ),
        ),
    ]
