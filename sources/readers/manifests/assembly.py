"""The second pass: join each run with the manifests that it names."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from runs.manifests.base import Manifest
from runs.manifests.entry import Entry, InconsistentEntry, Skipped
from runs.manifests.environment import ExecutionEnvironment
from runs.manifests.export_format import PublicationLine
from runs.manifests.implementation import ImplementationRevision, SoftwareProject
from runs.manifests.operation import OperationSpec
from runs.manifests.parse import KINDS
from runs.manifests.protocol import BenchmarkProtocol
from runs.manifests.provenance import Provenance, SourceInfo
from runs.manifests.run import BenchmarkRun
from runs.manifests.suite import AnyWorkload, WorkloadSuite
from runs.manifests.workload import WorkloadCase
from sources.kit.reader import ReadError
from sources.readers.manifests.spool import Spool

M = TypeVar("M", bound=Manifest)

LOOSE_SOURCE = SourceInfo(slug="manifests", name="Imported manifests", kind="file")
_SHARED_KINDS = [name for name, kind in KINDS.items() if kind not in (SoftwareProject, BenchmarkRun)]


class _Named(NamedTuple):
    """The manifests that a run names."""

    workload: AnyWorkload
    implementation: ImplementationRevision
    operation: OperationSpec
    protocol: BenchmarkProtocol
    environment: ExecutionEnvironment


class Assembly:
    def __init__(
        self, spool: Spool, find_published: Callable[[str], Manifest | None], machine: str | None = None
    ) -> None:
        self._machine = machine
        self._spool = spool
        self._take = lru_cache(maxsize=2048)(spool.take)
        self._find_published = lru_cache(maxsize=2048)(find_published)
        self._projects: list[SoftwareProject] = [project for _, project in spool.unused("SoftwareProject")]

    def results(self) -> Iterator[Entry | Skipped]:
        for place, run in self._spool.unused("BenchmarkRun"):
            publication = self._spool.take("Publication", run.digest)
            try:
                yield self._restored(run, publication) if publication else self._bare_entry(run)
            except InconsistentEntry as error:
                if publication:
                    raise ReadError(f"{place}: {error}; was the export edited?") from None
                yield Skipped(place, str(error))
        for place, publication in self._spool.unused("Publication"):
            raise ReadError(f"{place}: no run in the export has the digest {publication.run}; was it edited?")
        for kind in _SHARED_KINDS:
            for place, manifest in self._spool.unused(kind):
                if not self._find_published(manifest.digest):
                    yield Skipped(place, f"no valid run names this {manifest.kind}; import it together with its runs")

    def _named_by(self, run: BenchmarkRun) -> _Named:
        workload = self._workload(run.spec.workload_digest)
        return _Named(
            workload=workload,
            implementation=self._manifest(ImplementationRevision, run.spec.implementation_digest),
            operation=self._manifest(OperationSpec, workload.spec.operation_spec_digest),
            protocol=self._manifest(BenchmarkProtocol, run.spec.protocol_digest),
            environment=self._manifest(ExecutionEnvironment, run.spec.environment_digest),
        )

    def _bare_entry(self, run: BenchmarkRun) -> Entry:
        named, native = self._named_by(run), run.spec.source_native
        return Entry(
            run=run,
            **named._asdict(),
            source=SourceInfo(slug=native.source, name=native.source, kind="file") if native else LOOSE_SOURCE,
            project=self._project_of(named.implementation),
            provenance=Provenance(reader="manifests/1", machine=self._machine),
            artifacts=self._artifacts(run, named.implementation, named.operation),
        )

    def _restored(self, run: BenchmarkRun, publication: PublicationLine) -> Entry:
        named, source = self._named_by(run), self._take("Source", publication.source)
        if source is None:
            raise InconsistentEntry(f"its source {publication.source} is not in the file")
        environment, shared_environment = named.environment, None
        if publication.environment_metadata:
            shared_environment = environment
            environment = environment.model_copy(update={"metadata": publication.environment_metadata})

        def in_own_words(manifest: M) -> M:
            metadata = (publication.own_metadata or {}).get(manifest.digest)
            return manifest.model_copy(update={"metadata": metadata}) if metadata else manifest

        def project_with(digest: str | None) -> SoftwareProject | None:
            return in_own_words(self._manifest(SoftwareProject, digest)) if digest else None

        return Entry(
            run=run,
            source=source,
            operation=in_own_words(named.operation),
            workload=in_own_words(named.workload),
            implementation=in_own_words(named.implementation),
            protocol=named.protocol,
            environment=environment,
            shared_environment=shared_environment,
            project=project_with(publication.project),
            sender=project_with(publication.sender),
            provenance=publication.provenance,
            artifacts=self._artifacts(run, named.implementation, named.operation),
            credit=publication.credit,
            published_at=publication.published_at,
            events=tuple(publication.events or ()),
            operation_events=tuple(publication.operation_events or ()),
            notes=tuple(publication.notes or ()),
        )

    def _workload(self, digest: str) -> AnyWorkload:
        found = (
            self._take("WorkloadSuite", digest) or self._take("WorkloadCase", digest) or self._find_published(digest)
        )
        return found if isinstance(found, WorkloadSuite) else self._manifest(WorkloadCase, digest)

    def _manifest(self, kind: type[M], digest: str) -> M:
        found: Any = self._take(kind.__name__, digest) or self._find_published(digest)
        if not isinstance(found, kind):
            raise InconsistentEntry(f"its {kind.__name__} {digest} is neither among these manifests nor in the catalog")
        return found

    def _project_of(self, implementation: ImplementationRevision) -> SoftwareProject | None:
        # The format has no link from an implementation to its project, so go by what the two have in common.
        repository, label = implementation.spec.project_revision.repository, implementation.label("project")
        for project in self._projects:
            if label == project.metadata.name or (repository and repository == project.spec.repository):
                return project
        return None

    def _artifacts(
        self, run: BenchmarkRun, implementation: ImplementationRevision, operation: OperationSpec
    ) -> tuple[bytes, ...]:
        digests = [ref.digest for ref in (*run.spec.artifacts().values(), operation.reference_file) if ref]
        if implementation.spec.source:
            digests.append(implementation.spec.source.content_digest)
        contents = (self._spool.take("Artifact", digest) for digest in digests)
        return tuple(content for content in contents if content is not None)
