from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judging", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="judge",
            name="provider",
            field=models.CharField(default="openai", max_length=10, verbose_name="provider"),
        ),
        migrations.AlterField(
            model_name="outcome",
            name="score",
            field=models.FloatField(
                help_text="The value's score, or a multiple-choice question's share of right calls."
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="strategy",
            field=models.CharField(help_text="A key of STRATEGIES.", max_length=10),
        ),
    ]
