"""The envelope that every kind of manifest shares."""

from functools import cached_property
from typing import Final, Literal

from runs.manifests.fields import Name, Part, Text100, Text200, Text2000, Token
from runs.manifests.identity import canonical_json, digest_of_bytes

API_VERSION: Final = "kernelindex.dev/v1alpha1"


class Author(Part):
    name: Text200 | None = None
    github: Text100 | None = None


class SourceRef(Part):
    url: Text2000


class Metadata(Part):
    name: Name
    title: Text200 | None = None
    description: Text2000 | None = None
    labels: dict[Token, Text200] | None = None
    authors: list[Author] | None = None
    source_refs: list[SourceRef] | None = None

    @cached_property
    def text(self) -> str:
        return canonical_json(self.to_json())


class Manifest(Part):
    api_version: Literal["kernelindex.dev/v1alpha1"] = API_VERSION
    kind: str
    metadata: Metadata
    spec: Part

    @cached_property
    def identity(self) -> str:
        """The canonical text that the digest covers. Metadata is editorial and stays out."""
        spec = canonical_json(self.spec.to_json())
        return f'{{"apiVersion":"{self.api_version}","kind":"{self.kind}","spec":{spec}}}'

    @cached_property
    def digest(self) -> str:
        return digest_of_bytes(self.identity.encode())

    @property
    def title(self) -> str:
        return self.metadata.title or self.metadata.name

    def label(self, key: str) -> str:
        return (self.metadata.labels or {}).get(key, "")
