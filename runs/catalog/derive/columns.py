"""The columns that are copied out of manifests, worked out again from the manifests alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

from django.db import models
from django.db.models import Min, QuerySet
from django.utils import timezone

from kernelindex.lib.batches import batched, in_batches
from kernelindex.lib.db.changes import Change, Columns, compare, compare_by_key
from kernelindex.lib.db.keyed import Among, KeyedQuery, rows_by_key
from runs.catalog import rows, voices
from runs.catalog.derive.submitted import missing_row_changes, project_changes
from runs.manifests.entry import Entry, InconsistentEntry
from runs.manifests.provenance import RERUN_SOURCE
from runs.models import (
    ComparisonGroup,
    Device,
    Environment,
    Implementation,
    Operation,
    OperationRevision,
    Project,
    Protocol,
    Run,
    Workload,
)
from runs.models.manifests import SITE, shown_row

_workloads_with_pages = KeyedQuery(
    lambda: (
        Workload.objects.filter(Among("digest"))
        .select_related("revision")
        .only("digest", "owner", "case_key", "revision__operation")
    )
)
_owned_implementations = KeyedQuery(lambda: Implementation.objects.filter(Among("digest")).only("digest", "owner"))


def shared_manifest_changes() -> Iterator[Iterable[Change]]:
    """A batch at a time. A row comes before those that name it."""
    yield from operation_page_changes(OperationRevision.objects.all())
    yield device_changes(Environment.objects.all())
    for workloads in in_batches(Workload.objects.all()):
        yield workload_changes(workloads)
    tables: list[tuple[Any, Any]] = [
        (OperationRevision, rows.revision_columns),
        (Project, rows.project_columns),
        (Environment, rows.environment_columns),
    ]
    for model, columns_of in tables:
        for batch in in_batches(model.objects.all()):
            yield [change for row in batch for change in compare(row, columns_of(row.manifest))]
    yield from missing_row_changes()
    sites_marks = voices.marks_of_the_sites_projects()
    for implementations in in_batches(Implementation.objects.select_related("project")):
        yield implementation_changes(implementations)
        yield project_changes(implementations, sites_marks)


def run_changes(runs: list[Run]) -> Iterator[Change]:
    """Of these runs, and of the comparison groups that they belong in."""
    groups, entries = {}, list(entries_of(runs))
    workloads = voices.rows_by_digest(_workloads_with_pages({entry.workload.digest for entry in entries}))
    implementations = voices.rows_by_digest(_owned_implementations({entry.implementation.digest for entry in entries}))
    for run, entry in zip(runs, entries, strict=True):
        if entry.run.digest != run.digest:
            raise InconsistentEntry(f"the spec of {run} is not the one that was published")
        voice = voices.RERUNS if run.source_id == RERUN_SOURCE else run.owner
        workload = shown_row(workloads[entry.workload.digest], voice)
        implementation = _implementation_of(run, implementations[entry.implementation.digest])
        links = {"operation_id": workload.revision.operation_id, "implementation_id": implementation.key}
        groups[entry.comparison_key] = rows.group_columns(entry, workload)
        yield from compare(run, rows.run_columns(entry, workload) | links)
        if not (entry.run.external_id or entry.provenance.is_relayed):
            yield from compare(run, {"supersedes": None, "superseded_by": None})
    yield from compare_by_key(ComparisonGroup, groups)


def _implementation_of(run: Run, worded: list[Implementation]) -> Implementation:
    """A rerun stays with the submitter whose run it repeats."""
    current = next((row for row in worded if row.key == run.implementation_id), None)
    return shown_row(worded, current.owner if current and run.source_id == RERUN_SOURCE else run.owner)


def entries_of(runs: list[Run]) -> Iterator[Entry]:
    """Each run with the manifests that its spec names, in their first words. Load the runs with their source."""
    specs = [run.manifest.spec for run in runs]
    workloads = _manifests(Workload, {spec.workload_digest for spec in specs})
    operations = _manifests(OperationRevision, {each.spec.operation_spec_digest for each in workloads.values()})
    implementations = _manifests(Implementation, {spec.implementation_digest for spec in specs})
    protocols = _manifests(Protocol, {spec.protocol_digest for spec in specs})
    environments = _manifests(Environment, {spec.environment_digest for spec in specs})
    for run, spec in zip(runs, specs, strict=True):
        workload = workloads[spec.workload_digest]
        yield Entry(
            run=run.manifest,
            operation=operations[workload.spec.operation_spec_digest],
            workload=workload,
            implementation=implementations[spec.implementation_digest],
            protocol=protocols[spec.protocol_digest],
            environment=environments[spec.environment_digest],
            source=run.source.info,
            provenance=run.provenance,
        )


def _manifests(model: Any, digests: set[str]) -> dict[str, Any]:
    found = {key: row.manifest for key, row in rows_by_key(model, digests).items()}
    if missing := digests - found.keys():
        raise InconsistentEntry(f"the {model._meta.verbose_name} {min(missing)} is missing")
    return found


def workload_changes(workloads: list[Workload]) -> Iterator[Change]:
    revisions = _revisions({row.manifest.spec.operation_spec_digest for row in workloads})
    for row in workloads:
        revision = shown_row(revisions[row.manifest.spec.operation_spec_digest], row.owner)
        yield from compare(row, rows.workload_columns(row.manifest, revision.manifest) | {"revision_id": revision.key})


def implementation_changes(implementations: list[Implementation]) -> Iterator[Change]:
    revisions = _revisions({row.manifest.spec.operation.spec_digest for row in implementations})
    for row in implementations:
        revision = shown_row(revisions[row.manifest.spec.operation.spec_digest], row.owner)
        yield from compare(row, rows.implementation_columns(row.manifest) | {"revision_id": revision.key})


def _revisions(digests: set[str]) -> dict[str, list[OperationRevision]]:
    found = voices.rows_by_digest(OperationRevision.objects.filter(digest__in=digests))
    if missing := digests - found.keys():
        raise InconsistentEntry(f"the operation revision {min(missing)} is missing")
    return found


def operation_page_changes(revisions: QuerySet[OperationRevision]) -> Iterator[Iterable[Change]]:
    """Give all the revisions of each page."""
    runs = Run.objects.filter(implementation__revision__in=revisions)
    first_published = dict(runs.values_list("implementation__revision").annotate(Min("published_at")))
    now = timezone.now()
    dated = [
        (
            first_published.get(row.key, now),
            rows.operation_slug(row.manifest),
            (row.owner, rows.operation_columns(row.manifest)),
        )
        for batch in in_batches(revisions)
        for row in batch
    ]
    descriptions = defaultdict(list)
    for _, slug, description in sorted(dated, key=itemgetter(0)):
        descriptions[slug].append(description)
    for slugs in batched(descriptions):
        yield _described_by_one(Operation, {slug: descriptions[slug] for slug in slugs})


def device_changes(environments: QuerySet[Environment]) -> Iterator[Change]:
    """Give all the environments of each device."""
    descriptions = defaultdict(list)
    for batch in in_batches(environments):
        for row in batch:
            hardware = row.manifest.spec.hardware
            descriptions[rows.device_slug(hardware)].append((row.owner, rows.device_columns(hardware)))
    yield from _described_by_one(Device, descriptions)


def _described_by_one(
    model: type[models.Model], descriptions: dict[str, list[tuple[str, Columns]]]
) -> Iterator[Change]:
    """Several manifests share an operation or a device, and the first of the site's, or else of all, described it.

    Which one that was is not stored, so the row is compared with the one that it resembles most, or the first of those.
    """
    stored = model._default_manager.in_bulk(descriptions)

    def differences(slug: str, columns: Columns) -> int:
        return sum(getattr(stored.get(slug), name, None) != value for name, value in columns.items())

    def closest(slug: str) -> Columns:
        sites = [columns for owner, columns in descriptions[slug] if owner == SITE]
        candidates = sites or [columns for _, columns in descriptions[slug]]
        return min(candidates, key=lambda columns: differences(slug, columns))

    yield from compare_by_key(model, {slug: closest(slug) for slug in descriptions})
