"""The table's columns. A new one needs its line in docs/users/flat-table.md."""

from collections.abc import Callable
from enum import StrEnum
from operator import attrgetter
from typing import Any, NamedTuple

from django.conf import settings

from runs.catalog.flat_table.rows import Row
from runs.display.warnings import warnings_of
from runs.policy.roofline import Roofline
from runs.vocabulary.primitives import PRIMITIVES

# Goes up when a column is removed, or changes its type or its meaning. Not when one is added.
SCHEMA_VERSION = 1
AXES = tuple(dict.fromkeys(axis for primitive in PRIMITIVES.values() for axis in primitive.axes))


class Kind(StrEnum):
    TEXT = "text"
    INTEGER = "integer"
    FLOAT = "float"
    BOOLEAN = "boolean"
    TIMESTAMP = "timestamp"
    LIST = "list"
    MAP = "map"


class Column(NamedTuple):
    name: str
    kind: Kind
    value_of: Callable[[Row], Any]


def _attribute(name: str, kind: Kind, path: str) -> Column:
    return Column(name, kind, attrgetter(path))


def _axis(axis: str) -> Column:
    return Column(f"axis_{axis}", Kind.INTEGER, lambda row: row.case and row.case.axes.get(axis))


def _estimate(name: str, kind: Kind, value_of: Callable[[Roofline], Any]) -> Column:
    return Column(name, kind, lambda row: row.run.roofline and value_of(row.run.roofline))


def _of_the_figure(name: str, kind: Kind, path: str) -> Column:
    """A run without a figure has no unit either."""
    value_of = attrgetter(path)
    return Column(name, kind, lambda row: None if row.run.figure is None else value_of(row))


def _permalink(row: Row) -> str:
    """This route never changes. Looking it up would load every view into the worker, which takes 40 MB."""
    return f"{settings.SITE_URL}/runs/{row.run.id}"


COLUMNS = (
    Column("run_id", Kind.TEXT, lambda row: str(row.run.id)),
    # What was computed.
    _attribute("operation", Kind.TEXT, "run.operation.title"),
    _attribute("operation_slug", Kind.TEXT, "run.operation_id"),
    _attribute("family", Kind.TEXT, "run.operation.family"),
    _attribute("workload", Kind.TEXT, "workload.label"),
    _attribute("workload_digest", Kind.TEXT, "workload.digest"),
    _attribute("workload_axes", Kind.MAP, "workload_axes"),
    _attribute("tensor_dtypes", Kind.LIST, "tensor_dtypes"),
    _attribute("dtype", Kind.TEXT, "dtype"),
    _attribute("pass", Kind.TEXT, "pass_name"),
    Column("primitive", Kind.TEXT, lambda row: row.case and row.case.primitive),
    Column("variant", Kind.TEXT, lambda row: row.case and row.case.variant),
    *map(_axis, AXES),
    _attribute("case_key", Kind.TEXT, "case_key"),
    # Where.
    _attribute("gpu", Kind.TEXT, "run.device.name"),
    _attribute("gpu_slug", Kind.TEXT, "run.device_id"),
    _attribute("gpu_count", Kind.INTEGER, "group.environment.gpu_count"),
    _attribute("machine", Kind.TEXT, "run.machine"),
    # By whose code.
    _attribute("implementation", Kind.TEXT, "implementation.title"),
    _attribute("implementation_slug", Kind.TEXT, "implementation.slug"),
    _attribute("version", Kind.TEXT, "implementation.manifest.revision"),
    _attribute("language", Kind.TEXT, "language"),
    _attribute("is_baseline", Kind.BOOLEAN, "implementation.is_baseline"),
    _attribute("maker", Kind.TEXT, "implementation.credited_maker"),
    Column("project", Kind.TEXT, lambda row: row.implementation.project and row.implementation.project.name),
    Column("project_slug", Kind.TEXT, lambda row: row.implementation.project and row.implementation.project.slug),
    Column("authors", Kind.LIST, lambda row: row.implementation.authors or None),
    _attribute("written_by_model", Kind.TEXT, "implementation.written_by_model"),
    _attribute("commit", Kind.TEXT, "run.commit"),
    # What was measured.
    _attribute("status", Kind.TEXT, "run.status"),
    _attribute("figure", Kind.FLOAT, "run.figure"),
    _of_the_figure("unit", Kind.TEXT, "run.metric.unit"),
    _of_the_figure("metric", Kind.TEXT, "run.metric.name"),
    _of_the_figure("statistic", Kind.TEXT, "group.statistic"),
    _of_the_figure("higher_is_better", Kind.BOOLEAN, "run.metric.is_rate"),
    _attribute("latency_ns", Kind.INTEGER, "run.latency_ns"),
    _attribute("latency_low_ns", Kind.INTEGER, "run.low_ns"),
    _attribute("latency_high_ns", Kind.INTEGER, "run.high_ns"),
    _of_the_figure("sample_count", Kind.INTEGER, "run.sample_count"),
    _attribute("peak_memory_bytes", Kind.INTEGER, "run.peak_memory_bytes"),
    # The work can be beyond 64 bits, so it is a float.
    _estimate("flops", Kind.FLOAT, lambda roofline: float(roofline.work.total_flops)),
    _estimate("bytes_moved", Kind.FLOAT, lambda roofline: float(roofline.work.bytes)),
    _estimate("floor_ns", Kind.FLOAT, attrgetter("floor.ns")),
    _estimate("floor_share", Kind.FLOAT, attrgetter("share")),
    _estimate("bound", Kind.TEXT, attrgetter("floor.bound")),
    _estimate("fits_cache", Kind.BOOLEAN, attrgetter("floor.fits_cache")),
    # How it stands.
    _attribute("comparison_key", Kind.TEXT, "group.key"),
    _attribute("rank", Kind.INTEGER, "run.rank"),
    _attribute("ranked_runs", Kind.INTEGER, "group.ranked_count"),
    _attribute("may_lead", Kind.BOOLEAN, "run.may_lead"),
    Column("is_leader", Kind.BOOLEAN, lambda row: row.run.id == row.group.leader_id),
    _attribute("is_fastest_known", Kind.BOOLEAN, "is_fastest_known"),
    _attribute("speed_up", Kind.FLOAT, "run.speed_up"),
    # Why to believe it.
    _attribute("evidence", Kind.TEXT, "run.evidence"),
    _attribute("caveats", Kind.LIST, "run.caveat_codes"),
    Column("notices", Kind.LIST, lambda row: [warning.code for warning in warnings_of(row.run)]),
    _attribute("observed_at", Kind.TIMESTAMP, "run.observed_at"),
    _attribute("published_at", Kind.TIMESTAMP, "run.published_at"),
    # Whom to credit.
    _attribute("source", Kind.TEXT, "run.source_id"),
    _attribute("source_url", Kind.TEXT, "run.source.url"),
    _attribute("external_id", Kind.TEXT, "run.external_id"),
    _attribute("submitter_id", Kind.TEXT, "run.owner"),
    _attribute("submitted_by", Kind.TEXT, "submitted_by"),
    Column("licence", Kind.TEXT, lambda row: row.run.provenance.licence or row.run.source.licence),
    _attribute("credit", Kind.TEXT, "run.source.credit"),
    _attribute("code_licence", Kind.TEXT, "implementation.licence"),
    _attribute("digest", Kind.TEXT, "run.digest"),
    Column("permalink", Kind.TEXT, _permalink),
)
