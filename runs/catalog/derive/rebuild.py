"""Derive everything again from the manifests: to repair the catalog, or to check it."""

from collections.abc import Iterator

from kernelindex.lib.batches import batched, in_batches
from runs.catalog import rows
from runs.catalog.derive.changes import Change, apply, compare
from runs.catalog.derive.history import history_changes, withholding_changes
from runs.catalog.derive.index import all_terms, operation_changes, term_changes
from runs.catalog.derive.standings import standing_changes
from runs.catalog.derive.succession import succession_changes
from runs.manifests.entry import Entry
from runs.models import ComparisonGroup, Environment, Operation, Run, Workload
from runs.transactions import writing


def recompute_ranks() -> int:
    """Rebuild every rank, record, caveat and evidence level. Returns how many rows were out of date."""
    with writing():
        return len({change.row.pk for changes in catalog_changes() for change in apply(changes)})


def catalog_changes() -> Iterator[Iterator[Change]]:
    """A step at a time, each of which builds on the ones before."""
    for runs in in_batches(Run.objects.with_manifests()):
        yield _column_changes(runs)
        yield history_changes(Run, [run.id for run in runs])
        yield succession_changes([run.external_id for run in runs])
    for operations in in_batches(Operation.objects.only("slug")):
        yield history_changes(Operation, [operation.slug for operation in operations])
    yield withholding_changes()
    for groups in in_batches(ComparisonGroup.objects.only("key")):
        yield standing_changes([group.key for group in groups])
    for operations in in_batches(Operation.objects.only("slug")):
        yield operation_changes([operation.slug for operation in operations])
    for terms in batched(all_terms()):
        yield term_changes(terms)


def _column_changes(runs: list[Run]) -> Iterator[Change]:
    shared: dict[Workload | Environment, Entry] = {}
    for run in runs:
        entry, group = run.to_entry(), run.group
        yield from compare(run, rows.run_columns(entry))
        shared |= {group.workload: entry, group.environment: entry}
    for row, entry in shared.items():
        due = rows.workload_row(entry) if isinstance(row, Workload) else rows.environment_row(entry)
        yield from compare(row, {"terms": due.terms})
