from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("judging", "0003_heartbeat_lane_call_digest_run_awaited_at_and_more")]

    operations = [
        migrations.AddField(
            model_name="run",
            name="live",
            field=models.BooleanField(
                default=False, help_text="Takes items as they are submitted, so it never finishes."
            ),
        ),
    ]
