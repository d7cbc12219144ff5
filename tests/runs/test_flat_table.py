"""runs.parquet over invented runs. test_real_catalog.py asks the guide's questions of real ones."""

import hashlib
import io
import os
import re
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from unittest.mock import patch

import pyarrow.parquet as pq
import pytest
from django.core.management import CommandError
from django.utils import timezone

from background.queueing import tick
from runs.catalog import public_export
from runs.catalog.credit import remove_credit
from runs.catalog.flat_table import export_flat_table, write_flat_table
from runs.catalog.lifecycle import append_event, retract
from runs.catalog.public_export import is_due
from runs.models import ExportKind, PublicExport, Run
from runs.publish import publish
from tests.support.commands import run_command
from tests.support.commits import commit_hash, publish_commit
from tests.support.entries import SOURCE, make_entry, manifest, publish_run
from tests.support.flat_table import (
    COMPILING,
    GUIDE,
    LIMIT,
    MEMORY,
    answer,
    differences_from_the_api,
    rows_in,
    written_rows,
)
from tests.support.floors import SQUARE, norm, publish_floors, run_named, with_peak_memory
from tests.support.needs import PROJECT
from tests.support.primitives import H100, H100_SLUG, gemm, make_case_entry
from tests.support.web import words
from tests.support.work import work

pytestmark = pytest.mark.django_db

LATEST = "/api/v1/exports/runs.parquet"
AWKWARD = "=cmd|\"<b>x</b>\" 'ü' 我"


def by_implementation():
    return {row["implementation"]: row for row in written_rows()}


def part_of(row, *names):
    return tuple(row[name] for name in names)


def test_it_has_the_listed_runs_and_no_others():
    publish_run(500, "Measured twice", external_id="same")
    newer = publish_run(400, "Measured twice", external_id="same", observed="2026-02-01T00:00:00.000Z")
    failed = publish_run(None, "Failed", status="compile_error")
    retract(publish_run(300, "Retracted"), "A wrong clock")
    publish_commit(1, [1000])
    [latest] = publish_commit(2, [900])
    publish_commit(3, [800], branch="trial")
    assert [row["run_id"] for row in written_rows()] == sorted(str(run.id) for run in (newer, failed, latest))


def test_each_row_agrees_with_the_api(client):
    publish_floors()
    publish(
        [
            make_entry(None, "Failed", status="compile_error"),
            make_entry(None, "Rate", measured=("throughput", "tflops", 812.5)),
            make_entry(name=AWKWARD, std=500_000, version="1.2", timing={"confidence95": [900_000, 1_100_000]}),
        ]
    )
    append_event(Run, [run_named("Tiled").id], "disputed", "A wrong clock")
    publish_commit(1, [1000])
    rows = written_rows()
    assert [differences_from_the_api(client, row) for row in rows] == [{}] * 14


def test_a_row_agrees_with_the_page_at_its_permalink(client):
    publish_floors()
    row = by_implementation()["Chunked"]
    assert part_of(row, "figure", "unit", "peak_memory_bytes", "rank", "ranked_runs") == (3e6, "ns", 2**30, 2, 2)
    assert part_of(row, "gpu", "gpu_slug", "gpu_count", "source") == (H100, H100_SLUG, 1, "invented")
    assert row["speed_up"] == pytest.approx(2 / 3)
    shown = words(client.get(row["permalink"]))
    for text in ("3.00 ms", "1.00 GiB", "Rank 2 in", f"{row['floor_share']:.0%}", row["gpu"], row["licence"]):
        assert text in shown


def test_the_same_catalog_gives_the_same_bytes():
    """A snapshot's address is made from them."""
    publish_floors()
    first, second = io.BytesIO(), io.BytesIO()
    assert write_flat_table(first) == write_flat_table(second) == 10
    assert first.getvalue() == second.getvalue()


def test_what_is_unknown_is_null():
    publish_run(None, status="compile_error")
    [row] = written_rows()
    unknown = ("figure", "unit", "rank", "primitive", "axis_m", "pass", "case_key", "floor_share", "authors", "machine")
    assert set(part_of(row, *unknown)) == {None}
    assert part_of(row, "may_lead", "dtype", "tensor_dtypes", "notices") == (False, "fp32", ["fp32"], ["failed"])


def test_a_language_that_the_source_does_not_name_is_null():
    entry = make_entry(name="Unnamed")
    spec = entry.implementation.spec.to_json() | {"callable": {"language": "unknown"}}
    implementation = manifest("ImplementationRevision", "Unnamed", spec)
    run = entry.run.spec.model_copy(update={"implementation_digest": implementation.digest})
    publish([replace(entry, implementation=implementation, run=entry.run.model_copy(update={"spec": run}))])
    named = publish_run(name="Named").implementation.manifest.spec.callable.language
    assert {name: row["language"] for name, row in by_implementation().items()} == {"Unnamed": None, "Named": named}


def test_it_names_the_authors():
    entry = make_entry()
    authors = [{"name": "An invented author"}, {"github": "invented"}]
    named = manifest("ImplementationRevision", "Kernel", entry.implementation.spec.to_json(), authors=authors)
    publish([replace(entry, implementation=named)])
    assert written_rows()[0]["authors"] == ["An invented author", "invented"]


def test_one_run_of_a_case_is_the_fastest_known_and_the_hosts_clock_does_not_compete():
    publish(
        [
            make_case_entry(SQUARE, 300_000, "Slow"),
            make_case_entry(SQUARE, 200_000, "Quick", harness="Another"),
            make_case_entry(SQUARE, 190_000, "Launched", timer="host_clock"),
        ]
    )
    standing = ("rank", "case_key", "is_fastest_known")
    assert {name: part_of(row, *standing) for name, row in by_implementation().items()} == {
        "Slow": (1, SQUARE.key, False),
        "Quick": (1, SQUARE.key, True),
        "Launched": (1, None, False),
    }


def test_a_table_that_is_kept_for_good_has_a_submitters_id_and_no_name():
    publish_commit(1, [1000])
    names = ("commit", "submitter_id", "submitted_by", "licence")
    assert part_of(written_rows()[0], *names) == (commit_hash(1), "maintainer", "maintainer", "MIT")
    assert part_of(written_rows(names_submitters=False)[0], *names) == (commit_hash(1), "maintainer", None, "MIT")


@pytest.mark.any_database
def test_the_guide_lists_each_column_with_the_type_that_even_an_empty_table_has(tmp_path):
    duckdb_types = {
        "text": "VARCHAR",
        "integer": "BIGINT",
        "float": "DOUBLE",
        "boolean": "BOOLEAN",
        "timestamp": "TIMESTAMP WITH TIME ZONE",
        "list": "VARCHAR[]",
        "map": "MAP(VARCHAR, BIGINT)",
    }
    lines = re.findall(r"^\| (`.+?`) \| (\w+) \|", GUIDE.partition("## Columns")[2], re.MULTILINE)
    documented = [(name.strip("`"), duckdb_types[kind]) for names, kind in lines for name in names.split(", ")]
    assert export_flat_table(tmp_path / "runs.parquet") == 0
    assert [column[:2] for column in answer("DESCRIBE FROM 'runs.parquet'", tmp_path)] == documented


def test_rows_are_written_a_group_at_a_time_and_cost_no_query_of_their_own(django_assert_num_queries):
    publish_floors()
    publish_commit(1, [1000, 2000])
    with django_assert_num_queries(11):
        whole = written_rows()
    file = io.BytesIO()
    with (
        patch("kernelindex.lib.batches.BATCH_SIZE", 2),
        patch.multiple("runs.catalog.flat_table.parquet", BATCH_SIZE=2, ROWS_IN_A_GROUP=8),
    ):
        assert write_flat_table(file) == 12
    metadata = pq.read_metadata(file)
    assert [metadata.row_group(number).num_rows for number in range(metadata.num_row_groups)] == [8, 4]
    assert rows_in(file.getvalue()) == whole


@pytest.mark.any_database
def test_the_guides_questions_keep_groups_gpus_and_failed_runs_apart(tmp_path):
    def problem(latency, name, size, **others):
        return make_entry(latency, name, size=size, source=SOURCE.model_copy(update={"slug": "kernelbench"}), **others)

    def training(latency, name, memory, tokens, gpu="NVIDIA A100-SXM4-80GB", **others):
        case = replace(norm(tokens), pass_name="full")
        return with_peak_memory(make_case_entry(case, latency, name, gpu=gpu, **others), memory)

    shapes = [gemm(m=4096 + number) for number in range(5)]
    publish(
        [
            *(problem(800_000, "Eager", size, baseline=True) for size in (1, 2, 3)),
            problem(100_000, "Compiled", 1),
            problem(1_600_000, "Compiled", 2),
            problem(100_000, "Compiled", 3, status="incorrect_numerical"),
            problem(900_000, "Eager", 1, gpu=H100, baseline=True),
            problem(890_000, "Compiled", 1, gpu=H100),
            training(800_000, "Plain", 4000, 1024, baseline=True),
            training(400_000, "Liger-Kernel", 1000, 1024),
            training(100_000, "Liger-Kernel", 10, 1024, harness="Without a baseline"),
            training(800_000, "Plain", 4000, 1024, gpu=H100, baseline=True),
            training(100_000, "Liger-Kernel", 10, 1024, gpu=H100),
            training(800_000, "Plain", 4000, 2048, baseline=True),
            training(100_000, "Liger-Kernel", 10, 2048, status="incorrect_numerical"),
            # An H100 needs 139 µs for each.
            *(make_case_entry(shape, 278_000, "Half") for shape in shapes[1:]),
            make_case_entry(shapes[0], 139_000, "Whole"),
            make_case_entry(shapes[0], 900_000, "Beaten", harness="Another"),
            make_case_entry(shapes[0], 900_000, "Elsewhere", gpu="NVIDIA H100 PCIe"),
            make_case_entry(gemm(m=4096, dtype="fp8"), 900_000, "Narrower"),
        ]
    )
    export_flat_table(tmp_path / "runs.parquet")
    assert answer(COMPILING, tmp_path) == [
        (H100, None, "Compiled", 1, 0, 1.01),
        ("NVIDIA H100 PCIe", None, "Compiled", 2, 1, 2.0),
    ]
    assert [row[1:] for row in answer(MEMORY, tmp_path)] == [("Liger-Kernel", "Plain", 1, 0.25, 2.0)]
    assert answer(LIMIT, tmp_path) == [("gemm", "bf16", "forward", None, 5, 0.6, 1.0)]


def latest_address(client):
    PublicExport.objects.update(next_at=timezone.now())
    tick()
    work()
    return client.get(LATEST).url


def test_the_site_makes_it_in_the_background_and_keeps_the_one_before(client):
    publish_run(100_000)
    assert "ask again in a minute" in client.get(LATEST).json()["detail"]
    first = latest_address(client)
    reply = client.get(first, headers={"Accept-Encoding": "gzip"})
    content = reply.getvalue()
    assert first == f"/exports/runs-{hashlib.sha256(content).hexdigest()}.parquet"
    assert (reply["Content-Type"], rows_in(content)) == ("application/vnd.apache.parquet", written_rows())
    assert client.get(first, headers={"Range": "bytes=-4"}).getvalue() == b"PAR1"

    publish_run(200_000)
    assert not is_due(ExportKind.FLAT_TABLE)
    assert len(rows_in(client.get(latest_address(client)).getvalue())) == 2
    assert client.get(first).getvalue() == content
    publish_run(300_000)
    latest_address(client)
    assert f"{LATEST} leads to the latest" in words(client.get(first), 404)
    export = client.get("/api/v1/exports/catalog.jsonl.zst", follow=True)
    assert export.getvalue().startswith(b"\x28\xb5\x2f\xfd")


@pytest.mark.parametrize(("slow_step", "minutes"), [("write_flat_table", 10), ("parts_of", 1)])
def test_slow_writing_puts_off_the_next_one_and_waiting_to_store_it_does_not(monkeypatch, slow_step, minutes):
    publish_run()
    now, step = timezone.now(), getattr(public_export, slow_step)
    later = now + timedelta(seconds=12)

    def slowly(file):
        monkeypatch.setattr(timezone, "now", lambda: later)
        return step(file)

    monkeypatch.setattr(timezone, "now", lambda: now)
    monkeypatch.setattr(public_export, slow_step, slowly)
    public_export.make_public_export(ExportKind.FLAT_TABLE)
    assert PublicExport.objects.get().next_at == later + timedelta(minutes=minutes)


def test_it_is_made_again_when_the_site_moves(client, settings):
    run = publish_run()
    latest_address(client)
    settings.SITE_URL = "https://kernels.example"
    assert (is_due(ExportKind.FLAT_TABLE), is_due(ExportKind.MANIFESTS)) == (True, False)
    [row] = rows_in(client.get(latest_address(client)).getvalue())
    assert row["permalink"] == f"https://kernels.example{run.get_absolute_url()}"


def test_a_deleted_accounts_name_leaves_it_at_once(client):
    publish_commit(1, [1000])
    address = latest_address(client)
    remove_credit("maintainer")
    assert client.get(address).status_code == 404
    [row] = rows_in(client.get(latest_address(client)).getvalue())
    assert row["submitted_by"] == client.get(f"/api/v1/runs/{row['run_id']}").json()["submittedBy"] != "maintainer"


@pytest.mark.any_database
def test_the_command_writes_the_whole_table_or_leaves_the_old_one(tmp_path):
    run, file = publish_run(), tmp_path / "runs.parquet"
    assert run_command("export_catalog", file) == f"Wrote 1 runs to {file}.\n"
    assert rows_in(file.read_bytes()) == written_rows()
    content = file.read_bytes()
    with pytest.raises(CommandError, match="Filter it by operation_slug"):
        run_command("export_catalog", file, "--operation", run.operation_id)
    with pytest.raises(CommandError, match=r"cannot write .*: No such file or directory"):
        run_command("export_catalog", tmp_path / "missing" / "runs.parquet")
    with (
        patch.object(pq.ParquetWriter, "write_table", side_effect=OSError(28, "No space left on device")),
        pytest.raises(CommandError, match="No space left on device"),
    ):
        run_command("export_catalog", file)
    assert [(each, each.read_bytes()) for each in tmp_path.glob("*parquet*")] == [(file, content)]


@pytest.mark.any_database
def test_a_web_process_has_no_pyarrow():
    code = "import sys, kernelindex.wsgi, kernelindex.urls, runs.tasks; print('pyarrow' in sys.modules)"
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    done = subprocess.run([sys.executable, "-c", code], cwd=PROJECT, env=environment, capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr
