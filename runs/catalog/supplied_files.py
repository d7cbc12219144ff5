"""Which of the files that entries bring are stored."""

from collections.abc import Collection
from functools import cache

from kernelindex.lib.db.keyed import Among, KeyedQuery
from runs.catalog.wording import owner_of
from runs.manifests.entry import Entry
from runs.manifests.identity import digest_of_bytes
from runs.models import Artifact, OperationRevision, Run

_REFERENCE = "group__workload__revision__reference_file"
_NAMING_COLUMNS = ("implementation__source_file", "samples_file", "logs_file", _REFERENCE)
_references = KeyedQuery(
    lambda: OperationRevision.objects.filter(Among("reference_file")).values_list("reference_file")
)
_with_content = KeyedQuery(
    lambda: Artifact.objects.filter(Among("digest"), content__isnull=False).values_list("digest")
)


def files_to_add(entries: list[Entry]) -> dict[str, bytes]:
    """By digest. A submitter cannot supply what another's run lacks, which would change its page and its level."""
    digests = {content: digest_of_bytes(content) for entry in entries for content in entry.artifacts}
    missing = set(digests.values()) - _with_content.column(digests.values())
    if not missing:
        return {}
    # An export brings files that were accepted before.
    suppliers: dict[str, set[str]] = {}
    for entry in entries:
        supplier = "" if entry.published_at else owner_of(entry)
        suppliers.setdefault(supplier, set()).update(missing.intersection(map(digests.get, entry.artifacts)))
    accepted = {
        digest
        for supplier, brought in suppliers.items()
        for digest in (brought - _named_by_others(brought, supplier) if supplier and brought else brought)
    }
    return {digest: content for content, digest in digests.items() if digest in accepted}


def _named_by_others(digests: Collection[str], owner: str) -> set[str]:
    found, upstreams = set(), set()
    for column in _NAMING_COLUMNS:
        # No index leads from a problem to its runs, and most files are no problem's.
        wanted = _references.column(digests) if column == _REFERENCE else digests
        for digest, namer, source_kind in _runs_naming(column)(wanted):
            if namer != owner:
                found.add(digest)
                if column == _REFERENCE and source_kind == "upstream":
                    upstreams.add(digest)
    # An upstream's problem is its own public text, and a run that was timed against it cannot be rerun without it.
    return found - upstreams


@cache
def _runs_naming(column: str) -> KeyedQuery:
    return KeyedQuery(lambda: Run.objects.filter(Among(column)).values_list(column, "owner", "source__kind").distinct())
