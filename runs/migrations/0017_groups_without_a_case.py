from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0016_published_counts"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="comparisongroup",
            index=models.Index(
                condition=models.Q(
                    ("fastest_known", None),
                    ("leader_id", None),
                    models.Q(("metric_code", "latency:ns"), _negated=True),
                    _connector="OR",
                ),
                fields=["operation"],
                name="group_without_a_case",
            ),
        ),
    ]
