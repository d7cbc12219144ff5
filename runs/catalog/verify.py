"""Check the stored catalog against what its manifests say."""

from collections.abc import Iterator

from kernelindex.lib.batches import in_batches
from runs.catalog.derive.rebuild import catalog_changes
from runs.hooks import CATALOG_CHECKS
from runs.manifests.entry import InconsistentEntry
from runs.manifests.identity import digest_of_bytes
from runs.models import Artifact, Run, StoredManifest
from runs.models.manifests import SHARED_MANIFESTS
from runs.transactions import snapshot


def find_differences() -> Iterator[str]:
    """One line for each stored value that is not what it should be. Changes nothing."""
    with snapshot():
        damaged = False
        for difference in _damaged_manifests():
            damaged = True
            yield difference
        for artifacts in in_batches(Artifact.objects.exclude(content=None)):
            for artifact in artifacts:
                if (actual := digest_of_bytes(artifact.data)) != artifact.digest:
                    yield f"artifact {artifact.digest}: its content has the digest {actual}"
        # Ranks derived from damaged manifests would mean nothing.
        if not damaged:
            yield from _stale_values()
            for check in CATALOG_CHECKS:
                yield from check()


def _damaged_manifests() -> Iterator[str]:
    for model in SHARED_MANIFESTS:
        for stored in in_batches(model._default_manager.all()):
            yield from filter(None, map(_damage, stored))
    for runs in in_batches(Run.objects.with_manifests()):
        yield from filter(None, (_damage(run) or _broken_link(run) for run in runs))


def _damage(row: StoredManifest) -> str | None:
    name = f"{row._meta.verbose_name} {row.digest}"
    try:
        actual = row.manifest.digest
    except (ValueError, KeyError, TypeError):
        return f"{name}: the stored text is no valid manifest"
    return None if actual == row.digest else f"{name}: its spec has the digest {actual}"


def _broken_link(run: Run) -> str | None:
    try:
        run.to_entry()
    except InconsistentEntry as error:
        return f"run {run.id}: {error}"
    except (ValueError, KeyError, TypeError):
        return f"run {run.id}: its provenance, or a manifest that it names, is damaged"
    return None if run.manifest.id == run.id else f"run {run.id}: its id should be {run.manifest.id}"


def _stale_values() -> Iterator[str]:
    # A lineage that spans two batches is derived twice.
    seen: set[str] = set()
    for changes in catalog_changes():
        for change in changes:
            row = change.row
            if change.fate != "update":
                yield f"{row._meta.verbose_name} {row}: " + (
                    "is missing" if change.fate == "insert" else "is out of date"
                )
            for name, derived in change.derived.items():
                line = f"{row._meta.verbose_name} {row.pk}: {name} is {getattr(row, name)}, should be {derived}"
                if line not in seen:
                    seen.add(line)
                    yield line
