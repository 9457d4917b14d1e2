import uuid
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def number_reserved(apps: Any, schema_editor: object) -> None:
    """The items that are out become draw 1, in the order of their tickets where they have any."""
    for sample in apps.get_model("reviews", "Sample").objects.all():
        if entry_ids := list(sample.entries.filter(reserved=True).order_by("key").values_list("pk", flat=True)):
            tickets = sample.leases.filter(user=None).order_by("created_at").values_list("entry", flat=True)
            places = {pk: place for place, pk in enumerate(tickets)}
            sample.draws.create(number=1, entry_ids=sorted(entry_ids, key=lambda pk: places.get(pk, -1)))


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="labels",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="lease",
            name="note",
            field=models.TextField(
                blank=True, help_text="To show in the note's box: withdrawn by an undo, or not yet sent."
            ),
        ),
        migrations.CreateModel(
            name="Draw",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4,
                        help_text="Its sheet's tickets are derived from it.",
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "key",
                    models.TextField(blank=True, help_text="Of the request, so that repeating it draws nothing more."),
                ),
                ("entry_ids", models.JSONField(help_text="In the order drawn.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "sample",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="draws",
                        to="reviews.sample",
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
                "constraints": [models.UniqueConstraint(fields=("sample", "number"), name="draw_once")],
            },
        ),
        migrations.RunPython(number_reserved, migrations.RunPython.noop),
    ]
