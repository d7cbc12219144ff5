"""Finds what an address or a digest names."""

import re
from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q
from django.http import Http404

from runs.manifests.operation import OperationSpec
from runs.manifests.workload import WorkloadCase
from runs.models import Implementation, Operation, Project, Run, Workload
from runs.models.run_queries import RUN_ID, RunQuerySet
from runs.prepared import PreparedQuery
from runs.sections import SECTIONS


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
    return Run.objects.with_manifests().with_files().annotate(**having)


_BY_ID = PreparedQuery(lambda run_id: _whole_runs().filter(id=run_id), UUID)


def find_whole_run(reference: str) -> Run:
    """With all that its page and its JSON show."""
    found = _BY_ID(UUID(reference)) if RUN_ID.fullmatch(reference) else None
    return found[0] if found else find_run(reference, _whole_runs())


def find_runs(references: Sequence[str], runs: RunQuerySet) -> dict[str, Run | None]:
    """In one query. A reference that names no run, or several, gives None."""
    found = list(runs.named(*references))

    def only(reference: str) -> Run | None:
        text = reference.strip().lower().removeprefix("sha256:").rstrip("…")
        matches = [run for run in found if str(run.id) == text or (len(text) >= 12 and run.digest[7:].startswith(text))]
        return matches[0] if len(matches) == 1 else None

    return {reference: only(reference) for reference in references}


def find_operation(reference: str) -> Operation:
    """By its slug, or the digest of one of its specs."""
    named = Q(revisions=reference) if reference.startswith("sha256:") else Q(slug=reference)
    if operation := Operation.objects.filter(named).first():
        return operation
    raise Http404("This catalog has no such operation.")


def find_implementation(reference: str) -> Implementation:
    implementations = Implementation.objects.select_related("project", "revision__operation", "source_file")
    if implementation := implementations.filter(Q(slug=reference) | Q(digest=reference)).first():
        return implementation
    raise Http404("This catalog has no such implementation.")


def find_project(slug: str) -> Project:
    """A slug ends in digits of the project's digest, which may be left off: the name then means the first such."""
    projects = Project.objects.filter(Q(slug=slug) | Q(slug__regex=rf"^{re.escape(slug)}-[0-9a-f]{{12}}$"))
    if project := projects.order_by("slug").first():
        return project
    raise Http404("This catalog has no such project.")


def upstream_problems(digest: str) -> list[tuple[OperationSpec, WorkloadCase]]:
    """What upstream sources have made of the problem module with this digest."""
    timed = Run.objects.filter(source__kind="upstream", implementation__source_file=digest)
    workloads = Workload.objects.filter(pk__in=timed.values("group__workload"), revision__reference_file=digest)
    return [(row.revision.manifest, row.manifest) for row in workloads.select_related("revision").order_by("pk")]
