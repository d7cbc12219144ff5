"""All about one operation, as the API gives it."""

from collections import Counter

from django.db.models import Count, Q
from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.display import facts
from runs.display.figures import metric_title
from runs.manifests.operation import Argument, OperationBody
from runs.models import Operation, OperationRevision, Run, Workload
from runs.models.index import EVERYTHING
from runs.queries.group_readers.whole import GroupReader
from runs.queries.operation_groups import MOST_WORKLOADS_OFFERED, GroupRow, OperationGroups
from runs.queries.run_loading import load_for_lists, load_results
from runs.queries.sweeps import sweep_through

_MOST = 200


class OperationFacts(json_types.Named):
    id: str
    family: str
    aliases: list[str]
    equivalents: list[json_types.Named]
    models: list[str]
    semanticDigest: str
    summary: str
    supersededById: None
    warnings: list[json_types.WrittenWarning]


class ArgumentFacts(TypedDict):
    name: str
    dtype: str
    shape: str
    layout: str | None


class AxisFacts(TypedDict):
    name: str
    role: str
    value: int | None
    constraint: str | None


class Semantics(TypedDict):
    inputs: list[ArgumentFacts]
    outputs: list[ArgumentFacts]
    axes: list[AxisFacts]
    expression: str | None
    determinism: str
    constraints: list[str]


class WorkloadFacts(json_types.WorkloadHeading):
    dtypes: list[str]
    toleranceSummary: str


class Point(TypedDict):
    x: int
    value: float
    workloadId: str
    notices: list[json_types.Notice]


class Series(TypedDict):
    implementation: json_types.Named
    points: list[Point]


class Sweep(TypedDict):
    axis: str
    unit: str
    metricLabel: str
    environmentLabel: str
    series: list[Series]
    overflow: int


class Coverage(TypedDict):
    verified: int
    reproducible: int
    reported: int
    lastObservedAt: str | None


class OperationDossier(TypedDict):
    """`records` and `implementations` are of the chosen group. Each list has at most 200 items.

    `truncated` says that it has over 25,000 groups. Then the default group is the most usual of a sample, and
    `workloads` has those whose sizes are near the chosen one's, and a sample of the rest.
    """

    illustrative: bool
    operation: OperationFacts
    semantics: Semantics
    workloads: list[WorkloadFacts]
    selectedWorkloadId: str | None
    cohortOptions: list[json_types.CohortOption]
    cohort: json_types.Cohort | None
    records: list[json_types.Result]
    sweep: Sweep | None
    implementations: list[json_types.ImplementationSummary]
    coverage: Coverage
    sources: list[json_types.Credit]
    truncated: bool


def operation_dossier(operation: Operation, group: GroupRow, reader: GroupReader, matching: Q) -> OperationDossier:
    """`matching` picks the runs of the group's ranking."""
    groups = reader.around(group)
    revision = OperationRevision.objects.get(pk=group.revision).manifest
    ranking = Run.objects.filter(matching, group=group.key, position__isnull=False).order_by("position")
    runs = load_results(ranking.values_list("id", flat=True)[:_MOST])
    same_workload = [other.key for other in groups.listed if other.workload == group.workload][:_MOST]
    firsts = Run.objects.filter(group__in=same_workload, position=1).order_by("device", "group")
    leaders = load_for_lists(firsts.values_list("id", flat=True))
    keys = list(dict.fromkeys([group.workload, *reader.workloads_offered(group, groups)]))[:MOST_WORKLOADS_OFFERED]
    workloads = Workload.objects.filter(pk__in=keys).order_by("sort_key", "digest")
    return {
        "illustrative": False,
        "operation": {
            "id": operation.slug,
            **as_json.named(operation),
            "family": operation.family,
            "aliases": [operation.reference] if operation.reference else [],
            "equivalents": [],
            "models": [],
            "semanticDigest": group.revision,
            "summary": revision.metadata.description or operation.title,
            "supersededById": None,
            "warnings": as_json.written_warnings(operation),
        },
        "semantics": _semantics(revision.spec),
        "workloads": [_workload(workload) for workload in workloads],
        "selectedWorkloadId": group.workload,
        "cohortOptions": [as_json.group_option(leader) for leader in leaders],
        "cohort": as_json.group_of(runs[0]) if runs else None,
        "records": as_json.results([run for run in runs if run.rank]),
        "sweep": _sweep(group, groups),
        "implementations": as_json.implementation_summaries(runs),
        "coverage": _coverage(operation),
        "sources": as_json.credits_for(runs),
        "truncated": reader.uses_samples,
    }


def _coverage(operation: Operation) -> Coverage:
    """The few runs that have been checked have an index of their own, and the rest are counted already."""
    # Without the subquery, SQLite would rather read every run of the operation.
    checked = Run.objects.filter(id__in=Run.objects.exclude(evidence="reported").values("id"))
    levels = Counter(dict(checked.listed().filter(operation=operation).values_list("evidence").annotate(Count("id"))))
    latest = next(iter(operation.terms.filter(term=EVERYTHING).values_list("last_observed_at", flat=True)), None)
    return {
        "verified": levels["verified"] + levels["replicated"],
        "reproducible": levels["reproducible"],
        "reported": operation.run_count - levels.total(),
        "lastObservedAt": as_json.instant(latest),
    }


def _semantics(spec: OperationBody) -> Semantics:
    return {
        "inputs": list(map(_argument, spec.inputs)),
        "outputs": list(map(_argument, spec.outputs)),
        "axes": [
            {"name": name, "role": axis.role, "value": axis.value, "constraint": axis.expression}
            for name, axis in spec.axes.items()
        ],
        "expression": spec.semantics.expression,
        "determinism": spec.semantics.determinism,
        "constraints": [],
    }


def _argument(argument: Argument) -> ArgumentFacts:
    if tensor := argument.tensor:
        shape = f"[{', '.join(map(str, tensor.shape))}]"
        return {"name": argument.name, "dtype": tensor.dtype, "shape": shape, "layout": tensor.layout}
    assert argument.scalar
    return {"name": argument.name, "dtype": argument.scalar.dtype, "shape": "scalar", "layout": None}


def _workload(workload: Workload) -> WorkloadFacts:
    spec = workload.manifest.spec
    return {
        **as_json.workload_heading(workload),
        "dtypes": workload.dtypes.split("/") if workload.dtypes else [],
        "toleranceSummary": ", ".join(f"{name} {value}" for name, value in facts.tolerance_facts(spec)),
    }


def _sweep(group: GroupRow, groups: OperationGroups) -> Sweep | None:
    if (sweep := sweep_through(group, groups)) is None:
        return None

    def point(run: Run) -> Point:
        return {
            "x": sweep.positions[run.group_id],
            "value": as_json.figure_value(run.figure or 0, run.metric),
            "workloadId": run.group.workload_id,
            "notices": as_json.notices(run),
        }

    return {
        "axis": sweep.axis,
        "unit": sweep.metric.unit,
        "metricLabel": f"{group.statistic} {metric_title(sweep.metric)}",
        "environmentLabel": group.gpu,
        "series": [
            {"implementation": as_json.named(runs[0].implementation), "points": list(map(point, runs))}
            for runs in sweep.series.values()
        ],
        "overflow": sweep.left_out,
    }
