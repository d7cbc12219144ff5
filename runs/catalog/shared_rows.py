"""What many runs share: sources, manifests and comparison groups."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from django.db import models

from kernelindex.lib.db import bulk
from kernelindex.lib.db.changes import Columns, apply
from kernelindex.lib.db.hashed_keys import hashed_key
from kernelindex.lib.db.keyed import Among, KeyedQuery, rows_by_key, stored_keys
from runs.catalog import rows
from runs.catalog.derive.columns import device_changes
from runs.catalog.derive.overruling import leave_the_sites_projects
from runs.catalog.wording import Wording, owner_of, speaks_for_the_site
from runs.manifests.entry import Entry
from runs.manifests.environment import ExecutionEnvironment
from runs.models import (
    ComparisonGroup,
    Credit,
    Device,
    Environment,
    EnvironmentWords,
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
_submitted_environments_of = KeyedQuery(
    lambda: Environment.objects.filter(Among("device")).exclude(owner=SITE, is_borrowed=False)
)


def store_sources(entries: list[Entry]) -> None:
    # By identity first, since most entries share one object, and hashing it takes longer.
    for info in set({id(entry.source): entry.source for entry in entries}.values()):
        known = rows_by_key(Source, [info.slug]).get(info.slug)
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
        # Packed anew, its spec could have other bytes, which the guard would refuse.
        changeable = [field.name for field in row._meta.fields if field.name not in ("key", "digest", "spec")]
        row.save(update_fields=changeable)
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


def store_methods(entries: list[Entry]) -> dict[str, Environment]:
    """Protocols, environments and devices. Returns the entries' environments by digest.

    A protocol has its submitter's scope, so no two voices share it.
    """
    _insert_missing(Protocol, {entry.protocol.digest: entry.protocol for entry in entries}, rows.stored_text)
    by_digest = {entry.environment.digest: entry for entry in entries}
    environments = rows_by_key(Environment, by_digest)
    if new := {digest: entry for digest, entry in by_digest.items() if digest not in environments}:
        hardware = [entry.environment.spec.hardware for entry in entries]
        _insert_missing(Device, {rows.device_slug(each): each for each in hardware}, rows.device_columns)
        added = {digest: bulk.new_row(Environment, _environment_columns(entry)) for digest, entry in new.items()}
        bulk.insert(Environment, list(added.values()))
        environments |= added
    return environments


def store_environment_words(texts: set[str]) -> dict[str, int]:
    """Returns the id of each."""
    ids = {text: hashed_key(text) for text in texts}
    _insert_missing(EnvironmentWords, {key: text for text, key in ids.items()}, lambda text: {"metadata": text})
    return ids


def new_groups(
    entries: list[Entry], wording: Wording, environments: Mapping[str, Environment]
) -> list[ComparisonGroup]:
    """Those that the entries need and the catalog lacks, unsaved, with their workload and environment."""
    by_key = {entry.comparison_key: entry for entry in entries}
    stored, groups = stored_keys(ComparisonGroup, by_key), []
    for key, entry in by_key.items():
        if key not in stored:
            workload = wording.of(entry).workload
            group = bulk.new_row(ComparisonGroup, {"key": key, **rows.group_columns(entry, workload)})
            group.workload, group.environment = workload, environments[entry.environment.digest]
            groups.append(group)
    return groups


def take_over_environments(entries: list[Entry]) -> None:
    """The site describes those that it has, and their devices. A submitter's run keeps its own title for one."""
    given = {entry.environment.digest: _shared_environment(entry) for entry in entries if speaks_for_the_site(entry)}
    devices = {rows.device_slug(environment.spec.hardware) for environment in given.values()}
    submitted = _submitted_environments_of(devices)
    for row in submitted:
        if row.digest in given:
            runs = Run.objects.filter(group__environment=row)
            if (metadata := given[row.digest].metadata.text) != row.metadata:
                ids = store_environment_words({row.metadata})
                runs.filter(environment_words=None).update(environment_words=ids[row.metadata])
                runs.filter(environment_words=hashed_key(metadata)).update(environment_words=None)
            Environment.objects.filter(pk=row.pk).update(metadata=metadata, owner=SITE, is_borrowed=False)
    if submitted:
        apply(device_changes(Environment.objects.filter(device__in={row.device_id for row in submitted})))


def _shared_environment(entry: Entry) -> ExecutionEnvironment:
    return entry.shared_environment or entry.environment


def _environment_columns(entry: Entry) -> Columns:
    environment = _shared_environment(entry)
    return rows.stored_text(environment) | rows.environment_columns(environment) | {"owner": owner_of(entry)}


def _insert_missing(model: type[models.Model], by_key: Mapping[Any, T], columns_of: Callable[[T], Columns]) -> None:
    missing = by_key.keys() - stored_keys(model, by_key)
    bulk.insert(model, [model(**{model._meta.pk.attname: key, **columns_of(by_key[key])}) for key in missing])
