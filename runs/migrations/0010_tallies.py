import django.db.models.deletion
import django.db.models.expressions
import django.db.models.functions.comparison
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0009_cited_and_flat_tables"),
    ]

    operations = [
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("primitive", models.TextField()),
                ("dtype", models.TextField(blank=True)),
                ("pass_name", models.TextField()),
                ("variant", models.TextField(blank=True)),
                ("maker", models.TextField()),
                ("runner_up_maker", models.TextField(blank=True)),
                ("implementation_key", models.TextField()),
                ("weak_claims", models.TextField(blank=True)),
                ("bound", models.TextField(blank=True)),
                ("fits_cache", models.BooleanField()),
                ("shapes", models.IntegerField()),
                ("contested", models.IntegerField()),
                ("across_groups", models.IntegerField()),
                ("sum_of_log_leads", models.BigIntegerField()),
                ("sum_of_shares", models.BigIntegerField()),
                ("best_share", models.FloatField()),
                ("last_sort_key", models.TextField()),
            ],
            options={
                "verbose_name_plural": "tallies",
            },
        ),
        migrations.RemoveIndex(
            model_name="fastestknown",
            name="fastest_by_selection",
        ),
        migrations.AddField(
            model_name="fastestknown",
            name="selection",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="fastestknown",
            index=models.Index(
                fields=["primitive", "device", "dtype", "pass_name", "variant"], name="fastest_by_primitive"
            ),
        ),
        migrations.AddIndex(
            model_name="fastestknown",
            index=models.Index(fields=["selection", "sort_key"], name="fastest_by_shape"),
        ),
        migrations.AddIndex(
            model_name="fastestknown",
            index=models.Index(fields=["selection", "floor_share"], name="fastest_by_share"),
        ),
        migrations.AddIndex(
            model_name="fastestknown",
            index=models.Index(fields=["selection", "latency_ns"], name="fastest_by_latency"),
        ),
        migrations.AddIndex(
            model_name="fastestknown",
            index=models.Index(
                models.F("selection"),
                django.db.models.expressions.CombinedExpression(
                    django.db.models.functions.comparison.Cast("runner_up_ns", models.FloatField()),
                    "/",
                    models.F("latency_ns"),
                ),
                name="fastest_by_lead",
            ),
        ),
        migrations.AddField(
            model_name="tally",
            name="device",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="runs.device"
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                fields=["device", "primitive", "dtype", "pass_name", "variant"], name="tally_by_selection"
            ),
        ),
    ]
