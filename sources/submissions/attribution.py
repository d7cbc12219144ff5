"""Makes what a reader found a submitter's own run, which can pass for nobody else's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache

from runs.manifests.base import Manifest
from runs.manifests.entry import Entry, Skipped
from runs.manifests.identity import digest_of_json
from runs.manifests.operation import SLUG_LABEL, OperationSpec
from runs.manifests.protocol import BenchmarkProtocol
from runs.manifests.provenance import RERUN_SOURCE, SourceInfo
from runs.manifests.run import SourceNative
from runs.manifests.scope import make_scope, scope_of, with_scope
from runs.policy.ranking import is_strict
from sources.kit.privacy import names_a_home
from sources.registry import UPSTREAMS

SOURCE = SourceInfo(slug="submissions", name="Submitted to KernelIndex", kind="file")
# With these, a new operation would move into another's page, or take its number.
_PLACING_LABELS = (SLUG_LABEL, "level", "problem")


@dataclass
class Adoption:
    owner: str
    username: str
    machine: str
    licence: str
    now: datetime
    # Whether the submitter wrote the manifests, and not one of our readers.
    is_ready_made: bool
    find_manifest: Callable[[str], Manifest | None]

    def __post_init__(self) -> None:
        self._is_published = lru_cache(4096)(lambda digest: self.find_manifest(digest) is not None)
        self._protocols: dict[str, BenchmarkProtocol] = {}
        self._has_home: dict[object, bool] = {}

    def adopt(self, entry: Entry) -> Entry | Skipped:
        if fault := self._fault_of(entry):
            return Skipped(
                entry.run.title if self.is_ready_made else f"{entry.operation.title}, {entry.implementation.title}",
                fault,
            )
        scope = self._scope_for(entry.protocol)
        if entry.protocol.digest not in self._protocols:
            self._protocols[entry.protocol.digest] = with_scope(entry.protocol, scope)
        protocol, spec = self._protocols[entry.protocol.digest], entry.run.spec
        native = (spec.source_native or SourceNative(source=SOURCE.slug)).model_copy(
            update={"source": SOURCE.slug, "external_id": self._external_id(entry, scope)}
        )
        spec = spec.model_copy(update={"protocol_digest": protocol.digest, "source_native": native})
        is_anothers = self.is_ready_made and self._is_published(entry.implementation.digest)
        return replace(
            entry,
            run=entry.run.model_copy(update={"spec": spec}),
            protocol=protocol,
            operation=_unplaced(entry.operation) if self.is_ready_made else entry.operation,
            project=None if is_anothers else entry.project,
            source=SOURCE,
            credit=self.username,
            provenance=entry.provenance.model_copy(
                update={"owner": self.owner, "machine": self.machine, "licence": self.licence}
            ),
        )

    def _scope_for(self, protocol: BenchmarkProtocol) -> str:
        told_apart = None if self.is_ready_made else scope_of(protocol)
        return make_scope("submitter", self.owner, told_apart or make_scope("machine", self.machine.casefold()))

    def _external_id(self, entry: Entry, scope: str) -> str:
        """The same case, measured again on the same machine, supersedes the earlier run."""
        own = entry.run.external_id.removeprefix(f"{scope}/").removeprefix(f"{scope_of(entry.protocol)}/")
        case = [entry.workload.digest, entry.implementation.digest, entry.environment.digest, entry.protocol.digest]
        return f"{scope}/{own if 0 < len(own) < 450 else digest_of_json([own] if own else case)[-24:]}"

    def _fault_of(self, entry: Entry) -> str:
        native = entry.run.spec.source_native
        if self.is_ready_made:
            if native and (native.source in UPSTREAMS or native.source == RERUN_SOURCE):
                return f"it claims to be from {native.source}, which a submission cannot; remove its sourceNative"
            if is_strict(entry.protocol):
                return "it claims this site's own harness; send the file that kernelindex-runner wrote instead"
            if scope_of(entry.protocol) not in (None, self._scope_for(entry.protocol)):
                return "its protocol's notes carry the scope of another machine or submitter"
        if entry.run.observed_at > self.now + timedelta(days=1):
            return "it is dated in the future"
        shared = filter(
            None,
            (entry.operation, entry.workload, entry.implementation, entry.protocol, entry.environment, entry.project),
        )
        parts: list[Manifest | bytes] = [*shared, *entry.artifacts]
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


def _unplaced(operation: OperationSpec) -> OperationSpec:
    labels = {name: value for name, value in (operation.metadata.labels or {}).items() if name not in _PLACING_LABELS}
    return operation.model_copy(update={"metadata": operation.metadata.model_copy(update={"labels": labels or None})})
