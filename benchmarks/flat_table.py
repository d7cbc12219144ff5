"""What the flat table or a snapshot costs a worker, as a catalog in a throw-away database grows.

python -m benchmarks.flat_table                          10,000 invented runs, on SQLite
python -m benchmarks.flat_table --catalog FILE           a copy of a site's SQLite database
python -m benchmarks.flat_table --snapshot               a whole snapshot, which has an export too
scripts/with-postgres python -m benchmarks.flat_table    the invented runs, on PostgreSQL
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, nullcontext
from pathlib import Path

import django

from benchmarks.resident import current_size, peak_size
from benchmarks.site import PROJECT, scratch_database

_INVENTED_RUNS = 10_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--catalog", metavar="FILE", type=Path, help="a site's kernelindex.sqlite3, which is only read")
    parser.add_argument("--times", metavar="N", type=int, nargs="+", default=[1, 5], help="multiples of its size")
    parser.add_argument("--snapshot", action="store_true", help="make a snapshot, and not the table alone")
    options, server = parser.parse_args(), os.environ.get("DATABASE_URL")
    if options.catalog and (server or not options.catalog.is_file()):
        parser.error("--catalog takes an SQLite file, and cannot go with DATABASE_URL")
    with tempfile.TemporaryDirectory() as folder, scratch_database(server) if server else nullcontext() as database:
        os.environ.pop("REDIS_URL", None)
        os.environ |= {"KERNELINDEX_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "kernelindex.settings"}
        if database:
            os.environ["DATABASE_URL"] = database
        if options.catalog:
            _copy_database(options.catalog, Path(folder) / "kernelindex.sqlite3")
        django.setup()
        _prepare(is_empty=not options.catalog)
        for copies in range(max(options.times)):
            if copies:
                copy_the_runs(copies)
            if copies + 1 in options.times:
                in_a_new_process = f"import benchmarks.flat_table as it; it.write_as_a_worker({options.snapshot})"
                subprocess.run([sys.executable, "-c", in_a_new_process], cwd=PROJECT, check=True)


def _copy_database(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)


def _prepare(is_empty: bool) -> None:
    from django.core.management import call_command

    from benchmarks.synthetic import RUNS_PER_OPERATION, operation_entries
    from runs.publish import publish

    call_command("migrate", verbosity=0)
    if is_empty:
        operations = range(_INVENTED_RUNS // RUNS_PER_OPERATION)
        publish([entry for number in operations for entry in operation_entries(number)])


def copy_the_runs(number: int) -> None:
    """Far quicker than publishing as many. Each copy's id and digest begin with "f" and this number.

    An id begins with its run's time, so no original has such a one, and no batch holds a run twice.
    """
    from django.db import connection

    from runs.models import Run

    id_type, digest_type = ("uuid", "bytea") if connection.vendor == "postgresql" else ("text", "BLOB")
    digits = f"f{number:04x}"
    digest_start = bytes.fromhex(f"{digits}0")
    changed = {
        '"id"': f"CAST('{digits}' || substr(CAST(id AS text), 6) AS {id_type})",
        '"digest"': f"CAST(%s || substr(digest, 4) AS {digest_type})",
    }
    columns = [connection.ops.quote_name(str(field.column)) for field in Run._meta.concrete_fields]
    values = ", ".join(changed.get(column, column) for column in columns)
    originals = f"runs_run WHERE id < '{'f':0<32}'"
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO runs_run ({', '.join(columns)}) SELECT {values} FROM {originals}", [digest_start])
        cursor.execute("ANALYZE")


def write_as_a_worker(is_snapshot: bool) -> None:
    from kernelindex.ops.serving.memory import give_memory_back
    from kernelindex.ops.worker_setup import set_up_worker

    set_up_worker()
    from runs.catalog.public_export import make_public_export
    from runs.models import ExportKind, PublicExport, Run
    from sources.snapshots.making import make_snapshot

    runs, before = Run.objects.listed().count(), current_size(os.getpid())
    began, processor_began = time.monotonic(), time.process_time()
    if is_snapshot:
        size = sum(file.size for file in make_snapshot().description.files)
    else:
        make_public_export(ExportKind.FLAT_TABLE)
        size = PublicExport.objects.latest_first(ExportKind.FLAT_TABLE)[0].size
    seconds, processor_seconds = time.monotonic() - began, time.process_time() - processor_began
    give_memory_back()
    peak, after = peak_size(os.getpid()), current_size(os.getpid())
    print(
        f"{runs:,} runs, {size / 1e6:.1f} MB: {seconds:.1f} s, {runs / processor_seconds:,.0f} runs a processor second."
        f" Memory: {before:.0f} MB before, {peak:.0f} at most, {after:.0f} afterwards."
    )


if __name__ == "__main__":
    main()
