from typing import Any

from django.db import migrations, models
from django.db.models import Q


def forget_traits(apps: Any, schema_editor: object) -> None:
    """They counted a <think> block toward an answer's length. The next report measures them again."""
    tagged = Q(item__text__answers__icontains="think>") | Q(item__text__answers__icontains="thinking>")
    apps.get_model("calibration", "Traits").objects.filter(tagged).delete()


def mark_loans(apps: Any, schema_editor: object) -> None:
    apps.get_model("calibration", "Loan").objects.update(with_equal=True)


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0002_alerts_stamp"),
        ("judging", "0003_briefings"),
    ]

    operations = [
        migrations.AddField(
            model_name="loan",
            name="with_equal",
            field=models.BooleanField(default=False, help_text="Taken by 0.1.0, whose q1 and q0 cover equal answers."),
        ),
        migrations.RunPython(mark_loans, migrations.RunPython.noop),
        migrations.RunPython(forget_traits, migrations.RunPython.noop),
    ]
