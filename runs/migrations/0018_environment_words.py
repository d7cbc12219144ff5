from typing import Any

from django.db import migrations, models

from kernelindex.lib.db.hashed_keys import hashed_key


def share_the_words(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    runs = apps.get_model("runs", "Run").objects.using(alias).exclude(environment_metadata="")
    words = apps.get_model("runs", "EnvironmentWords")
    texts = runs.values_list("environment_metadata", flat=True).distinct()
    rows = [words(id=hashed_key(text), metadata=text) for text in texts]
    words.objects.using(alias).bulk_create(rows, batch_size=500)
    same_text = words.objects.filter(metadata=models.OuterRef("environment_metadata")).values("id")
    runs.update(environment_words=models.Subquery(same_text))


class Migration(migrations.Migration):
    dependencies = [("runs", "0017_groups_without_a_case")]

    operations = [
        migrations.CreateModel(
            "EnvironmentWords",
            [("id", models.BigIntegerField(primary_key=True, serialize=False)), ("metadata", models.TextField())],
            options={"verbose_name_plural": "environment words"},
        ),
        migrations.AddField(
            "run",
            "environment_words",
            models.ForeignKey(
                "runs.environmentwords",
                models.PROTECT,
                null=True,
                related_name="+",
                db_constraint=False,
                db_index=False,
            ),
        ),
        migrations.RunPython(share_the_words),
        migrations.RemoveField("run", "environment_metadata"),
    ]
