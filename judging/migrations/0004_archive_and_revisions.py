from typing import Any

from django.db import migrations, models
from django.utils import timezone


def date_guidelines(apps: Any, schema_editor: object) -> None:
    """When they were written is not known, so it may have been after any of the labels."""
    apps.get_model("judging", "Criterion").objects.exclude(guidelines="").update(revised_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [
        ("judging", "0003_briefings"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="archived",
            field=models.BooleanField(default=False, help_text="Kept whole, but off the lists of current work."),
        ),
        migrations.AddField(
            model_name="criterion",
            name="revised_at",
            field=models.DateTimeField(blank=True, help_text="When the guidelines last changed.", null=True),
        ),
        migrations.RunPython(date_guidelines, migrations.RunPython.noop),
    ]
