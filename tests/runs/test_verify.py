import pytest
from django.core.management import CommandError
from django.db import connection

from runs.catalog.verify import find_differences
from runs.models import Artifact, ComparisonGroup, Run
from tests.support.commands import run_command
from tests.support.entries import publish_run

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("model", "column", "value"),
    [
        (Run, "rank", 7),
        (Run, "evidence", "verified"),
        (Run, "latency_ns", 1),
        (Run, "noisy", True),
        (Run, "is_retracted", True),
        (Run, "record_at", None),
        (ComparisonGroup, "leader_id", None),
    ],
)
@pytest.mark.any_database
def test_a_wrong_derived_value_is_listed_and_then_repaired(model, column, value):
    publish_run(100_000, "A")
    publish_run(200_000, "B")
    before = list(model.objects.order_by("pk").values())
    model.objects.update(**{column: value})
    assert any(f"{column} is {value}" in line for line in find_differences())
    with pytest.raises(CommandError, match="differ"):
        run_command("verify_catalog")
    run_command("recompute_ranks")
    assert list(model.objects.order_by("pk").values()) == before
    assert "Checked 2 runs" in run_command("verify_catalog")


@pytest.mark.parametrize(("text", "finding"), [("12346", "its spec has the digest"), ("}", "no valid manifest")])
def test_a_spec_that_was_altered_behind_the_guard_is_found(text, finding):
    run = publish_run(12345)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        cursor.execute("DROP TRIGGER runs_run_no_update" + " ON runs_run" * (connection.vendor == "postgresql"))
    Run.objects.update(spec=run.spec.replace('"mean":12345', f'"mean":{text}'))
    [difference] = find_differences()
    assert run.digest in difference
    assert finding in difference


@pytest.mark.parametrize("column", ["metadata", "provenance_json"])
def test_a_packed_value_that_is_cut_short_is_found(column):
    run = publish_run()
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE runs_run SET {column} = substr({column}, 1, length({column}) - 1)")
    [difference] = find_differences()
    assert run.digest in difference or str(run.id) in difference


def test_a_row_that_names_a_missing_one_is_found():
    run, missing = publish_run(), "sha256:" + "0" * 64
    Run.objects.update(implementation=missing)
    assert list(find_differences()) == [f"run {run.id}: its implementation {missing} is not stored"]


def test_an_altered_artifact_is_found():
    publish_run()
    Artifact.objects.update(content=b"other")
    [difference] = find_differences()
    assert difference.startswith("artifact")
