from django.db import migrations, models

from kernelindex.lib.db.indexes import EqualityIndex

HAS_SHARE = models.Q(floor_share__isnull=False)
SMALLER = [
    ("run", models.Index(fields=["floor_share"], name="run_by_floor_share", condition=HAS_SHARE)),
    ("run", models.Index(fields=["source", "floor_share"], name="run_by_source_and_share", condition=HAS_SHARE)),
    ("run", models.Index(fields=["device", "floor_share"], name="run_by_device_and_share", condition=HAS_SHARE)),
    ("run", EqualityIndex(fields=["external_id"], name="run_by_external_id")),
    ("workload", EqualityIndex(fields=["digest"], name="workload_by_digest")),
]


class Migration(migrations.Migration):
    dependencies = [("runs", "0014_term_mentions")]

    operations = [
        migrations.RemoveIndex("fastestknown", "fastest_by_primitive"),
        *(migrations.RemoveIndex(model, index.name) for model, index in SMALLER),
        *(migrations.AddIndex(model, index) for model, index in SMALLER),
    ]
