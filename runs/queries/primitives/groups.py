"""The comparison groups behind some fastest known runs."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from django.db.models import Case, QuerySet, When, Window
from django.db.models.functions import DenseRank

from kernelindex.lib.db.prepared import PreparedLookup
from runs.display import warnings
from runs.manifests.metrics import LATENCY
from runs.models import Environment, FastestKnown, Protocol, Run, Source
from runs.models.run_queries import RunQuerySet
from runs.queries.kept_rows import kept_rows

# The first runs of one group, in its table's order.
Ranking = list[Run]
_TABLES = ("operation", "implementation", "group__workload", "group__environment")
# What a run shows in a cell of a primitive's table, with what its roofline and its `method_key` need.
_BRIEF = {
    "": ("rank", "position", "figure", "metric_code", "latency_ns", "peak_memory_bytes", *warnings.COLUMNS),
    "operation__": ("history_json",),
    "implementation__": ("title", "maker", "owner"),
    "group__": ("operation", "protocol", "metric_code", "statistic", "listed_count", "is_host_clock", "fastest_known"),
    "group__workload__": ("work_json",),
    "group__environment__": ("gpu", "gpu_count"),
}


def rankings_of(
    rows: Sequence[FastestKnown], most_groups: int, most_runs: int, *, is_brief: bool = False
) -> dict[int, list[Ranking]]:
    """By the row's id, in one query. The group with the lowest latency is first."""
    found: dict[int, dict[str, Ranking]] = defaultdict(lambda: defaultdict(list))
    for run in _query(most_groups, most_runs, is_brief)(row.id for row in rows):
        found[run.group.fastest_known_id or 0][run.group_id].append(run)
    return {row.id: list(found[row.id].values()) for row in rows}


def add_methods(runs: Sequence[Run]) -> None:
    """Gives brief runs their sources, and their groups whole protocols and environments."""
    sources = kept_rows(Source, (run.source_id for run in runs))
    protocols = kept_rows(Protocol, (run.group.protocol_id for run in runs))
    environments = kept_rows(Environment, (run.group.environment_id for run in runs))
    for run in runs:
        run.source = sources[run.source_id]
        run.group.protocol = protocols[run.group.protocol_id]
        run.group.environment = environments[run.group.environment_id]


@cache
def _query(most_groups: int, most_runs: int, is_brief: bool) -> PreparedLookup[Run]:
    latency = Case(When(metric_code=LATENCY.code, then="group__leading_figure"))
    place = Window(DenseRank(), partition_by="group__fastest_known", order_by=[latency.asc(nulls_last=True), "group"])

    def build(ids: Sequence[int]) -> RunQuerySet:
        runs = Run.objects.filter(group__fastest_known__in=ids, position__lte=most_runs)
        loaded = in_brief(runs, "source") if is_brief else _whole(runs)
        return loaded.annotate(place=place).filter(place__lte=most_groups).order_by("place", "position")

    return PreparedLookup(build, int)


def in_brief(runs: RunQuerySet, *more: str) -> RunQuerySet:
    return runs.select_related(*_TABLES).only(*(table + name for table in _BRIEF for name in _BRIEF[table]), *more)


def with_brief_best(rows: QuerySet[FastestKnown]) -> QuerySet[FastestKnown]:
    own = (field.name for field in FastestKnown._meta.concrete_fields)
    of_best = (f"best__{table}{name}" for table in _BRIEF for name in _BRIEF[table])
    return rows.select_related(*(f"best__{table}" for table in _TABLES)).only(*own, *of_best)


def _whole(runs: RunQuerySet) -> RunQuerySet:
    texts = ("spec", "metadata", "implementation__spec", "implementation__metadata", "group__workload__spec")
    related = runs.with_group().select_related(*_TABLES, "source", "group__protocol")
    return related.defer("provenance_json", "group__workload__metadata", *texts)
