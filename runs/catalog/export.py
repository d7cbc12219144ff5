"""The catalog as a file that `import_source manifests` reads back."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import zstandard
from django.db.models import Q, QuerySet

from kernelindex.lib.batches import in_batches
from runs.manifests.export_format import ArtifactLine, Header, PublicationLine, SourceLine
from runs.models import (
    Artifact,
    Credit,
    Environment,
    Implementation,
    OperationRevision,
    Project,
    Protocol,
    Run,
    Source,
    StoredManifest,
    Workload,
)
from runs.transactions import snapshot


def export_catalog(path: Path, *, operations: Collection[str] = (), artifacts: bool = True) -> int:
    """Write the whole file or leave the old one. Returns the number of runs."""
    runs = Run.objects.filter(operation_id__in=operations) if operations else Run.objects.all()
    draft = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with snapshot(), draft.open("wb") as file:
            compressor = zstandard.ZstdCompressor(level=9, write_checksum=True)
            with (
                compressor.stream_writer(file, closefd=False) if path.suffix == ".zst" else nullcontext(file) as stream
            ):
                for line in export_lines(runs, artifacts=artifacts):
                    stream.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
            count = runs.count()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return count


def export_lines(runs: QuerySet[Run], *, artifacts: bool) -> Iterator[dict[str, Any]]:
    """These runs and all that they name. The same catalog always gives the same lines."""
    tables = (
        Source.objects.filter(pk__in=runs.values("source_id")),
        Project.objects.filter(pk__in=runs.values("implementation__project_id")),
        OperationRevision.objects.filter(pk__in=runs.values("group__workload__revision_id")),
        Workload.objects.filter(pk__in=runs.values("group__workload_id")),
        Implementation.objects.filter(pk__in=runs.values("implementation_id")),
        Protocol.objects.filter(pk__in=runs.values("group__protocol_id")),
        Environment.objects.filter(pk__in=runs.values("group__environment_id")),
        _artifacts_of(runs) if artifacts else Artifact.objects.none(),
    )
    yield Header(lines=1 + sum(table.count() for table in tables) + 2 * runs.count()).to_json()
    for table in tables:
        yield from map(_shared_line, table.order_by("pk").iterator(chunk_size=200))
    for batch in in_batches(runs.select_related("implementation", "operation")):
        names = dict(Credit.objects.filter(owner__in={run.owner for run in batch}).values_list("owner", "name"))
        for run in batch:
            yield run.document
            yield _publication(run, names.get(run.owner)).to_json()


def _artifacts_of(runs: QuerySet[Run]) -> QuerySet[Artifact]:
    columns = (
        "implementation__source_file_id",
        "group__workload__revision__reference_file_id",
        "samples_file_id",
        "logs_file_id",
    )
    return Artifact.objects.available().filter(
        Q(*(Q(pk__in=runs.values(column)) for column in columns), _connector=Q.OR)
    )


def _shared_line(row: Source | Artifact | StoredManifest) -> dict[str, Any]:
    if isinstance(row, Source):
        return SourceLine(source=row.info).to_json()
    if isinstance(row, Artifact):
        return ArtifactLine.of(row.data).to_json()
    return row.document


def _publication(run: Run, credit: str | None) -> PublicationLine:
    return PublicationLine(
        run=run.digest,
        source=run.source_id,
        project=run.implementation.project_id,
        published_at=run.published_at,
        provenance=run.provenance,
        credit=credit,
        environment_metadata=run.environment.metadata if run.environment_metadata else None,
        events=run.history or None,
        operation_events=run.operation.history or None,
    )
