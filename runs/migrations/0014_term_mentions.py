from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0013_compact_storage")]

    # The rebuild that follows an upgrade fills it.
    operations = [migrations.AddField("operationterm", "mentions", models.PositiveIntegerField(default=0))]
