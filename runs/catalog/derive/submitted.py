"""What follows for an implementation from whose it is."""

from collections.abc import Collection, Iterable, Iterator
from uuid import UUID

from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber

from kernelindex.lib.db.changes import Change, compare
from kernelindex.lib.db.keyed import Among, KeyedQuery
from runs.catalog import rows, voices
from runs.hooks import TITLE_FINDERS
from runs.manifests.base import Metadata
from runs.manifests.identity import make_name
from runs.manifests.implementation import BASELINE_LABELS, ImplementationRevision
from runs.models import Implementation, Run
from runs.models.manifests import SITE, shown_row
from runs.models.run_queries import OF_A_PROJECT

_outside_projects = KeyedQuery(lambda: _own_submissions().exclude(OF_A_PROJECT))
# A project has a run for every commit, so only its last is loaded.
_AGE = Window(RowNumber(), partition_by="implementation", order_by=["is_off_main", "-published_at", "-id"])
_last_of_projects = KeyedQuery(lambda: _own_submissions().filter(OF_A_PROJECT).annotate(age=_AGE).filter(age=1))
_granted_licences = KeyedQuery(lambda: Implementation.objects.filter(Among("key")).only("granted_licence"))


def missing_row_changes() -> Iterator[Iterable[Change]]:
    """Release 9d333d0 kept one row for all who sent a kernel. Each of the others gets their own."""
    sharing = Run.objects.exclude(owner=SITE).exclude(implementation__owner=SITE)
    named = sharing.exclude(owner=F("implementation__owner")).order_by("published_at", "id")
    latest = {(digest, owner): run for digest, owner, run in named.values_list("implementation__digest", "owner", "id")}
    for (digest, owner), run_id in latest.items():
        stored = list(Implementation.objects.filter(digest=digest))
        if (first := shown_row(stored, owner)).owner in (SITE, owner):
            continue
        manifest = voices.under_free_name(_as_previewed(first, run_id), owner, {row.slug for row in stored})
        columns = rows.stored_text(manifest) | rows.implementation_columns(manifest)
        key = voices.own_key(digest, owner)
        yield [Change("insert", Implementation(key=key, owner=owner, revision_id=first.revision_id, **columns))]


def _as_previewed(first: Implementation, run_id: UUID) -> ImplementationRevision:
    """Of the words that its sender gave, only the title was kept, in their preview."""
    manifest: ImplementationRevision = first.manifest
    title = next(filter(None, (find(run_id) for find in TITLE_FINDERS)), first.title)
    if title == first.title:
        return manifest
    metadata = Metadata(name=make_name(title), title=title, labels=BASELINE_LABELS if first.is_baseline else None)
    return manifest.model_copy(update={"metadata": metadata})


def project_changes(implementations: list[Implementation], sites_marks: set[str]) -> Iterator[Change]:
    """An implementation leaves a project that is another's, or that passes for one of the site's."""
    for row in implementations:
        if (project := row.project) is None:
            continue
        is_lookalike = row.owner != SITE and voices.passes_for_one_of(project.manifest, sites_marks)
        if project.owner != row.owner or is_lookalike:
            yield from compare(row, {"project_id": None})


def licence_changes(keys: Collection[str]) -> Iterator[Change]:
    """The licence of an implementation's latest submission. A branch counts only while there is no other."""
    given = [*_outside_projects(keys), *_last_of_projects(keys)]
    given.sort(key=lambda run: (not run.is_off_main, run.provenance.submitted_at or run.published_at, run.id))
    licences = {run.implementation_id: run.provenance.licence or "" for run in given}
    for row in _granted_licences(keys):
        yield from compare(row, {"granted_licence": licences.get(row.key, "")})


def _own_submissions() -> QuerySet[Run]:
    runs = Run.objects.filter(Among("implementation"), owner=F("implementation__owner")).exclude(owner=SITE)
    return runs.only("implementation", "provenance_json", "published_at", "is_off_main")
