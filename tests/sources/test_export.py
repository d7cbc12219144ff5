import json
from dataclasses import replace

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.catalog.lifecycle import retract
from runs.catalog.verify import find_differences
from runs.manifests.base import Metadata
from runs.manifests.provenance import Provenance
from runs.models import Run
from runs.publish import publish
from tests.support.commands import counts, imported, run_command
from tests.support.entries import FULL_SOFTWARE, SAMPLES, make_entry, publish_run, stored, then_an_empty_database
from tests.support.kernelbench import published_entries
from tests.support.web import words

pytestmark = pytest.mark.django_db


def on_a_host_named(name, entry):
    return replace(entry, environment=entry.environment.model_copy(update={"metadata": Metadata(name=name)}))


def everything(client):
    runs = list(Run.objects.order_by("id"))
    addresses = {run.get_absolute_url() for run in runs} | {run.operation.get_absolute_url() for run in runs}
    pages = {address: words(client.get(address)) for address in ["/", "/operations", *addresses]}
    return list(Run.objects.order_by("id").values()), pages


@pytest.mark.parametrize("name", [pytest.param("catalog.jsonl", marks=pytest.mark.any_database), "catalog.jsonl.zst"])
def test_an_export_restores_the_same_ids_digests_ranks_and_pages(client, tmp_path, name):
    with then_an_empty_database():
        publish(published_entries()[::100])
        publish_run(100_000, external_id="k", std=1e17)
        publish_run(200_000, external_id="k", observed="2026-02-01T00:00:00Z")
        retract(publish_run(50_000, "Wrong"), "It skipped the work")
        publish_run(300_000, "Full", samples=SAMPLES, software=FULL_SOFTWARE)
        twin = make_entry(400_000, "On a twin host")
        publish([on_a_host_named("twin", twin)])
        assert stored(twin).environment.metadata.name == "twin"
        before = everything(client)
        run_command("export_catalog", tmp_path / name)
    assert counts(imported("manifests", tmp_path / name)) == (15, 0, 1, 0)
    assert everything(client) == before
    assert list(find_differences()) == []
    assert counts(imported("manifests", tmp_path / name)) == (0, 15, 0, 0)
    run_command("export_catalog", tmp_path / f"again-{name}")
    assert (tmp_path / f"again-{name}").read_bytes() == (tmp_path / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("c.jsonl", lambda data: data[: data.rindex(b"\n", 0, -1) + 1], "truncated"),
        ("c.jsonl", lambda data: data.replace(b'"mean":12345', b'"mean":1'), "edited"),
        ("c.jsonl", lambda data: data.replace(b'"base64":"', b'"base64":"AAAA'), "does not have the digest"),
        ("c.jsonl", lambda data: data.replace(b"export/v1", b"export/v9"), "upgrade"),
        ("c.zst", lambda data: data[:-40], "truncated"),
    ],
)
def test_a_damaged_export_restores_nothing(tmp_path, name, damage, message):
    file = tmp_path / name
    with then_an_empty_database():
        publish_run(12345)
        run_command("export_catalog", file)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(CommandError, match=message):
        imported("manifests", file)
    assert not Run.objects.exists()


def test_runs_that_name_their_machine_differently_cost_no_more_queries(tmp_path, django_assert_num_queries):
    publish_run()
    with CaptureQueriesContext(connection) as for_one_run:
        run_command("export_catalog", tmp_path / "c")
    twin = make_entry(400_000, "On a twin host")
    publish([on_a_host_named("twin", twin)])
    with django_assert_num_queries(len(for_one_run)):
        run_command("export_catalog", tmp_path / "c")


def test_an_export_can_leave_out_operations_and_artifacts(tmp_path):
    run = publish_run()
    publish_run(operation="Other")
    run_command("export_catalog", tmp_path / "c", "--operation", run.operation_id, "--without-artifacts")
    kinds = [json.loads(line)["kind"] for line in (tmp_path / "c").read_text().splitlines()]
    assert (kinds.count("BenchmarkRun"), kinds.count("OperationSpec"), kinds.count("Artifact")) == (1, 1, 0)


def test_an_unwritable_export_is_a_clear_error(tmp_path):
    with pytest.raises(CommandError, match=r"cannot write .*No such file"):
        run_command("export_catalog", tmp_path / "missing" / "c.jsonl")


@pytest.mark.any_database
@pytest.mark.parametrize("first", [0, 1])
def test_a_restored_environment_keeps_its_words_whichever_run_came_first(tmp_path, first):
    entries = [on_a_host_named("one", make_entry(100_000, "One")), on_a_host_named("two", make_entry(200_000, "Two"))]
    with then_an_empty_database():
        publish([entries[first]])
        publish([entries[1 - first]])
        run_command("export_catalog", tmp_path / "before")
    imported("manifests", tmp_path / "before")
    run_command("export_catalog", tmp_path / "after")
    assert (tmp_path / "after").read_text() == (tmp_path / "before").read_text()
    assert [stored(entry).environment.metadata.name for entry in entries] == ["one", "two"]


@pytest.mark.any_database
def test_an_environment_that_the_site_took_over_from_a_submitter_is_restored_alike(tmp_path):
    submitted = replace(make_entry(100_000, "Submitted"), provenance=Provenance(owner="a" * 32))
    entries = [on_a_host_named("desk", submitted), on_a_host_named("lab", make_entry(200_000, "Imported"))]
    with then_an_empty_database():
        for entry in entries:
            publish([entry])
        run_command("export_catalog", tmp_path / "before")
    imported("manifests", tmp_path / "before")
    run_command("export_catalog", tmp_path / "after")
    assert (tmp_path / "after").read_text() == (tmp_path / "before").read_text()
    assert [stored(entry).environment.metadata.name for entry in entries] == ["desk", "lab"]
