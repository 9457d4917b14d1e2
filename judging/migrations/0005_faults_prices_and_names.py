from typing import Any

from django.db import migrations, models


def count_reused(apps: Any, schema_editor: object) -> None:
    reused = apps.get_model("judging", "Call").objects.filter(reused=True)
    for run, count in list(reused.values_list("run").annotate(models.Count("pk"))):
        apps.get_model("judging", "Run").objects.filter(pk=run).update(calls_reused=count)


class Migration(migrations.Migration):
    dependencies = [
        ("judging", "0004_archive_and_revisions"),
    ]

    operations = [
        migrations.AddField(
            model_name="call",
            name="cache_write_tokens",
            field=models.PositiveIntegerField(blank=True, help_text="A part of the input.", null=True),
        ),
        migrations.AddField(
            model_name="criterion",
            name="archived",
            field=models.BooleanField(default=False, help_text="Kept whole, but off the lists of current work."),
        ),
        migrations.AddField(
            model_name="criterion",
            name="asked_as",
            field=models.CharField(
                blank=True, help_text="Its name when it was first answered, if renamed.", max_length=100
            ),
        ),
        migrations.AddField(
            model_name="judge",
            name="archived",
            field=models.BooleanField(default=False, help_text="Off the lists of judges. All versions agree on it."),
        ),
        migrations.AddField(
            model_name="judge",
            name="cache_write_price",
            field=models.FloatField(blank=True, help_text="Per million; empty for the usual markup.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="calls_lost",
            field=models.PositiveIntegerField(default=0, help_text="They count as paid for, but left no reply."),
        ),
        migrations.AddField(
            model_name="run",
            name="calls_reused",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="faults",
            field=models.JSONField(
                default=dict, help_text="By judge's id: its server's last error, until it answers again."
            ),
        ),
        migrations.AlterField(
            model_name="judge",
            name="timeout",
            field=models.FloatField(default=600, verbose_name="timeout in seconds"),
        ),
        migrations.RunPython(count_reused, migrations.RunPython.noop),
    ]
