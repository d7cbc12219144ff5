"""Thousands of runs at once, each with only what a sum over them needs. A model for each would take far longer."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

from runs.display import warnings
from runs.manifests.metrics import Metric, metric_from_code
from runs.models.run_queries import RunQuerySet

_OWN = ("id", "group_id", "operation_id", "figure", "metric_code", "status", "evidence")
STANDING = ("operation__history_json", *warnings.COLUMNS)


class Standing(NamedTuple):
    may_lead: bool
    # The codes of `warnings_of`.
    warnings: tuple[str, ...]


class ThinRun(NamedTuple):
    id: UUID
    group: str
    operation: str
    figure: float | None
    metric: Metric
    status: str
    evidence: str
    may_lead: bool
    # The codes of `warnings_of`.
    warnings: tuple[str, ...]


def thin_runs(runs: RunQuerySet, *others: str) -> Iterator[tuple[ThinRun, tuple[Any, ...]]]:
    """Each run, with its values of the other fields."""
    standing_at, others_at = len(_OWN), len(_OWN) + len(STANDING)
    for row in runs.values_list(*_OWN, *STANDING, *others):
        run_id, group, operation, figure, metric_code, status, evidence = row[:standing_at]
        may_lead, codes = standing_of(figure is not None, *row[standing_at:others_at])
        metric = metric_from_code(metric_code)
        yield ThinRun(run_id, group, operation, figure, metric, status, evidence, may_lead, codes), row[others_at:]


@lru_cache(256)
def standing_of(has_figure: bool, *state: Any) -> Standing:
    """From a run's values of STANDING."""
    run = warnings.stand_in(*state)
    run.figure = 1 if has_figure else None
    return Standing(run.may_lead, tuple(warning.code for warning in warnings.warnings_of(run)))
