"""Derive everything again from the stored facts: to repair the catalog, to check it, or after an upgrade."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from kernelindex.lib.batches import batched, in_batches
from kernelindex.lib.db.changes import Change, apply
from kernelindex.lib.garbage import collecting_rarely
from kernelindex.lib.large_set import LargeSet
from runs.catalog.derive.columns import run_changes, shared_manifest_changes
from runs.catalog.derive.fastest_known import all_fastest_known_ids, fastest_known_changes
from runs.catalog.derive.history import history_changes, withholding_changes
from runs.catalog.derive.index import all_terms, operation_changes, term_changes
from runs.catalog.derive.published import all_counted_operations, published_count_changes
from runs.catalog.derive.shapes import all_shape_changes
from runs.catalog.derive.standings import standing_changes
from runs.catalog.derive.submitted import licence_changes
from runs.catalog.derive.succession import stated_succession_changes, succession_changes
from runs.catalog.derive.tallies import all_tally_changes
from runs.catalog.transactions import writing
from runs.hooks import DERIVATIONS
from runs.models import ComparisonGroup, Implementation, Operation, Run


def recompute_ranks() -> int:
    """Rebuild every derived value. Returns how many rows were out of date."""
    return _rebuild(catalog_changes())


def recompute_totals() -> None:
    """What rests on stored ranks and columns. It is for a catalog whose damaged manifests stop `recompute_ranks`."""
    for steps in (_primitive_changes(), _index_changes()):
        with suppress(ValueError):
            _rebuild(steps)


def _rebuild(steps: Iterable[Iterable[Change]]) -> int:
    changed = LargeSet()
    with writing(), collecting_rarely():
        for changes in steps:
            changed.update(f"{change.row._meta.label} {change.row.pk}" for change in apply(changes))
    return len(changed)


def catalog_changes() -> Iterator[Iterable[Change]]:
    """A batch at a time. Each step reads what the steps before it have derived."""
    yield from shared_manifest_changes()
    for runs in in_batches(Run.objects.select_related("source")):
        yield run_changes(runs)
    for implementations in in_batches(Implementation.objects.only("key")):
        yield licence_changes([row.key for row in implementations])
    for runs in in_batches(Run.objects.only("external_id")):
        yield history_changes(Run, [run.id for run in runs])
        yield succession_changes([run.external_id for run in runs])
    yield stated_succession_changes()
    for operations in in_batches(Operation.objects.only("slug")):
        yield history_changes(Operation, [operation.slug for operation in operations])
    yield withholding_changes()
    for derivation in DERIVATIONS:
        yield from derivation()
    for groups in in_batches(ComparisonGroup.objects.only("key")):
        yield standing_changes([group.key for group in groups])
    yield from _primitive_changes()
    yield from _index_changes()


def _primitive_changes() -> Iterator[Iterable[Change]]:
    for ids in batched(all_fastest_known_ids()):
        yield fastest_known_changes(ids)
    yield all_tally_changes()
    yield from all_shape_changes()


def _index_changes() -> Iterator[Iterable[Change]]:
    for operations in in_batches(Operation.objects.only("slug")):
        yield operation_changes([operation.slug for operation in operations])
    for terms in batched(all_terms()):
        yield term_changes(terms)
    for slugs in batched(all_counted_operations()):
        yield published_count_changes(slugs)
