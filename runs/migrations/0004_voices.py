from typing import Any

from django.db import migrations, models
from django.db.migrations.operations.base import Operation
from django.db.models import F

WORDED = ("project", "operationrevision", "workload", "implementation")
# From a run to each kind of row. Implementations come before projects, which are reached through them.
PATHS = {
    "operationrevision": "group__workload__revision",
    "workload": "group__workload",
    "environment": "group__environment",
    "implementation": "implementation",
    "project": "implementation__project",
}


def copy_digests(apps: Any, schema_editor: Any) -> None:
    for name in WORDED:
        apps.get_model("runs", name).objects.using(schema_editor.connection.alias).update(digest=F("key"))


def say_whose_words(apps: Any, schema_editor: Any) -> None:
    """Each row has the words of whoever published a run with it first."""
    database = schema_editor.connection.alias
    runs = apps.get_model("runs", "Run").objects.using(database).exclude(source="reruns")
    for name, path in PATHS.items():
        rows = apps.get_model("runs", name).objects.using(database)
        submitted = runs.exclude(owner="").order_by("-published_at").values_list(path, "owner", "published_at")
        firsts = {key: (owner, published_at) for key, owner, published_at in submitted.iterator() if key}
        sites = runs.filter(owner="")
        if name == "project":
            sites = sites.filter(implementation__is_borrowed=False)
        shared = sites.filter(**{f"{path}__in": runs.exclude(owner="").values(path)})
        sites_firsts = dict(shared.values_list(path).annotate(models.Min("published_at")))
        for key, (owner, published_at) in firsts.items():
            if key not in sites_firsts:
                rows.filter(pk=key).update(owner=owner)
            elif published_at < sites_firsts[key]:
                rows.filter(pk=key).update(is_borrowed=True)


def one_row_for_each_voice(name: str) -> list[Operation]:
    return [
        migrations.RenameField(name, "digest", "key"),
        migrations.AddField(name, "digest", models.CharField(default="", max_length=71), preserve_default=False),
        migrations.AddIndex(name, models.Index(fields=["digest"], name=f"{name}_by_digest")),
    ]


def owned(name: str) -> list[Operation]:
    return [
        migrations.AddField(name, "owner", models.TextField(blank=True)),
        migrations.AddField(name, "is_borrowed", models.BooleanField(default=False)),
    ]


class Migration(migrations.Migration):
    dependencies = [("runs", "0003_leaders_and_filters")]

    operations = [
        *(operation for name in WORDED for operation in one_row_for_each_voice(name)),
        *(operation for name in PATHS for operation in owned(name)),
        migrations.AddField("implementation", "granted_licence", models.TextField(blank=True)),
        migrations.RunPython(copy_digests),
        migrations.RunPython(say_whose_words),
    ]
