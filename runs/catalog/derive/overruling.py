"""What follows when the site's words replace a submitter's. These are steps of a rebuild, on fewer rows."""

from collections.abc import Collection

from django.db.models import Q

from kernelindex.lib.batches import in_batches
from kernelindex.lib.db.changes import apply
from runs.catalog import voices
from runs.catalog.derive import columns
from runs.catalog.derive.index import update_index
from runs.catalog.derive.published import published_count_changes
from runs.catalog.derive.standings import rank_groups
from runs.catalog.derive.submitted import licence_changes, project_changes
from runs.models import Implementation, OperationRevision, Run, Workload
from runs.models.manifests import SITE


def move_to_the_sites_rows(operation_digests: Collection[str]) -> None:
    """All runs of these operations, with their groups and pages."""
    revisions = OperationRevision.objects.filter(digest__in=operation_digests)
    runs = Run.objects.filter(group__workload__revision__in=revisions)
    pages = {*runs.values_list("operation", flat=True), *revisions.values_list("operation", flat=True)}
    for changes in columns.operation_page_changes(OperationRevision.objects.filter(operation__in=pages)):
        apply(changes)
    for workloads in in_batches(Workload.objects.filter(revision__in=revisions)):
        apply(columns.workload_changes(workloads))
    for batch in in_batches(runs.select_related("source")):
        apply(columns.run_changes(batch))
    for implementations in in_batches(Implementation.objects.filter(revision__in=revisions)):
        apply(columns.implementation_changes(implementations))
        apply(licence_changes([row.key for row in implementations]))
    rank_groups(set(runs.values_list("group", flat=True)))
    update_index(pages)
    apply(published_count_changes(pages))


def leave_the_sites_projects() -> set[str]:
    """For when the site has got a new project. Returns the groups whose counts that changes."""
    submitted = Implementation.objects.filter(~Q(owner=SITE), project__isnull=False).select_related("project")
    groups: set[str] = set()
    for batch in in_batches(submitted):
        left = [change.row.pk for change in apply(project_changes(batch, voices.marks_of_the_sites_projects()))]
        groups.update(Run.objects.filter(implementation__in=left).values_list("group", flat=True))
    return groups
