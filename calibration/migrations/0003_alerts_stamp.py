from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0002_names_without_choices"),
    ]

    operations = [
        migrations.AddField(
            model_name="snapshot",
            name="alerts_stamp",
            field=models.TextField(blank=True, help_text="The same for the run's stored alerts."),
        ),
    ]
