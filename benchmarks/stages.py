"""Grows one catalog from size to size, and measures it at each."""

import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from django.db import connection

from benchmarks import synthetic
from benchmarks.loads import Load, measure_loads
from benchmarks.routes import measure_routes
from benchmarks.site import Cost, run_command, scratch_database, serving
from kernelindex.lib.batches import batched
from runs.models import Run
from runs.publish import publish

LARGE_GROUP = 10_000
_OPERATIONS_AT_ONCE = 100


@dataclass
class Stage:
    size: int
    runs_a_second: float = 0
    loads: dict[str, Load] = field(default_factory=dict)
    routes: dict[str, float] = field(default_factory=dict)
    web_megabytes: float = 0
    export: Cost | None = None
    restore: Cost | None = None


def measure_stage(size: int, previous: int, folder: Path, server_url: str, *, with_import: bool) -> Stage:
    stage = Stage(size, runs_a_second=_grow(previous, size))
    with connection.cursor() as cursor:
        # As autovacuum would within minutes.
        cursor.execute("VACUUM ANALYZE")
    _say(f"Loading the site with {size:,} runs")
    with serving() as server:
        stage.loads = measure_loads(server)
        stage.web_megabytes = server.peak_megabytes()
        stage.routes = measure_routes(server)
    _say("Exporting")
    export = folder / "catalog.jsonl.zst"
    stage.export = run_command("export_catalog", export)
    if with_import:
        _say("Importing the export into an empty database")
        with scratch_database(server_url) as empty:
            run_command("migrate", DATABASE_URL=empty)
            stage.restore = run_command("import_source", "manifests", "--from", export, DATABASE_URL=empty)
    return stage


def _grow(start: int, end: int) -> float:
    """Returns runs a second, for `publish` alone: inventing them is not timed."""
    if not Run.objects.exists():
        publish(synthetic.large_group_entries(LARGE_GROUP))
    seconds, per_operation = 0.0, synthetic.RUNS_PER_OPERATION
    for numbers in batched(range(start // per_operation, end // per_operation), _OPERATIONS_AT_ONCE):
        _say(f"Publishing up to run {(numbers[-1] + 1) * per_operation:,}")
        entries = [entry for number in numbers for entry in synthetic.operation_entries(number)]
        began = time.perf_counter()
        publish(entries)
        seconds += time.perf_counter() - began
    return (end - start) / seconds


def _say(step: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {step}", file=sys.stderr)
