from typing import Any

from django.db import migrations
from django.db.models import Q


def forget_traits(apps: Any, schema_editor: object) -> None:
    """They counted a <think> block toward an answer's length. The next report measures them again."""
    tagged = Q(item__text__answers__icontains="think>") | Q(item__text__answers__icontains="thinking>")
    apps.get_model("calibration", "Traits").objects.filter(tagged).delete()


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0002_alerts_stamp"),
        ("judging", "0003_briefings"),
    ]

    operations = [
        migrations.RunPython(forget_traits, migrations.RunPython.noop),
    ]
