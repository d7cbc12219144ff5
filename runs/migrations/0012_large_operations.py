import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0011_measured_shapes"),
    ]

    operations = [
        migrations.AlterField(
            model_name="comparisongroup",
            name="operation",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="groups", to="runs.operation"
            ),
        ),
        migrations.AddIndex(
            model_name="comparisongroup",
            index=models.Index(fields=["operation", "workload"], name="group_by_workload"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("superseded_by", None)), fields=["implementation", "id"], name="run_current"
            ),
        ),
        migrations.AddIndex(
            model_name="workload",
            index=models.Index(fields=["axes_json"], name="workload_by_axes"),
        ),
    ]
