"""The catalog as a file that `import_source manifests` reads back."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO
from uuid import UUID

import zstandard
from django.db.models import F, Q, QuerySet

from kernelindex.lib.batches import in_batches
from kernelindex.lib.files import replacing
from runs.catalog.transactions import snapshot
from runs.hooks import NOTE_READERS
from runs.manifests.base import Metadata
from runs.manifests.export_format import V1, V2, ArtifactLine, Header, PublicationLine, SourceLine
from runs.manifests.notes import PublicNote
from runs.models import (
    Artifact,
    ComparisonGroup,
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
from runs.models.manifests import SUITE_MARK
from runs.models.run_queries import OF_A_PROJECT

_WORDED: dict[str, Any] = {
    "implementation__project": Project,
    "group__workload__revision": OperationRevision,
    "group__workload": Workload,
    "implementation": Implementation,
}


def export_catalog(path: Path, *, operations: Collection[str] = (), artifacts: bool = True) -> int:
    """Write the whole file or leave the old one. Returns the number of runs."""
    runs = Run.objects.filter(operation_id__in=operations) if operations else Run.objects.all()
    with replacing(path) as draft, draft.open("wb") as file:
        return write_export(file, runs, compressed=path.suffix == ".zst", artifacts=artifacts)


def write_export(
    file: BinaryIO, runs: QuerySet[Run], *, compressed: bool, artifacts: bool = True, for_good: bool = False
) -> int:
    """`for_good` leaves out all that may have to be taken back one day: files, and the names and words of users."""
    compressor = zstandard.ZstdCompressor(level=9, write_checksum=True)
    with snapshot(), compressor.stream_writer(file, closefd=False) if compressed else nullcontext(file) as output:
        for line in export_lines(runs, artifacts=artifacts and not for_good, users_words=not for_good):
            output.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
        return runs.count()


def export_lines(runs: QuerySet[Run], *, artifacts: bool, users_words: bool = True) -> Iterator[dict[str, Any]]:
    """These runs and all that they name. The same catalog always gives the same lines."""
    tables = (
        Source.objects.filter(pk__in=runs.values("source_id")),
        # Each digest once, in the words of its first row.
        *(model.objects.filter(pk__in=runs.values(f"{path}__digest")) for path, model in _WORDED.items()),
        _other_senders_of(runs),
        Protocol.objects.filter(pk__in=runs.values("group__protocol_id")),
        Environment.objects.filter(pk__in=runs.values("group__environment_id")),
        _artifacts_of(runs) if artifacts else Artifact.objects.none(),
    )
    yield Header(lines=1 + sum(table.count() for table in tables) + 2 * runs.count()).to_json()
    for table in tables:
        yield from map(_shared_line, table.order_by("pk").iterator(chunk_size=200))
    for batch in in_batches(runs.select_related("implementation__project", "operation", "environment_words")):
        names = dict(Credit.objects.filter(owner__in={run.owner for run in batch}).values_list("owner", "name"))
        notes = {key: own for read in NOTE_READERS for key, own in read([run.id for run in batch]).items()}
        words = _own_metadata(batch)
        groups = ComparisonGroup.objects.filter(key__in={run.group_id for run in batch})
        of_suites = {key for key, spec in groups.values_list("key", "workload__spec") if SUITE_MARK in spec}
        senders = Project.objects.filter(slug__in={run.project_slug for run in batch if run.project_slug})
        own_projects = {(project.slug, project.owner): project for project in senders}
        for run in batch:
            yield run.document
            sender = own_projects.get((run.project_slug, run.owner))
            if sender and sender.key != sender.digest:
                words[run.id][sender.digest] = sender.manifest.metadata
            line = _publication(run, sender, names.get(run.owner), notes.get(run.id), words.get(run.id))
            line = line if users_words else line.without_users_words()
            # A program that reads only v1 knows no suites.
            yield line.model_copy(update={"api_version": V2 if run.group_id in of_suites else V1}).to_json()


def _other_senders_of(runs: QuerySet[Run]) -> QuerySet[Project]:
    """The projects that sent results, and under which none of the implementations is listed."""
    senders = Project.objects.filter(slug__in=runs.filter(OF_A_PROJECT).values("project_slug"))
    listing = runs.exclude(implementation__project=None).values("implementation__project__digest")
    return Project.objects.filter(pk__in=senders.values("digest")).exclude(pk__in=listing)


def _own_metadata(runs: list[Run]) -> dict[UUID, dict[str, Metadata]]:
    found: dict[UUID, dict[str, Metadata]] = defaultdict(dict)
    submitted = Run.objects.filter(id__in=[run.id for run in runs if run.implementation.owner or run.owner])
    for path in _WORDED:
        later = submitted.filter(~Q(**{path: F(f"{path}__digest")}), **{f"{path}__isnull": False})
        for run_id, digest, metadata in later.values_list("id", f"{path}__digest", f"{path}__metadata"):
            found[run_id][digest] = Metadata.model_validate_json(metadata)
    return found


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


def _publication(
    run: Run,
    sender: Project | None,
    credit: str | None,
    notes: list[PublicNote] | None,
    own_metadata: dict[str, Metadata] | None,
) -> PublicationLine:
    return PublicationLine(
        run=run.digest,
        source=run.source_id,
        project=run.implementation.project.digest if run.implementation.project else None,
        sender=sender.digest if sender else None,
        published_at=run.published_at,
        provenance=run.provenance,
        credit=credit,
        environment_metadata=run.environment_metadata,
        own_metadata=own_metadata,
        events=run.history or None,
        operation_events=run.operation.history or None,
        notes=notes,
    )
