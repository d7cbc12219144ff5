"""Liger-Kernel's benchmark tables: its kernels against PyTorch, Hugging Face and others."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from runs.manifests.entry import Entry, Skipped
from sources.kit.git import remote_head
from sources.kit.reader import RESULT_ERRORS, Reader, Reading, ReadRequest, reason_for
from sources.kit.upstream import GitUpstream, UpstreamFile
from sources.readers.liger.entries import SOURCE, UPSTREAM, entry_of
from sources.readers.liger.table import SETTINGS, Result, Table, check_settings

TABLES = GitUpstream(url=UPSTREAM, folder="benchmark/data", file_names="all_benchmark_data*.csv")
_OWN_TABLE = "Liger-Kernel's own table, which is imported from its repository"


def pair_results(table: Table) -> Iterator[tuple[Result, Result | None]]:
    """Each latency row with its memory row. Upstream keeps one of each, but a file that was added to has several."""
    benchmarks: dict[str, list[Result]] = defaultdict(list)
    for result in _without_repeats(table):
        benchmarks[result.external_id].append(result)
    for results in benchmarks.values():
        results.sort(key=lambda result: result.observed_at)
        latencies = [result for result in results if not result.is_memory]
        memory_of: dict[Result, Result] = {}
        for memory in (result for result in results if result.is_memory):
            # Without the external id, which would say that a run is still upstream when only its memory row is.
            if not latencies:
                table.skip(memory.line, f"it is a memory row with no latency row to belong to ({memory.external_id})")
                continue
            nearest = min(latencies, key=lambda latency: abs(latency.observed_at - memory.observed_at))
            if older := memory_of.get(nearest):
                table.skip(older.line, f"line {memory.line} has a newer memory figure for the same run")
            memory_of[nearest] = memory
        yield from ((latency, memory_of.get(latency)) for latency in latencies)


def _without_repeats(table: Table) -> Iterator[Result]:
    alike: dict[tuple[str, bool, datetime], list[Result]] = defaultdict(list)
    for result in table.results():
        alike[result.external_id, result.is_memory, result.observed_at].append(result)
    for first, *others in alike.values():
        external_id = "" if first.is_memory else first.external_id
        if conflicting := next((other for other in others if replace(other, line=first.line) != first), None):
            reason = f"lines {first.line} and {conflicting.line} disagree about one benchmark at one time"
            for result in (first, *others):
                table.skip(result.line, reason, external_id)
        else:
            yield first
            for other in others:
                table.skip(other.line, f"it repeats line {first.line}", external_id)


def read(request: ReadRequest) -> Reading:
    check_settings(request.settings)
    return TABLES.read(request, lambda file: _convert(file, Table(file.name, file.text, request.settings)))


def _convert(file: UpstreamFile, table: Table) -> Iterator[Entry | Skipped]:
    for latency, memory in pair_results(table):
        try:
            yield entry_of(latency, memory, file.commit)
        except RESULT_ERRORS as error:
            table.skip(latency.line, reason_for(error), latency.external_id)
            if memory:
                table.skip(memory.line, reason_for(error))
    yield from table.skipped


READER = Reader(
    read=read,
    upstream=UPSTREAM,
    source=SOURCE,
    settings=tuple(SETTINGS),
    current_revision=remote_head,
    near_misses={_OWN_TABLE: lambda start: start.has_columns("kernel_provider")},
)
