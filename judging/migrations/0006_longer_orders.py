from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judging", "0004_archive_and_revisions"),
    ]

    operations = [
        migrations.AlterField(
            model_name="call",
            name="order",
            field=models.CharField(max_length=26),
        ),
    ]
