import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("attestations", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="note",
            name="restored_name",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AlterField(
            model_name="note",
            name="created_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
    ]
