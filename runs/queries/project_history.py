"""A project's figures over its commits."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import OuterRef, Q, Subquery

from kernelindex.lib.batches import batched
from runs.manifests.metrics import Metric, metric_from_code
from runs.models import Run
from runs.models.run_queries import HELD, RunQuerySet

LEFT_OUT = Q(is_retracted=True) | HELD
_BEFORE_ALL = datetime(1970, 1, 1, tzinfo=UTC)
_MOST_PARTS = 16


class Point(NamedTuple):
    run_id: UUID
    # Empty for results that were sent without one.
    commit: str
    sent_at: datetime
    published_at: datetime
    # None if the run failed.
    figure: float | None
    metric: Metric


def branch_runs(project_slug: str, branch: str | None = None) -> RunQuerySet:
    """All of the main branch, or of the other branch with this name."""
    runs = Run.objects.of_projects().filter(project_slug=project_slug)
    return runs.filter(is_off_main=False) if branch is None else runs.filter(is_off_main=True, branch=branch)


def history_runs(project_slug: str, branch: str | None = None) -> RunQuerySet:
    """Those that count in its history. A figure that cannot be believed is left out."""
    return branch_runs(project_slug, branch).exclude(LEFT_OUT)


def latest_runs(project_slug: str, branch: str | None = None) -> RunQuerySet:
    """The newest run of each case that has a history, even if that one run has been left out of it."""
    current = branch_runs(project_slug, branch).filter(superseded_by=None)
    # Nobody supersedes the runs of a former owner.
    sent_at = OuterRef("commit_sent_at")
    is_later = Q(commit_sent_at__gt=sent_at) | Q(published_at__gt=OuterRef("published_at"))
    later = _one_of_its_case(current.filter(is_later, commit_sent_at__gte=sent_at))
    counted = _one_of_its_case(history_runs(project_slug, branch))
    return current.alias(later=later, counted=counted).filter(~LEFT_OUT | Q(counted__isnull=False), later__isnull=True)


def _one_of_its_case(runs: RunQuerySet) -> Subquery:
    """Not `Exists`, which PostgreSQL turns into a join of every case with every other when it expects few."""
    return Subquery(runs.filter(history_key=OuterRef("history_key")).values("id")[:1])


def series_of(
    project_slug: str, history_keys: Collection[str], commits: int, branch: str | None = None
) -> dict[str, list[Point]]:
    """For each case that has any: its last commits, oldest first. Of a commit that was sent twice, the later run."""
    columns = ("history_key", "commit_sent_at", "published_at", "id", "commit", "status", "figure", "metric_code")
    rows = sorted(_recent_rows(project_slug, history_keys, commits, branch, columns))
    by_case: dict[str, dict[object, Point]] = defaultdict(dict)
    for case, sent_at, published_at, run_id, commit, status, figure, metric_code in rows:
        value = figure if status == "passed" else None
        point = Point(run_id, commit, sent_at, published_at, value, metric_from_code(metric_code))
        by_case[case][commit or sent_at] = point
    return {case: list(points.values())[-commits:] for case, points in by_case.items()}


def _recent_rows(
    project_slug: str, history_keys: Collection[str], commits: int, branch: str | None, columns: Sequence[str]
) -> list[tuple[Any, ...]]:
    """Each case's last commits, and perhaps a few more. However long the history is, the rest is not read."""
    runs = history_runs(project_slug, branch)
    dates = (
        runs.filter(history_key=OuterRef("history_key")).values("commit_sent_at").distinct().order_by("-commit_sent_at")
    )
    current = branch_runs(project_slug, branch).filter(superseded_by=None, history_key__in=history_keys)
    starts = current.values_list("history_key", Subquery(dates[commits - 1 : commits]))
    cases_by_start = defaultdict(list)
    for case, start in dict(starts).items():
        cases_by_start[start or _BEFORE_ALL].append(case)
    if not cases_by_start:
        return []
    # Cases are mostly measured together, and so have few starts between them. Neighbouring starts share the earlier.
    ordered, parts = sorted(cases_by_start), []
    for near in batched(ordered, math.ceil(len(ordered) / _MOST_PARTS)):
        cases = [case for start in near for case in cases_by_start[start]]
        parts.append(runs.filter(history_key__in=cases, commit_sent_at__gte=near[0]).values_list(*columns))
    return list(parts[0].union(*parts[1:], all=True))
