"""Check the stored catalog against what its manifests say."""

from collections.abc import Iterator
from itertools import chain

from django.db.models import Exists, OuterRef

from kernelindex.lib.batches import in_batches
from kernelindex.lib.db.hashed_keys import hashed_key
from runs.catalog.derive.columns import entries_of
from runs.catalog.derive.rebuild import catalog_changes
from runs.catalog.transactions import snapshot
from runs.hooks import CATALOG_CHECKS
from runs.manifests.entry import InconsistentEntry
from runs.manifests.identity import digest_of_bytes
from runs.models import Artifact, EnvironmentWords, Run, StoredManifest
from runs.models.links import unchecked_keys
from runs.models.manifests import SHARED_MANIFESTS


def find_differences() -> Iterator[str]:
    """One line for each stored value that is not what it should be. Changes nothing."""
    with snapshot():
        damage = list(_broken_links()) or list(_damaged_manifests())
        yield from damage
        yield from _damaged_artifacts()
        yield from _damaged_environment_words()
        # Ranks derived from damaged manifests would mean nothing.
        if not damage:
            yield from _stale_values()
            for check in CATALOG_CHECKS:
                yield from check()


def _broken_links() -> Iterator[str]:
    for key in unchecked_keys():
        is_stored = Exists(key.related_model._default_manager.filter(pk=OuterRef(key.attname)))
        linked = key.model._default_manager.filter(**{f"{key.name}__isnull": False})
        for row, target in linked.exclude(is_stored).values_list("pk", key.attname):
            yield f"{key.model._meta.verbose_name} {row}: its {key.name} {target} is not stored"


def _damaged_manifests() -> Iterator[str]:
    for model in SHARED_MANIFESTS:
        for stored in in_batches(model._default_manager.all()):
            yield from filter(None, map(_damage_to_manifest, stored))
    for runs in in_batches(Run.objects.select_related("source")):
        damage = list(filter(None, map(_damage_to_manifest, runs)))
        yield from damage
        # A batch is quicker to load whole. Its runs are tried one by one only to name the one at fault.
        if not damage and _damage_to_links(runs):
            yield from (f"run {run.id}: {cause}" for run in runs if (cause := _damage_to_links([run])))


def _damage_to_manifest(row: StoredManifest) -> str | None:
    name = f"{row._meta.verbose_name} {row.digest}"
    try:
        actual = row.manifest.digest
    except (ValueError, KeyError, TypeError):
        return f"{name}: the stored text is no valid manifest"
    return None if actual == row.digest else f"{name}: its spec has the digest {actual}"


def _damage_to_links(runs: list[Run]) -> str | None:
    try:
        list(entries_of(runs))
    except InconsistentEntry as error:
        return str(error)
    except (ValueError, KeyError, TypeError):
        return "its provenance, or a manifest that it names, is damaged"
    return next((f"its id should be {run.manifest.id}" for run in runs if run.id != run.manifest.id), None)


def _damaged_artifacts() -> Iterator[str]:
    for artifacts in in_batches(Artifact.objects.exclude(content=None)):
        for artifact in artifacts:
            if (actual := digest_of_bytes(artifact.data)) != artifact.digest:
                yield f"artifact {artifact.digest}: its content has the digest {actual}"


def _damaged_environment_words() -> Iterator[str]:
    for key, text in EnvironmentWords.objects.values_list("id", "metadata"):
        if hashed_key(text) != key:
            yield f"environment words {key}: the stored text is not the one that was published"


def _stale_values() -> Iterator[str]:
    # A group or a lineage that spans two batches is derived twice.
    changes = chain.from_iterable(catalog_changes())
    yield from dict.fromkeys(line for change in changes for line in change.describe())
