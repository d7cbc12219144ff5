"""Grows the catalog that is measured. Each generator stops at every size, and says what getting there cost."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import synthetic
from benchmarks.progress import say
from benchmarks.site import run_command
from kernelindex.lib.batches import batched
from runs.models import Run
from runs.publish import publish

# Each reader's folder under --clones.
CLONES = {
    "kernelbench": "KernelBench",
    "liger": "Liger-Kernel",
    "kernelindex": "KernelIndex",
    "aiconfigurator": "aiconfigurator",
}
_LARGE_GROUP = 10_000
_OPERATIONS_AT_ONCE = 100


@dataclass(frozen=True)
class Growth:
    name: str
    runs_a_second: float
    peak_megabytes: float | None = None


def real_catalogs(clones: Path, systems: list[str]) -> Iterator[Growth]:
    """The default catalog, and then that with every row of aiconfigurator for these systems."""
    yield _import("Default catalog", [[reader, "--from", clones / folder] for reader, folder in CLONES.items()])
    if systems:
        every_row = ["--set", "select=all", "--set", f"system={','.join(systems)}"]
        yield _import("Large catalog", [["aiconfigurator", "--from", clones / CLONES["aiconfigurator"], *every_row]])


def _import(name: str, imports: list[list[str | Path]]) -> Growth:
    before, costs = Run.objects.count(), []
    for arguments in imports:
        say(f"Importing {arguments[0]}")
        costs.append(run_command("import_source", *arguments))
    rate = (Run.objects.count() - before) / sum(cost.seconds for cost in costs)
    return Growth(name, rate, max(cost.peak_megabytes for cost in costs))


def invented_catalogs(sizes: list[int]) -> Iterator[Growth]:
    """Only `publish` is timed, since there is no file to read."""
    publish(synthetic.large_group_entries(_LARGE_GROUP))
    per_operation = synthetic.RUNS_PER_OPERATION
    for start, end in zip([0, *sizes], sizes, strict=False):
        seconds = 0.0
        for numbers in batched(range(start // per_operation, end // per_operation), _OPERATIONS_AT_ONCE):
            say(f"Publishing up to run {(numbers[-1] + 1) * per_operation:,}")
            entries = [entry for number in numbers for entry in synthetic.operation_entries(number)]
            began = time.perf_counter()
            publish(entries)
            seconds += time.perf_counter() - began
        yield Growth("Invented catalog", (end - start) / seconds)
