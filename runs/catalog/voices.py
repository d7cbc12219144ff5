"""Whose words a run is shown with: the site's where its own sources have the manifest, and else its submitter's.

A digest covers no title, label, author or project. So each voice that words a manifest has a row for it. The first row
has the digest as its key, and passes to the site as soon as the site has the manifest too.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TypeVar

from runs.manifests.base import Manifest
from runs.manifests.identity import NAME_LENGTH, SLUG_DIGITS, digest_of_json, make_name, make_slug
from runs.manifests.implementation import SoftwareProject
from runs.models import Project
from runs.models.manifests import SITE, WordedManifest
from runs.policy.projects import KNOWN_PROJECTS, marks_of

R = TypeVar("R", bound=WordedManifest)
M = TypeVar("M", bound=Manifest)
_TAG_DIGITS = 6
# Owns a submitter's workload without its stated primitive, for the site's reruns. They bear out a time and no
# statement, and one group holds those of every submitter's kernel.
RERUNS = "(reruns)"


def rows_by_digest(rows: Iterable[R]) -> dict[str, list[R]]:
    found: dict[str, list[R]] = defaultdict(list)
    for row in rows:
        found[row.digest].append(row)
    return found


def own_key(digest: str, owner: str) -> str:
    return digest_of_json([digest, owner])


def tagged(name: str, owner: str) -> str:
    """For an address that another voice has taken. It leaves room for a slug's digits."""
    room = NAME_LENGTH - SLUG_DIGITS - _TAG_DIGITS - 2
    return make_name(name[:room], digest_of_json([name, owner])[-_TAG_DIGITS:])


def under_free_name(manifest: M, owner: str, taken_slugs: Collection[str]) -> M:
    while make_slug(manifest.metadata.name, manifest.digest) in taken_slugs:
        manifest = with_metadata(manifest, name=tagged(manifest.metadata.name, owner), title=manifest.title)
    return manifest


def with_metadata(manifest: M, **changes: object) -> M:
    return manifest.model_copy(update={"metadata": manifest.metadata.model_copy(update=changes)})


def marks_of_the_sites_projects() -> set[str]:
    known = [marks_of(project.name, repository=project.repository) for project in KNOWN_PROJECTS]
    return set().union(*known, *(_marks(row.manifest) for row in Project.objects.filter(owner=SITE)))


def passes_for_one_of(project: SoftwareProject, marks: Iterable[str]) -> bool:
    return not _marks(project).isdisjoint(marks)


def _marks(project: SoftwareProject) -> set[str]:
    names = (project.spec.name, project.shown_name, project.metadata.name)
    return {project.digest, *marks_of(*names, repository=project.spec.repository)}
