from typing import Any

from django.db import migrations, models

FORMER_DEFAULT = 200


def keep_former_default(apps: Any, schema_editor: object) -> None:
    """Only values that differ from the default are stored, so a judge that relied on it must now name it."""
    for judge in apps.get_model("judging", "Judge").objects.all():
        if judge.parameters.get("length_penalty") and "ideal_length" not in judge.parameters:
            judge.parameters["ideal_length"] = FORMER_DEFAULT
            judge.save(update_fields=["parameters"])


class Migration(migrations.Migration):
    dependencies = [
        ("judging", "0011_drafts_and_probes"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="median_length",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="Of the batch's answers when the run began, if a length penalty needs it.",
                null=True,
            ),
        ),
        migrations.RunPython(keep_former_default, migrations.RunPython.noop),
    ]
