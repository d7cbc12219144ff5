"""What differs when manifests come from a user: limits, privacy, and files that come with them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from runs.manifests.identity import digest_of_bytes
from runs.manifests.implementation import ImplementationRevision
from runs.manifests.intake import detect_encoding
from runs.manifests.operation import OperationSpec
from runs.manifests.parse import ManifestError
from sources.kit.files import SizeBudget, check_result_count
from sources.kit.privacy import base_name, names_a_home
from sources.kit.reader import ReadError, ReadRequest
from sources.readers.manifests.documents import is_yaml
from sources.readers.manifests.spool import Spool
from sources.readers.manifests.yaml_text import MAX_UPLOADED_VALUES, count_values

_RUN = re.compile(r"""kind["']? ?: ?["']?BenchmarkRun""")


def check_limits(paths: Sequence[Path]) -> None:
    """Before any parsing, so that too large an upload is refused at once."""
    budget, runs, yaml_values = SizeBudget(), 0, 0
    for path in paths:
        text = budget.read(path)
        runs += sum(1 for _ in _RUN.finditer(text))
        check_result_count(runs, path)
        if is_yaml(path, text):
            yaml_values += count_values(text)
        if yaml_values > MAX_UPLOADED_VALUES:
            raise ReadError(
                f"{path}: the upload has more than {MAX_UPLOADED_VALUES:,} values in YAML, which is the limit; "
                "JSON Lines may hold more"
            )


def refuse_homes(value: Any, path: tuple[str, ...] = ()) -> None:
    """Taking one out would change the digest by which other manifests name this one."""
    if isinstance(value, str) and names_a_home(value):
        raise ManifestError(f"{'.'.join(path)}: it names a home directory, which is never published; take it out")
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            refuse_homes(key, path)
            refuse_homes(item, (*path, str(key)))


def store_attachments(request: ReadRequest, spool: Spool) -> None:
    named = set(_named_files(request, spool)) if request.attachments else set()
    for name, content in request.attachments.items():
        digest = digest_of_bytes(content)
        if digest not in named:
            raise ReadError(
                f"{base_name(name)}: no manifest names this file's digest, {digest}, as source, samples or reference; "
                "was it edited, or saved with other line endings?"
            )
        if names_a_home(content.decode(detect_encoding(content), errors="replace")):
            raise ReadError(
                f"{base_name(name)}: it names a home directory, which is never published; "
                "take that out, and give the manifest the file's new digest"
            )
        spool.put("Artifact", digest, base_name(name), content)


def _named_files(request: ReadRequest, spool: Spool) -> Iterator[str]:
    implementations, operations = set(), set()
    for _, run in spool.unused("BenchmarkRun"):
        yield from (ref.digest for ref in run.spec.artifacts().values())
        implementations.add(run.spec.implementation_digest)
    # A run may name an implementation, and that an operation, which the catalog already has.
    manifests = [manifest for _, manifest in spool.unused("ImplementationRevision")]
    for manifest in [*manifests, *map(request.find_manifest, implementations)]:
        if isinstance(manifest, ImplementationRevision):
            operations.add(manifest.spec.operation.spec_digest)
            if manifest.spec.source:
                yield manifest.spec.source.content_digest
    manifests = [manifest for _, manifest in spool.unused("OperationSpec")]
    for manifest in [*manifests, *map(request.find_manifest, operations)]:
        if isinstance(manifest, OperationSpec) and manifest.reference_file:
            yield manifest.reference_file.digest
