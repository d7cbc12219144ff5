"""Every column of the catalog is a stored fact, or else `verify_catalog` checks it and `recompute_ranks` repairs it."""

from datetime import UTC, date, datetime
from itertools import zip_longest
from uuid import uuid4

import pytest
from django.apps import apps
from django.db import models

from reruns.models import Rerun
from runs.catalog.derive.rebuild import recompute_ranks
from runs.catalog.lifecycle import append_event, retract
from runs.catalog.verify import find_differences
from runs.models import Confirmation, FastestKnown, Operation, OperationTerm, PublishedCount, Run, Tally, Term
from runs.models.links import unchecked_keys
from runs.models.manifests import OwnedManifest
from runs.publish import publish
from tests.support.entries import manifest, publish_run
from tests.support.primitives import GEMM, make_case_entry
from tests.support.reruns import FakeRunner, publish_measured
from tests.support.shared_catalog import shared_catalog

pytestmark = [pytest.mark.django_db, pytest.mark.xdist_group("derived columns")]

TABLES_OF_FACTS = {
    "Activity",
    "CatalogState",
    "CitedTable",
    "Credit",
    "EnvironmentWords",
    "ExportPart",
    "OperationEvent",
    "PublicExport",
    "RunEvent",
    "Source",
}
FACTS = {
    "Artifact": {"content"},
    "Implementation": {"project"},
    "Run": {"digest", "source", "published_at", "provenance_json", "environment_words"},
    # These two are the row's key.
    "OperationTerm": {"operation", "term"},
}


def derived_fields(model):
    of_voices = {"digest", "owner", "is_borrowed"} if issubclass(model, OwnedManifest) else set()
    facts = {"spec", "metadata", *of_voices, *FACTS.get(model.__name__, ())}
    return [field for field in model._meta.concrete_fields if not field.primary_key and field.name not in facts]


TABLES = [
    model
    for model in (*apps.get_app_config("runs").get_models(), Rerun)
    if model.__name__ not in TABLES_OF_FACTS and derived_fields(model)
]


def fill():
    project = manifest("SoftwareProject", "Invented kernels", {"name": "Invented kernels"})
    publish_run(100_000, "Old", external_id="a", baseline=True, project=project)
    publish_run(90_000, "New", external_id="a", observed="2026-02-01T00:00:00.000Z")
    publish([make_case_entry(GEMM, 50_000, "One"), make_case_entry(GEMM, 60_000, "Other")])
    retracted = publish_run(300_000, operation="Halving", gpu="L4", harness="Another harness", code=b"withheld")
    retract(retracted, "Wrong")
    append_event(Run, [retracted.id], "withheld", "A secret")
    append_event(Operation, [retracted.operation_id], "warned", "Weak")
    assert FakeRunner().rerun(publish_measured()) == "confirmed"
    assert list(find_differences()) == []


@pytest.fixture(scope="module", autouse=True)
def catalog(django_db_setup, django_db_blocker):
    with shared_catalog(django_db_blocker, fill):
        yield


def contents():
    """Without the ids of index rows, which are made anew."""
    return {
        model: sorted(repr(row | {"id": None} if model is OperationTerm else row) for row in model.objects.values())
        for model in TABLES
    }


def wrong_value(row, field):
    value = getattr(row, field.attname)
    if field.is_relation and (field.db_constraint or field in unchecked_keys()):
        return field.related_model.objects.exclude(pk=value).order_by("pk").first().pk
    if isinstance(field, models.BooleanField):
        return not value
    if isinstance(field.target_field if field.is_relation else field, models.IntegerField | models.FloatField):
        return (value or 0) + 7
    if isinstance(field, models.DateTimeField):
        return datetime(2001, 1, 1, tzinfo=UTC)
    if isinstance(field, models.DateField):
        return date(2001, 1, 1)
    return uuid4() if isinstance(field, models.UUIDField) else uuid4().hex


def falsify(model, fields):
    rows = list(model.objects.order_by("pk")[:8])
    assert rows
    for row in rows:
        model.objects.filter(pk=row.pk).update(**{field.attname: wrong_value(row, field) for field in fields})
    return rows


def unnoticed(fields):
    """Falsifies these columns, sees them repaired, and gives those that the check did not find in every row."""
    before = contents()
    wrong = {field: falsify(field.model, [field]) for field in fields}
    found = "\n".join(find_differences())
    assert recompute_ranks() >= sum(map(len, wrong.values()))
    assert contents() == before, fields
    return [
        field
        for field, rows in wrong.items()
        if any(f"{row._meta.verbose_name} {row.pk}: {field.attname} is " not in found for row in rows)
    ]


@pytest.mark.any_database
def test_each_derived_column_is_found_wrong_in_each_row_and_then_repaired():
    one_of_each_table = [[*filter(None, fields)] for fields in zip_longest(*map(derived_fields, TABLES))]
    # A wrong value can agree with the wrong value that it is derived from, so these are tried again alone.
    doubtful = [field for fields in one_of_each_table for field in unnoticed(fields)]
    assert [field for field in doubtful if unnoticed([field])] == []


def test_all_derived_columns_of_a_table_are_repaired_at_once():
    before = contents()
    for model in TABLES:
        rows = falsify(model, derived_fields(model))
        found = "\n".join(find_differences())
        assert [row.pk for row in rows if f" {row.pk}: " not in found] == [], model
        recompute_ranks()
        assert contents() == before, model


@pytest.mark.parametrize("model", [Confirmation, FastestKnown, OperationTerm, PublishedCount, Rerun, Tally, Term])
def test_derived_rows_that_are_missing_are_found_and_made_again(model):
    before = contents()
    model.objects.all().delete()
    assert any(line.endswith("is missing") for line in find_differences())
    recompute_ranks()
    assert contents() == before


def test_derived_rows_that_nothing_gives_are_found_and_deleted():
    before, run = contents(), Run.objects.filter(is_retracted=True).get()
    Term.objects.create(text="word:stray")
    OperationTerm.objects.create(operation=run.operation, term="word:astray", distance=1)
    Confirmation.objects.create(rerun=run, run=run, at=run.observed_at)
    assert sum(line.endswith("nothing gives it") for line in find_differences()) == 3
    recompute_ranks()
    assert contents() == before


def test_a_rerun_that_no_signed_result_gives_is_deleted_and_confirms_nothing():
    before, stray = contents(), Rerun.objects.get()
    stray.run, stray.original = Run.objects.filter(source="invented")[:2]
    stray.signature = "0" * 128
    stray.save()
    assert any(line.endswith("nothing gives it") for line in find_differences())
    recompute_ranks()
    assert contents() == before
