"""Everything that is measured at one size of the catalog."""

from dataclasses import dataclass
from pathlib import Path

from django.db import connection

from benchmarks.catalogs import Growth
from benchmarks.loads import Timing, measure_loads
from benchmarks.memory import Memory, measure_memory
from benchmarks.new_addresses import new_addresses
from benchmarks.progress import say
from benchmarks.routes import measure_routes, route_values
from benchmarks.site import Cost, run_command, scratch_database, serving
from runs.models import Run

# The files that the site offers for download are no part of what an import stores.
_SIZE_OF_THE_TABLES = """
    SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables
    WHERE relname NOT IN ('runs_exportpart', 'sources_snapshotpart')
"""


@dataclass
class Stage:
    growth: Growth
    runs: int
    bytes_a_run: float
    loads: dict[str, Timing]
    routes: dict[str, Timing]
    memory: Memory
    export: Cost | None = None
    restore: Cost | None = None


def measure_stage(growth: Growth, folder: Path, server_url: str, import_up_to: int) -> Stage:
    runs = Run.objects.count()
    with connection.cursor() as cursor:
        # As autovacuum would within minutes.
        cursor.execute("VACUUM ANALYZE")
        cursor.execute(_SIZE_OF_THE_TABLES)
        bytes_a_run = int(cursor.fetchone()[0]) / runs
    addresses, values = new_addresses(), route_values()
    with serving() as server:
        say(f"Timing new pages among {runs:,} runs")
        loads = measure_loads(server, addresses)
        say("Timing every other route")
        routes = measure_routes(server, values)
    say("Weighing serve")
    stage = Stage(growth, runs, bytes_a_run, loads, routes, measure_memory(addresses, values))
    if runs <= import_up_to:
        say("Exporting, and importing the export into an empty database")
        export = folder / "catalog.jsonl.zst"
        stage.export = run_command("export_catalog", export)
        with scratch_database(server_url) as empty:
            run_command("migrate", DATABASE_URL=empty)
            stage.restore = run_command("import_source", "manifests", "--from", export, DATABASE_URL=empty)
    return stage
