"""scripts/benchmark runs this with a PostgreSQL of its own."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import django

from benchmarks.site import run_command, scratch_database
from kernelindex.lib.garbage import collect_rarely


def main() -> None:
    options, server_url = _options(), os.environ.get("DATABASE_URL", "")
    if not (server_url.startswith("postgres") and shutil.which("wrk") and shutil.which("pgrep")):
        sys.exit("Error: this needs Linux, wrk, pgrep and PostgreSQL. Install them, and run scripts/benchmark.")
    with tempfile.TemporaryDirectory() as folder, scratch_database(server_url) as database:
        os.environ.pop("REDIS_URL", None)
        os.environ |= {"DATABASE_URL": database, "KERNELINDEX_DATA_DIR": folder, "KERNELINDEX_OFFLINE": "true"}
        run_command("migrate")
        run_command("collectstatic", "--no-input", "--ignore", "rest_framework", "--ignore", "i18n")
        os.environ["DJANGO_SETTINGS_MODULE"] = "benchmarks.settings"
        # As the command line does.
        collect_rarely()
        django.setup()
        _measure(options, Path(folder), server_url)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/benchmark", description="Measures the site's speed, size and memory.")
    catalog = parser.add_mutually_exclusive_group()
    catalog.add_argument(
        "--clones",
        type=Path,
        metavar="FOLDER",
        help="measure real data, from the clones KernelBench, Liger-Kernel, KernelIndex and aiconfigurator in FOLDER",
    )
    catalog.add_argument(
        "--sizes",
        type=int,
        nargs="+",
        default=[10_000, 100_000, 1_000_000],
        metavar="RUNS",
        help="measure invented catalogs of these sizes, as happens without --clones",
    )
    parser.add_argument(
        "--systems",
        nargs="*",
        default=["h100_sxm", "a100_sxm"],
        metavar="SYSTEM",
        help="with --clones, the systems of aiconfigurator that make the large catalog; name none to skip it",
    )
    parser.add_argument(
        "--import-up-to",
        type=int,
        default=200_000,
        metavar="RUNS",
        help="past this size, skip exporting the catalog and importing that again (default: %(default)s)",
    )
    options = parser.parse_args()
    if min(options.sizes) < 10_000:
        parser.error("a size is 10,000 runs or more")
    return options


def _measure(options: argparse.Namespace, folder: Path, server_url: str) -> None:
    from benchmarks.catalogs import CLONES, invented_catalogs, real_catalogs
    from benchmarks.report import report
    from benchmarks.stages import measure_stage

    if not options.clones:
        catalogs = invented_catalogs(sorted(set(options.sizes)))
    elif missing := [name for name in CLONES.values() if not (options.clones / name).is_dir()]:
        sys.exit(f"Error: {options.clones} has no clone named {' or '.join(missing)}.")
    else:
        catalogs = real_catalogs(options.clones.resolve(), options.systems)
    stages = []
    try:
        for growth in catalogs:
            stages.append(measure_stage(growth, folder, server_url, options.import_up_to))
    finally:
        # What was measured is worth having, even after a Ctrl-C.
        if stages:
            print(report(stages))


if __name__ == "__main__":
    main()
