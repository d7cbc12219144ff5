from typing import Any

from django.db import migrations, models

from kernelindex.lib.db.digests import DigestField
from runs.migrations._encoding import EncodeColumns
from runs.models.packed_text import PackedTextField

KEY = DigestField(primary_key=True, serialize=False)
WORDED = {"key": KEY, "digest": DigestField()}
PACKED = {"spec": PackedTextField(), "metadata": PackedTextField()}


def unchecked(to: str, related_name: str = "+", on_delete: Any = models.PROTECT, null: bool = False) -> Any:
    return models.ForeignKey(
        f"runs.{to}", on_delete, related_name=related_name, null=null, db_constraint=False, db_index=False
    )


NEW_FIELDS: dict[str, dict[str, Any]] = {
    "artifact": {"digest": KEY},
    "protocol": {"digest": KEY},
    "environment": {"digest": KEY},
    "project": WORDED,
    "operationrevision": WORDED,
    "implementation": WORDED | PACKED,
    "workload": {**WORDED, **PACKED, "revision": unchecked("operationrevision")},
    "comparisongroup": {
        "key": KEY,
        "operation": unchecked("operation", "groups"),
        "workload": unchecked("workload"),
        "protocol": unchecked("protocol"),
        "environment": unchecked("environment", "groups"),
    },
    "run": {
        **PACKED,
        "digest": DigestField(),
        "undated_key": DigestField(blank=True),
        "provenance_json": PackedTextField(),
        "group": unchecked("comparisongroup", "runs"),
        "operation": unchecked("operation", "runs"),
        "implementation": unchecked("implementation", "runs"),
        "source": unchecked("source", "runs"),
        "device": unchecked("device"),
    },
    "fastestknown": {
        "implementation_key": DigestField(default=""),
        "device": unchecked("device"),
        "best": unchecked("run", on_delete=models.DO_NOTHING),
        "runner_up": unchecked("run", on_delete=models.DO_NOTHING, null=True),
    },
}


class Migration(migrations.Migration):
    dependencies = [("runs", "0012_large_operations")]

    operations = [
        migrations.RemoveIndex("run", "run_spread_unknown"),
        migrations.RemoveIndex("run", "run_undated"),
        # Django made it on PostgreSQL, for a LIKE that no query has.
        migrations.RunSQL("DROP INDEX IF EXISTS runs_term_text_9e7e1824_like"),
        EncodeColumns(NEW_FIELDS),
        migrations.AddIndex("comparisongroup", models.Index(fields=["environment"], name="group_by_environment")),
        migrations.AddIndex(
            "run", models.Index(fields=["logs_file"], name="run_by_logs", condition=models.Q(logs_file__isnull=False))
        ),
    ]
