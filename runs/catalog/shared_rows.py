"""Stores what many runs share: sources, manifests and comparison groups."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from django.db import models

from kernelindex.lib.db import bulk
from kernelindex.lib.db.changes import Columns, apply
from runs.catalog import rows
from runs.catalog.derive.columns import device_changes
from runs.catalog.derive.overruling import leave_the_sites_projects
from runs.catalog.wording import Wording, owner_of, speaks_for_the_site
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
from runs.models.manifests import SITE

T = TypeVar("T")


def store_sources(entries: list[Entry]) -> None:
    for info in {entry.source for entry in entries}:
        known = Source.objects.filter(slug=info.slug).first()
        # A loose file may name a source, but only the source's own reader describes it.
        if known is None or (info.kind == "upstream" and known.info != info):
            Source(**{name: value or "" for name, value in info}).save()


def store_credits(entries: list[Entry]) -> None:
    names = {entry.provenance.owner: entry.credit for entry in entries if entry.credit is not None}
    credits = [Credit(owner=owner, name=name) for owner, name in names.items() if owner]
    Credit.objects.bulk_create(credits, ignore_conflicts=True)


def store_wording(wording: Wording) -> set[str]:
    """Returns the groups in which an operation, an implementation, a project or a workload has new words."""
    for model in (Operation, OperationRevision, Project, Workload, Implementation):
        bulk.insert(model, [row for row in wording.added if isinstance(row, model)])
    for row in wording.reworded:
        row.save(force_update=True)
    groups: set[str] = set()
    paths = {
        Implementation: "implementation",
        Project: "implementation__project",
        Workload: "group__workload",
        OperationRevision: "group__workload__revision",
    }
    for table, path in paths.items():
        if keys := [row.key for row in wording.reworded if isinstance(row, table)]:
            groups.update(Run.objects.filter(**{f"{path}__in": keys}).values_list("group", flat=True))
    if any(isinstance(row, Project) and row.owner == SITE for row in (*wording.added, *wording.reworded)):
        groups |= leave_the_sites_projects()
    return groups


def store_groups(entries: list[Entry], wording: Wording) -> None:
    """With protocols, environments and devices. A protocol has its submitter's scope, so no two voices share it."""
    hardware = [entry.environment.spec.hardware for entry in entries]
    _insert_missing(Protocol, {entry.protocol.digest: entry.protocol for entry in entries}, rows.stored_text)
    _insert_missing(Device, {rows.device_slug(each): each for each in hardware}, rows.device_columns)
    _insert_missing(Environment, {entry.environment.digest: entry for entry in entries}, _environment_columns)
    _insert_missing(
        ComparisonGroup,
        {entry.comparison_key: entry for entry in entries},
        lambda entry: rows.group_columns(entry, wording.of(entry).workload),
    )


def take_over_environments(entries: list[Entry]) -> None:
    """The site describes those that it has, and their devices. A submitter's run keeps its own title for one."""
    given = {entry.environment.digest: entry.environment for entry in entries if speaks_for_the_site(entry)}
    devices = {rows.device_slug(environment.spec.hardware) for environment in given.values()}
    submitted = list(Environment.objects.filter(device__in=devices).exclude(owner=SITE, is_borrowed=False))
    for row in submitted:
        if row.digest in given:
            runs = Run.objects.filter(group__environment=row, environment_metadata="")
            if (metadata := rows.metadata_text(given[row.digest])) != row.metadata:
                runs.update(environment_metadata=row.metadata)
            Environment.objects.filter(pk=row.pk).update(metadata=metadata, owner=SITE, is_borrowed=False)
    if submitted:
        apply(device_changes(Environment.objects.filter(device__in={row.device_id for row in submitted})))


def _environment_columns(entry: Entry) -> Columns:
    columns = rows.stored_text(entry.environment) | rows.environment_columns(entry.environment)
    return columns | {"owner": owner_of(entry)}


def _insert_missing(model: type[models.Model], by_key: Mapping[str, T], columns_of: Callable[[T], Columns]) -> None:
    missing = by_key.keys() - set(model._default_manager.filter(pk__in=by_key).values_list("pk", flat=True))
    bulk.insert(model, [model(**{model._meta.pk.attname: key, **columns_of(by_key[key])}) for key in missing])
