from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judging", "0005_faults_prices_and_names"),
    ]

    operations = [
        migrations.AlterField(
            model_name="call",
            name="order",
            field=models.CharField(max_length=26),
        ),
    ]
