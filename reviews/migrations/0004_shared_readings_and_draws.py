from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0003_goals_and_draw_order"),
    ]

    operations = [
        migrations.AddField(
            model_name="draw",
            name="shared",
            field=models.UUIDField(
                blank=True, help_text="Equal for several criteria's draws of the same items.", null=True
            ),
        ),
        migrations.AddField(
            model_name="draw",
            name="spared_ids",
            field=models.JSONField(
                default=list, help_text="Entries of a shared draw that were labelled or out already."
            ),
        ),
        migrations.AddField(
            model_name="lease",
            name="reading",
            field=models.UUIDField(blank=True, help_text="Equal for the leases that share one screen.", null=True),
        ),
    ]
