"""Stores what many runs share, each thing once: sources, manifests and comparison groups."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from django.db import models

from kernelindex.lib.db import bulk
from runs.catalog import rows
from runs.manifests.entry import Entry
from runs.models import (
    ComparisonGroup,
    Credit,
    Device,
    Environment,
    Implementation,
    Operation,
    OperationRevision,
    Project,
    Protocol,
    Run,
    Source,
    Workload,
)

M = TypeVar("M", bound=models.Model)


def store_sources(entries: list[Entry]) -> None:
    for info in {entry.source for entry in entries}:
        row, known = rows.source_row(info), Source.objects.filter(slug=info.slug).first()
        # A loose file may name a source, but only the source's own reader describes it.
        if known is None or (info.kind == "upstream" and known.info != info):
            row.save()


def store_credits(entries: list[Entry]) -> None:
    names = {entry.provenance.owner: entry.credit for entry in entries if entry.credit is not None}
    Credit.objects.bulk_create([Credit(owner, name) for owner, name in names.items() if owner], ignore_conflicts=True)


def store_shared_manifests(entries: list[Entry]) -> dict[str, str]:
    """Store what these runs name and the catalog lacks. Returns the operation of each operation spec."""
    by_revision = {entry.operation.digest: entry for entry in entries}
    operation_of = dict(OperationRevision.objects.filter(digest__in=by_revision).values_list("digest", "operation_id"))
    unknown = {digest: entry for digest, entry in by_revision.items() if digest not in operation_of}
    operation_of |= {digest: rows.operation_slug(entry.operation) for digest, entry in unknown.items()}

    _insert_absent(Operation, {operation_of[digest]: entry for digest, entry in unknown.items()}, rows.operation_row)
    OperationRevision.objects.bulk_create(map(rows.revision_row, unknown.values()))
    _insert_absent(Project, {e.project.digest: e for e in entries if e.project}, rows.project_row)
    _insert_absent(Workload, {e.workload.digest: e for e in entries}, rows.workload_row)
    _insert_absent(Implementation, {e.implementation.digest: e for e in entries}, rows.implementation_row)
    _insert_absent(Protocol, {e.protocol.digest: e for e in entries}, rows.protocol_row)
    _insert_absent(Device, {rows.device_slug(e): e for e in entries}, rows.device_row)
    _insert_absent(Environment, {e.environment.digest: e for e in entries}, rows.environment_row)
    _insert_absent(
        ComparisonGroup,
        {e.comparison_key: e for e in entries},
        lambda e: rows.group_row(e, operation_of[e.operation.digest]),
    )
    return operation_of


def complete_projects(entries: list[Entry]) -> set[str]:
    """Bare manifests can bring an implementation without its project, which a later entry may know.

    Returns the groups whose counts that changes.
    """
    groups: set[str] = set()
    knowing = {entry.implementation.digest: (entry.project.digest, entry) for entry in entries if entry.project}
    for digest in Implementation.objects.filter(digest__in=knowing, project=None).values_list("digest", flat=True):
        project, entry = knowing[digest]
        _insert_absent(Project, {project: entry}, rows.project_row)
        Implementation.objects.filter(digest=digest).update(project=project)
        groups.update(Run.objects.filter(implementation=digest).values_list("group", flat=True))
    return groups


def _absent_keys(model: type[models.Model], keys: Iterable[str]) -> set[str]:
    wanted = set(keys)
    return wanted - set(model._default_manager.filter(pk__in=wanted).values_list("pk", flat=True))


def _insert_absent(model: type[M], entries: Mapping[str, Entry], build: Callable[[Entry], M]) -> None:
    bulk.insert(model, [build(entries[key]) for key in _absent_keys(model, entries)])
