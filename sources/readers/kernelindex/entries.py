"""From a run's row, and the rows that it names, to an entry. Specs stay as they are, and so do their digests."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar, cast
from uuid import UUID

from runs.manifests.base import Manifest
from runs.manifests.entry import Entry, InconsistentEntry, Skipped
from runs.manifests.environment import ExecutionEnvironment, Hardware
from runs.manifests.implementation import SHOWN_NAME_LABEL, ImplementationRevision, SoftwareProject
from runs.manifests.intake import IntakeError
from runs.manifests.operation import SLUG_LABEL, OperationSpec
from runs.manifests.parse import ManifestError, parse_part
from runs.manifests.protocol import BenchmarkProtocol
from runs.manifests.provenance import RELAYING_READER, Event, Former, Provenance, SourceInfo
from runs.manifests.run import BenchmarkRun
from runs.manifests.suite import AnyWorkload, WorkloadSuite
from runs.manifests.workload import WorkloadCase
from sources.kit.dates import is_in_future
from sources.kit.reader import RESULT_ERRORS, BadResult, checked, reason_for
from sources.readers.kernelindex.rows import ImplementationRow, OperationRow, ProjectRow, Row, RunRow, WorkloadRow
from sources.readers.kernelindex.tables import RUNS, Line, RunLine, Tables
from sources.readers.kernelindex.terms import GPU_MODE

M = TypeVar("M", bound=Manifest)
R = TypeVar("R", bound=Row)
_LONGEST_TITLE = 200
_LONGEST_REASON = 2000


class Entries:
    def __init__(self, tables: Tables, sources: Mapping[str, SourceInfo]) -> None:
        """`sources` are those that were asked for, by their id in the export."""
        self._tables, self._sources = tables, sources
        self.runs = [run for run in tables.runs if run.source_id in sources]
        self._successors = {run.supersedes_id: run for run in tables.runs if run.supersedes_id not in ("", run.id)}
        self._operation = lru_cache(1024)(self._read_operation)
        self._workload = lru_cache(1024)(self._read_workload)
        self._project = lru_cache(1024)(self._read_project)
        self._implementation = lru_cache(1024)(self._read_implementation)
        self._manifest_in = lru_cache(64)(lambda kind, text: _manifest(kind, json.loads(text)))

    def __iter__(self) -> Iterator[Entry | Skipped]:
        for run in self.runs:
            result = self._result(run)
            successor = self._successors.get(run.id)
            if isinstance(result, Entry) and successor and not self._is_imported(successor):
                result = _withdrawn(result, successor)
            yield result

    def _is_imported(self, run: RunLine) -> bool:
        return run.source_id in self._sources and isinstance(self._result(run), Entry)

    def _result(self, run: RunLine) -> Entry | Skipped:
        place = f"{self._tables.name}, line {run.line.number}, run {run.id[:36]}"
        first = self._tables.lines[RUNS][run.id]
        if first is not run.line:
            return Skipped(place, f"line {first.number} has a run with the same id")
        try:
            return self._entry(_checked_row(RunRow, run.line), self._sources[run.source_id])
        except RESULT_ERRORS as error:
            return Skipped(place, reason_for(error), is_unnamed=True)
        except InconsistentEntry as error:
            return Skipped(place, str(error), is_unnamed=True)

    def _entry(self, row: RunRow, source: SourceInfo) -> Entry:
        run = _manifest(BenchmarkRun, row.manifest.run)
        if run.digest != row.run_digest:
            raise BadResult(f"its manifest has the digest {run.digest}, but its runDigest is {row.run_digest}")
        if is_in_future(run.observed_at):
            raise BadResult("it is dated in the future")
        workload, operation = self._workload(row.workload_id)
        implementation, implemented, project = self._implementation(row.implementation_id)
        if implemented.digest != operation.digest:
            raise BadResult(
                f"its workload is for the operation {operation.metadata.name}, "
                f"but its implementation for {implemented.metadata.name}"
            )
        environment = self._repeated(ExecutionEnvironment, row.manifest.environment)
        return Entry(
            run=run,
            operation=operation,
            workload=workload,
            implementation=_under_entrants_name(implementation, project) if source is GPU_MODE else implementation,
            project=project,
            protocol=self._repeated(BenchmarkProtocol, row.manifest.protocol),
            environment=environment,
            source=source,
            provenance=Provenance(
                reader=RELAYING_READER,
                machine=_host(environment.spec.hardware),
                former=Former(id=row.id, supersedes=self._predecessor(row)),
            ),
            published_at=row.published_at,
            events=_retraction(row),
        )

    def _repeated(self, kind: type[M], document: dict[str, Any]) -> M:
        """Each run's row has its own copy of one of a few protocols, and of a few environments."""
        return cast(M, self._manifest_in(kind, json.dumps(document)))

    def _predecessor(self, row: RunRow) -> UUID | None:
        if row.supersedes_id is None or row.supersedes_id == str(row.id):
            return None
        try:
            return _manifest(BenchmarkRun, self._row(RunRow, RUNS, row.supersedes_id).manifest.run).id
        except BadResult:
            # That run is skipped with its own reason, or is not in the export. This one holds without it.
            return None

    def _read_operation(self, key: str) -> OperationSpec:
        row = self._row(OperationRow, "operations", key)
        # Its page keeps the address that it had.
        return _labelled(_manifest(OperationSpec, row.manifest), SLUG_LABEL, row.slug)

    def _read_workload(self, key: str) -> tuple[AnyWorkload, OperationSpec]:
        row = self._row(WorkloadRow, "workloads", key)
        is_suite = row.manifest.get("kind") == "WorkloadSuite"
        workload = _manifest(WorkloadSuite, row.manifest) if is_suite else _manifest(WorkloadCase, row.manifest)
        return workload, self._operation(row.operation_id)

    def _read_implementation(self, key: str) -> tuple[ImplementationRevision, OperationSpec, SoftwareProject | None]:
        row = self._row(ImplementationRow, "implementations", key)
        project = self._project(row.project_id) if row.project_id else None
        return _manifest(ImplementationRevision, row.manifest), self._operation(row.operation_id), project

    def _read_project(self, key: str) -> SoftwareProject:
        row = self._row(ProjectRow, "projects", key)
        project = _manifest(SoftwareProject, row.manifest)
        return project if row.name == project.spec.name else _labelled(project, SHOWN_NAME_LABEL, row.name)

    def _row(self, shape: type[R], table: str, key: str) -> R:
        line = self._tables.lines[table].get(key)
        if line is None:
            raise BadResult(f"it names the row {key[:36]} of {table}, which is not in the export")
        try:
            return _checked_row(shape, line)
        except BadResult as error:
            raise BadResult(f"its row of {table}, on line {line.number}: {error}") from None


def _checked_row(shape: type[R], line: Line) -> R:
    try:
        return checked(shape, line.row())
    except IntakeError as error:
        raise BadResult(str(error)) from None


def _manifest(kind: type[M], document: dict[str, Any]) -> M:
    try:
        return parse_part(kind, document)
    except ManifestError as error:
        raise BadResult(f"its {kind.__name__} is not valid: {error}") from None


def _with_metadata(manifest: M, **changes: object) -> M:
    return manifest.model_copy(update={"metadata": manifest.metadata.model_copy(update=changes)})


def _labelled(manifest: M, label: str, value: str) -> M:
    return _with_metadata(manifest, labels=(manifest.metadata.labels or {}) | {label: value})


def _under_entrants_name(
    implementation: ImplementationRevision, entrant: SoftwareProject | None
) -> ImplementationRevision:
    """The export's title is "trimul · submission 123", and a table of those says nothing about who wrote which."""
    authors = [author.name for author in implementation.metadata.authors or () if author.name]
    name = authors[0] if authors else entrant and entrant.shown_name
    if not name:
        return implementation
    submission = implementation.title.rpartition(" · ")[2]
    return _with_metadata(implementation, title=f"{name} · {submission}"[:_LONGEST_TITLE])


def _host(hardware: Hardware) -> str | None:
    """Most fleets are just called after their GPU, which says nothing more."""
    runner = hardware.runner
    return f"runner {runner}" if runner and not hardware.product.endswith(runner) else None


def _retraction(row: RunRow) -> tuple[Event, ...]:
    if row.retracted_at is None:
        return ()
    # The name of whoever retracted it stays out, as it does for our own moderators.
    stated = row.retraction_reason.get("reason") if isinstance(row.retraction_reason, dict) else row.retraction_reason
    reason = stated.strip() if isinstance(stated, str) else ""
    text = f"On the TypeScript KernelIndex: {reason or 'no reason was given.'}"
    return (Event(kind="retracted", at=row.retracted_at, reason=text[:_LONGEST_REASON]),)


def _withdrawn(entry: Entry, successor: RunLine) -> Entry:
    """A corrected figure must not rank here just because its correction cannot be published."""
    if entry.events:
        return entry
    assert entry.published_at
    reason = f"On the TypeScript KernelIndex, the run {successor.id[:36]} supersedes it. That run was not imported."
    # The export does not date a supersession. A fixed date makes it the same event in every import.
    return replace(entry, events=(Event(kind="retracted", at=entry.published_at, reason=reason),))
