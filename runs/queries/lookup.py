"""Finds what an address or a digest names."""

import re
from collections.abc import Sequence
from typing import TypeVar
from uuid import UUID

from django.db.models import F, Min, Q, QuerySet, Value
from django.http import Http404

from kernelindex.lib.db.prepared import PreparedQuery
from runs.manifests.identity import SLUG_DIGITS
from runs.manifests.operation import OperationSpec
from runs.manifests.workload import WorkloadCase
from runs.models import Implementation, Operation, OperationRevision, Project, Run, Workload
from runs.models.manifests import SITE, WordedManifest
from runs.models.run_queries import RUN_ID, RunQuerySet, named_by
from runs.sections import SECTIONS

R = TypeVar("R", bound=WordedManifest)
_FOR_LISTS_AND_SEARCH = (
    *(f"operation__{name}" for name in ("sort_key", "run_count", "group_count", "workload_count")),
    *(f"group__workload__{name}" for name in ("sort_key", "terms", "axes_json", "swept_axis")),
    "group__environment__terms",
    "implementation__sort_key",
)


def find_run(reference: str, runs: RunQuerySet | None = None) -> Run:
    """By id, digest or the start of a digest. Retracted and superseded runs are found too."""
    found = list((Run.objects.with_manifests() if runs is None else runs).named(reference)[:2])
    if len(found) > 1:
        raise Http404("Several runs have a digest that starts like this. Give more of its digits.")
    if not found:
        raise Http404("No run has this id or digest. A shortened digest needs at least 12 hex digits.")
    return found[0]


def _whole_runs() -> RunQuerySet:
    having = {f"has_{section.key}": section.has_any() for section in SECTIONS if section.has_any}
    return Run.objects.with_manifests().with_files().defer(*_FOR_LISTS_AND_SEARCH).annotate(**having)


_BY_ID = PreparedQuery(lambda run_id: _whole_runs().filter(id=run_id), UUID)


def find_whole_run(reference: str) -> Run:
    """With all that its page and its JSON show."""
    if RUN_ID.fullmatch(reference) and (found := _BY_ID(UUID(reference))):
        return found[0]
    return find_run(reference, _whole_runs())


def find_runs(references: Sequence[str], runs: RunQuerySet) -> dict[str, Run | None]:
    """In one query. A reference that names no run, or several, gives None."""
    conditions = {f"matches_{place}": named_by(reference) or Value(False) for place, reference in enumerate(references)}
    candidates = list(runs.named(*references).annotate(**conditions))
    found = {}
    for reference, flag in zip(references, conditions, strict=True):
        matches = [run for run in candidates if getattr(run, flag)]
        found[reference] = matches[0] if len(matches) == 1 else None
    return found


def find_operation(reference: str) -> Operation:
    """By its slug, or the digest of one of its specs."""
    named = Q(revisions=reference) if reference.startswith("sha256:") else Q(slug=reference)
    operation = Operation.objects.filter(named).first()
    if operation is None or not (operation.run_count or operation.runs.exists()):
        same_specs = OperationRevision.objects.filter(operation=reference).values("digest")
        sites = OperationRevision.objects.filter(_ends_in_digits_of(reference) | Q(digest__in=same_specs), owner=SITE)
        operation = Operation.objects.filter(revisions__in=sites).first() or operation
    if operation:
        return operation
    raise Http404("This catalog has no such operation.")


def find_implementation(reference: str) -> Implementation:
    implementations = Implementation.objects.select_related("project", "revision__operation", "source_file")
    found = implementations.filter(Q(slug=reference) | Q(key=reference)).first()
    if implementation := _or_the_sites(found, implementations, reference):
        return implementation
    raise Http404("This catalog has no such implementation.")


def find_project(slug: str) -> Project:
    """A slug ends in digits of the project's digest, which may be left off: the site's or the oldest is then meant."""
    projects = Project.objects.filter(Q(slug=slug) | Q(slug__regex=rf"^{re.escape(slug)}-[0-9a-f]{{12}}$"))
    named = list(projects.order_by("owner", "slug"))
    found = next((project for project in named if project.owner == SITE or project.slug == slug), None)
    if named and not found:
        found = named[0] if len(named) == 1 else _oldest(projects)
    if project := _or_the_sites(found, Project.objects.all(), slug):
        return project
    raise Http404("This catalog has no such project.")


def _oldest(projects: QuerySet[Project]) -> Project | None:
    """It reads every run of theirs, and a project with a history has many."""
    dated = projects.annotate(first_published=Min("implementations__runs__published_at"))
    return dated.order_by(F("first_published").asc(nulls_last=True), "slug").first()


def _or_the_sites(found: R | None, rows: QuerySet[R], slug: str) -> R | None:
    """Once the site has a manifest too, the address that a submitter gave it leads to the site's page."""
    if found and found.owner == SITE:
        return found
    return rows.filter(_ends_in_digits_of(slug), owner=SITE).first() or found


def _ends_in_digits_of(slug: str) -> Q:
    digits = slug.rpartition("-")[2]
    return (len(digits) == SLUG_DIGITS and named_by(digits)) or Q(pk__in=[])


def upstream_problems(digest: str) -> list[tuple[OperationSpec, WorkloadCase]]:
    """What upstream sources have made of the problem module with this digest."""
    timed = Run.objects.filter(source__kind="upstream", implementation__source_file=digest)
    workloads = Workload.objects.filter(pk__in=timed.values("group__workload"), revision__reference_file=digest)
    rows = workloads.select_related("revision").order_by("pk")
    return [(row.revision.manifest, row.manifest) for row in rows if isinstance(row.manifest, WorkloadCase)]
