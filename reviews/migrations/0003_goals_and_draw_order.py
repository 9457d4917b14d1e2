from typing import Any

from django.db import migrations, models


def plan_the_audit(apps: Any, schema_editor: object) -> None:
    samples = apps.get_model("reviews", "Sample").objects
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
            name="planned",
            field=models.PositiveIntegerField(default=200, help_text="The audit's size when the first label came in."),
        ),
        migrations.RunPython(plan_the_audit, migrations.RunPython.noop),
    ]
