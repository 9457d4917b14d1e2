from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="alert",
            name="kind",
            field=models.CharField(help_text="A findings.AlertKind.", max_length=20),
        ),
        migrations.AddField(
            model_name="snapshot",
            name="alerts_stamp",
            field=models.TextField(blank=True, help_text="The same for the run's stored alerts."),
        ),
    ]
