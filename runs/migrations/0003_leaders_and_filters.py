import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0002_derived_by"),
    ]

    operations = [
        migrations.AddField(
            model_name="implementation",
            name="version",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="comparisongroup",
            name="leading_ns",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="doubt_codes",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="run",
            name="doubt_reasons_json",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="run",
            name="holder_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("holder_since__isnull", False)), fields=["holder_since", "id"], name="run_holders"
            ),
        ),
        migrations.CreateModel(
            name="OperationWords",
            fields=[
                (
                    "operation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="words",
                        serialize=False,
                        to="runs.operation",
                    ),
                ),
                ("names", models.TextField()),
                ("shown", models.TextField()),
            ],
            options={
                "verbose_name": "word list",
            },
        ),
        migrations.AddField(
            model_name="run",
            name="original_superseded_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.RemoveIndex(
            model_name="implementation",
            name="implementation_by_project",
        ),
        migrations.AddField(
            model_name="implementation",
            name="sort_key",
            field=models.TextField(default=""),
        ),
        migrations.AddIndex(
            model_name="implementation",
            index=models.Index(fields=["sort_key", "slug"], name="implementation_order"),
        ),
        migrations.AddIndex(
            model_name="implementation",
            index=models.Index(fields=["project", "sort_key", "slug"], name="implementation_by_project"),
        ),
    ]
