"""Attributes a reader's entries to their submitter, so that they cannot pass for anyone else's."""

from dataclasses import dataclass, replace
from functools import cached_property

from runs.catalog.voices import passes_for_one_of
from runs.manifests.base import Manifest, Metadata
from runs.manifests.entry import Entry, Skipped
from runs.manifests.identity import digest_of_json
from runs.manifests.implementation import ImplementationRevision, SoftwareProject
from runs.manifests.operation import SLUG_LABEL, OperationSpec
from runs.manifests.protocol import BenchmarkProtocol
from runs.manifests.provenance import RERUN_SOURCE, SourceInfo
from runs.manifests.run import SourceNative
from runs.manifests.scope import make_scope, scope_of, with_scope
from runs.policy.ranking import is_strict
from sources.kit import answers
from sources.kit.dates import is_in_future
from sources.kit.privacy import names_a_home
from sources.kit.reader import ReadRequest
from sources.models import Submitter
from sources.projects.names import marks_of_others_projects
from sources.submissions.origins import OriginMarker, Target
from sources.upstream_names import upstream_of

SOURCE = SourceInfo(slug="submissions", name="Submitted to KernelIndex", kind="file")
# With these, a new operation would move into another's page, or take its number.
_PLACING_LABELS = (SLUG_LABEL, "level", "problem")


@dataclass
class Attribution:
    request: ReadRequest
    submitter: Submitter
    licence: str
    # Whether the submitter wrote the manifests, and not one of our readers.
    is_ready_made: bool
    # The project that the results are sent for, if any.
    target: Target | None = None

    def __post_init__(self) -> None:
        self._machine = answers.stated(self.request, answers.MACHINE.key)
        self._machine_scope = answers.machine_scope(self.request)
        self._first_words: dict[str, Metadata] = {}
        self._protocols: dict[str, BenchmarkProtocol] = {}
        self._has_home: dict[object, bool] = {}
        self._origins = OriginMarker(self.target, self.request.settings, self.submitter.owner) if self.target else None

    def apply(self, entry: Entry) -> Entry | Skipped:
        if reason := self._reason_to_skip(entry):
            name = entry.run.title if self.is_ready_made else f"{entry.operation.title}, {entry.implementation.title}"
            return Skipped(name, reason)
        scope = self._scope_for(entry.protocol)
        if entry.protocol.digest not in self._protocols:
            self._protocols[entry.protocol.digest] = with_scope(entry.protocol, scope)
        protocol, spec = self._protocols[entry.protocol.digest], entry.run.spec
        native = (spec.source_native or SourceNative(source=SOURCE.slug)).model_copy(
            update={"source": SOURCE.slug, "external_id": self._external_id(entry, scope)}
        )
        spec = spec.model_copy(update={"protocol_digest": protocol.digest, "source_native": native})
        attributed = replace(
            entry,
            run=entry.run.model_copy(update={"spec": spec}),
            protocol=protocol,
            operation=_without_placing_labels(entry.operation) if self.is_ready_made else entry.operation,
            implementation=self._in_first_words(entry.implementation),
            project=self._unless_anothers(entry.project),
            source=SOURCE,
            credit=self.submitter.user.username,
            provenance=entry.provenance.model_copy(
                update={"owner": self.submitter.owner, "machine": self._machine, "licence": self.licence}
            ),
        )
        return self._origins.apply(attributed, self._origins.case_of(entry)) if self._origins else attributed

    def _unless_anothers(self, project: SoftwareProject | None) -> SoftwareProject | None:
        """Else a rival could publish a namesake of an owned project, and a former owner could rename it."""
        return None if project and passes_for_one_of(project, self._others_marks) else project

    @cached_property
    def _others_marks(self) -> set[str]:
        return marks_of_others_projects(self.submitter.user)

    def _in_first_words(self, implementation: ImplementationRevision) -> ImplementationRevision:
        """A file may name one kernel twice, and its later name would count as a renaming."""
        metadata = self._first_words.setdefault(implementation.digest, implementation.metadata)
        if metadata == implementation.metadata:
            return implementation
        return implementation.model_copy(update={"metadata": metadata})

    def _scope_for(self, protocol: BenchmarkProtocol) -> str:
        # A reader's own scope may be finer, such as one for each device.
        readers_scope = None if self.is_ready_made else scope_of(protocol)
        return make_scope("submitter", self.submitter.owner, readers_scope or self._machine_scope)

    def _external_id(self, entry: Entry, scope: str) -> str:
        """A later measurement on the same machine gets the same id, and so supersedes this run."""
        own = entry.run.external_id.removeprefix(f"{scope}/").removeprefix(f"{scope_of(entry.protocol)}/")
        if 0 < len(own) < 450:
            return f"{scope}/{own}"
        digests = [entry.workload.digest, entry.implementation.digest, entry.environment.digest, entry.protocol.digest]
        return f"{scope}/{digest_of_json([own] if own else digests)[-24:]}"

    def _reason_to_skip(self, entry: Entry) -> str:
        native = entry.run.spec.source_native
        if self.is_ready_made:
            if native and (upstream_of(native.source) or native.source == RERUN_SOURCE):
                return f"it claims to be from {native.source}, which a submission cannot; remove its sourceNative"
            if is_strict(entry.protocol):
                return "it claims this site's own harness; send the file that kernelindex-runner wrote instead"
            if scope_of(entry.protocol) not in (None, self._scope_for(entry.protocol)):
                return "its protocol's notes carry the scope of another machine or submitter"
        if is_in_future(entry.run.observed_at, self.request.now):
            return "it is dated in the future"
        shared = [entry.operation, entry.workload, entry.implementation, entry.protocol, entry.environment]
        parts: list[Manifest | bytes] = [*filter(None, [*shared, entry.project]), *entry.artifacts]
        # Not every reader looks for home directories in all that it reads.
        for part in parts:
            key = part if isinstance(part, bytes) else (part.digest, repr(part.metadata))
            if key not in self._has_home:
                self._has_home[key] = _names_a_home(part)
            if self._has_home[key]:
                what = "source text or log" if isinstance(part, bytes) else part.kind
                return f"its {what} names a home directory; take that out"
        return "it names a home directory; take that out" if _names_a_home(entry.run) else ""


def _names_a_home(part: Manifest | bytes) -> bool:
    return names_a_home(part.decode(errors="replace") if isinstance(part, bytes) else part.model_dump_json())


def _without_placing_labels(operation: OperationSpec) -> OperationSpec:
    labels = {name: value for name, value in (operation.metadata.labels or {}).items() if name not in _PLACING_LABELS}
    return operation.model_copy(update={"metadata": operation.metadata.model_copy(update={"labels": labels or None})})
