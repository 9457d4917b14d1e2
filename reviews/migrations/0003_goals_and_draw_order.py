from typing import Any

from django.db import migrations, models


def keep_settings(apps: Any, schema_editor: object) -> None:
    samples = apps.get_model("reviews", "Sample").objects
    samples.update(never_shown_percent=models.F("held_out_percent"))
    samples.filter(audit_size__gt=0).update(planned=models.F("audit_size"))


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0002_draws_and_notes"),
    ]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="draw_serial",
            field=models.PositiveIntegerField(
                db_default=0, default=0, help_text="Rises with each draw, and is equal for the entries of one."
            ),
        ),
        migrations.AddField(
            model_name="sample",
            name="goal",
            field=models.CharField(
                blank=True, choices=[("", "None"), ("open", "Open"), ("settled", "Settled")], max_length=7
            ),
        ),
        migrations.AddField(
            model_name="sample",
            name="never_shown_percent",
            field=models.PositiveSmallIntegerField(
                default=20, help_text="The least that the held-out share has been since then."
            ),
        ),
        migrations.AddField(
            model_name="sample",
            name="planned",
            field=models.PositiveIntegerField(default=200, help_text="The audit's size when the first label came in."),
        ),
        migrations.RunPython(keep_settings, migrations.RunPython.noop),
    ]
