"""The lines that an export holds beside its manifests. docs/operators/export-format.md describes the file."""

import base64
from typing import Any, Final, Literal, Self

from pydantic import AwareDatetime

from runs.manifests.base import Metadata
from runs.manifests.fields import Count, Digest, Part, Slug, Text100
from runs.manifests.identity import digest_of_bytes
from runs.manifests.intake import check_value
from runs.manifests.notes import PublicNote
from runs.manifests.parse import ManifestError, parse_part
from runs.manifests.provenance import Event, Provenance, SourceInfo

V1: Final = "kernelindex.dev/export/v1"
V2: Final = "kernelindex.dev/export/v2"
# All that a publication could hold in v1. Whatever is added to it later makes its line a v2.
_V1_FIELDS = {
    *("apiVersion", "kind", "run", "source", "project", "publishedAt", "provenance", "credit"),
    *("environmentMetadata", "events", "operationEvents"),
}
_V1_PROVENANCE = {
    *("reader", "owner", "machine", "licence", "recorded", "imported", "problemChanged", "problemChangeUrl"),
    *("undated", "restated", "isLocal", "remarks"),
}
_V1_EVENTS = {
    *("retracted", "restored", "disputed", "dispute_closed", "withheld", "released", "warned", "warning_removed"),
    *("vanished", "reappeared", "cleared", "held_again"),
}
_REASON_LEFT_OUT = "A snapshot holds no reasons. The site that made it has this one."


class ExportLine(Part):
    api_version: Literal["kernelindex.dev/export/v1", "kernelindex.dev/export/v2"] = V1


class Header(ExportLine):
    kind: Literal["CatalogExport"] = "CatalogExport"
    # Tells a whole file from one that was cut off between two lines.
    lines: Count


class SourceLine(ExportLine):
    kind: Literal["Source"] = "Source"
    source: SourceInfo


class ArtifactLine(ExportLine):
    kind: Literal["Artifact"] = "Artifact"
    digest: Digest
    base64: str

    @classmethod
    def of(cls, content: bytes) -> Self:
        return cls(digest=digest_of_bytes(content), base64=base64.b64encode(content).decode())

    def content(self) -> bytes:
        content = base64.b64decode(self.base64, validate=True)
        if digest_of_bytes(content) != self.digest:
            raise ValueError(f"the artifact's content does not have the digest {self.digest}")
        return content


class PublicationLine(ExportLine):
    """All that the catalog knows about one run beyond its manifests."""

    kind: Literal["Publication"] = "Publication"
    run: Digest
    source: Slug
    project: Digest | None = None
    sender: Digest | None = None
    published_at: AwareDatetime
    provenance: Provenance
    credit: Text100 | None = None
    environment_metadata: Metadata | None = None
    # By digest: its submitter's words, where a manifest's line has those of an earlier one.
    own_metadata: dict[Digest, Metadata] | None = None
    events: list[Event] | None = None
    operation_events: list[Event] | None = None
    notes: list[PublicNote] | None = None

    def without_users_words(self) -> Self:
        """The same, whatever becomes of any account. A reason is left out too, since it may name someone."""

        def without_reasons(events: list[Event] | None) -> list[Event] | None:
            return events and [event.model_copy(update={"reason": _REASON_LEFT_OUT}) for event in events]

        # With no name at all, a site that imports the line would take the account for deleted.
        owner = self.provenance.owner
        left = {
            "credit": f"submitter {owner[:8]}" if owner else None,
            "events": without_reasons(self.events),
            "operation_events": without_reasons(self.operation_events),
            "notes": None,
        }
        return self.model_copy(update=left)

    def to_json(self) -> dict[str, Any]:
        """In the oldest version that can hold it, so that older programs read all that they can."""
        line = super().to_json()
        kinds = {event.kind for event in (*(self.events or ()), *(self.operation_events or ()))}
        fits_v1 = line.keys() <= _V1_FIELDS and line["provenance"].keys() <= _V1_PROVENANCE and kinds <= _V1_EVENTS
        return line | {"apiVersion": self.api_version if fits_v1 else V2}


_LINE_KINDS: dict[str, type[ExportLine]] = {
    "CatalogExport": Header,
    "Source": SourceLine,
    "Artifact": ArtifactLine,
    "Publication": PublicationLine,
}


def parse_export_line(document: dict[str, Any]) -> ExportLine:
    if document["apiVersion"] not in (V1, V2):
        raise ManifestError(f"this KernelIndex reads up to {V2}; upgrade it to read a newer export")
    if (kind := str(document.get("kind"))) not in _LINE_KINDS:
        raise ManifestError(f"an export has no lines of kind {kind[:60]!r}; is it from a newer KernelIndex?")
    check_value(document)
    return parse_part(_LINE_KINDS[kind], document)
