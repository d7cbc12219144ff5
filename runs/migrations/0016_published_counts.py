from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0015_smaller_indexes"),
    ]

    # The rebuild that follows an upgrade fills the new table.
    operations = [
        migrations.CreateModel(
            name="PublishedCount",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("source", models.TextField()),
                ("day", models.DateField()),
                ("operation", models.TextField()),
                ("device", models.TextField()),
                ("last_published_at", models.DateTimeField()),
                ("runs", models.IntegerField()),
                ("first_records", models.IntegerField()),
            ],
        ),
        migrations.RemoveIndex(
            model_name="run",
            name="run_current",
        ),
        migrations.AddIndex(
            model_name="fastestknown",
            index=models.Index(
                condition=models.Q(("fits_cache", False), ("floor_ns__gte", 20000), ("floor_share__lt", 0.5)),
                fields=["selection", "floor_share"],
                name="fastest_left_to_gain",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("is_off_main", False), ("is_retracted", False), ("superseded_by", None)),
                fields=["implementation", "id", "owner", "rank", "holder_since"],
                name="run_listed",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("beaten_figure__isnull", False)),
                fields=["published_at", "record_at"],
                name="run_breakers",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("supersedes__isnull", False)), fields=["published_at"], name="run_successors"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("record_at__isnull", False), models.Q(("owner", ""), _negated=True)),
                fields=["operation", "record_at"],
                name="run_submitted_records",
            ),
        ),
        migrations.AddIndex(
            model_name="publishedcount",
            index=models.Index(fields=["day"], name="published_count_by_day"),
        ),
    ]
