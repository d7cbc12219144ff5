from collections import defaultdict

from django.db.models import Count, Max, Q
from django.http import Http404
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from runs.api import as_json as parts
from runs.api import json_types as shapes
from runs.api.base import CatalogView, Paging, described, in_path, paged, validated
from runs.display import facts
from runs.manifests.operation import Argument, OperationBody
from runs.models import Operation, OperationRevision, OperationTerm, Run, Workload
from runs.queries.filters import OperationFilter, filtered
from runs.queries.lookup import find_operation
from runs.queries.operation_groups import Case, Cases
from runs.queries.sweeps import sweep_through

_MOST = 200


class OperationRow(TypedDict):
    slug: str
    name: str
    family: str
    tags: list[str]
    workloads: int
    runs: int


class OperationPage(shapes.Listing):
    operations: list[OperationRow]


class OperationPaging(Paging):
    # Clients of the TypeScript site expect every operation at once.
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=1000)


class OperationList(CatalogView):
    queryset = Operation.objects.none()
    filter_backends = [DjangoFilterBackend]
    filterset_class = OperationFilter

    @described(
        "Operations with a listed run",
        OperationPage,
        parameters=[OperationPaging],
        filters=True,
        operation_id="operations_list",
    )
    def get(self, request: Request) -> Response:
        page = paged(
            request,
            filtered(OperationFilter, request.query_params, Operation.objects.listed()),
            ["slug"],
            OperationPaging,
        )
        tags = defaultdict(list)
        kinds = Q(term__startswith="source:") | Q(term__startswith="dtype:") | Q(term__startswith="device:")
        for slug, term in OperationTerm.objects.filter(kinds, operation__in=page.rows).values_list("operation", "term"):
            tags[slug].append(term)
        rows = [
            OperationRow(
                slug=row.slug,
                name=row.title,
                family=row.family,
                tags=sorted(tags[row.slug]),
                workloads=row.workload_count,
                runs=row.run_count,
            )
            for row in page.rows
        ]
        return Response(OperationPage(operations=rows, nextCursor=page.next_cursor, generatedAt=parts.now()))


class OperationFacts(TypedDict):
    id: str
    slug: str
    name: str
    family: str
    aliases: list[str]
    equivalents: list[shapes.Named]
    models: list[str]
    semanticDigest: str
    summary: str
    supersededById: None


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


class WorkloadFacts(TypedDict):
    id: str
    digest: str
    label: str
    axes: dict[str, int]
    dtypes: list[str]
    toleranceSummary: str


class Point(TypedDict):
    x: int
    value: int
    workloadId: str


class Series(TypedDict):
    implementation: shapes.Named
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
    """`records` and `implementations` are of the chosen cohort. Each list has at most 200 items."""

    illustrative: bool
    operation: OperationFacts
    semantics: Semantics
    workloads: list[WorkloadFacts]
    selectedWorkloadId: str | None
    cohortOptions: list[shapes.CohortOption]
    cohort: shapes.Cohort | None
    records: list[shapes.Result]
    sweep: Sweep | None
    implementations: list[shapes.ImplementationSummary]
    coverage: Coverage
    sources: list[shapes.Credit]


class Choice(serializers.Serializer[None]):
    workload = serializers.CharField(default="", allow_blank=True, max_length=100, help_text="An id from workloads")
    cohort = serializers.CharField(default="", allow_blank=True, max_length=200, help_text="A key from cohortOptions")


class OperationDetail(CatalogView):
    @described(
        "An operation, with one group's ranking",
        OperationDossier,
        parameters=[Choice, in_path("reference", "Its slug or digest")],
    )
    def get(self, request: Request, reference: str) -> Response:
        asked, operation = validated(Choice, request.query_params), find_operation(reference)
        cases = Cases.of(operation)
        case = cases.choose(key=asked["cohort"], workload=asked["workload"])
        if case is None and any(asked.values()):
            raise Http404("This operation has no such workload or cohort.")
        return Response(_dossier(operation, case or cases.every[0], cases))


def _dossier(operation: Operation, case: Case, cases: Cases) -> OperationDossier:
    revision = OperationRevision.objects.get(digest=case.revision).manifest
    runs = list(Run.objects.filter(group=case.key, position__lte=_MOST).for_results().in_table_order())
    options = [each.key for each in cases.listed if each.workload == case.workload][:_MOST]
    offered = list(dict.fromkeys([case.workload, *(each.workload for each in cases.listed)]))[:_MOST]
    levels = {"verified": ["verified", "replicated"], "reproducible": ["reproducible"], "reported": ["reported"]}
    counts = {name: Count("id", filter=Q(evidence__in=among)) for name, among in levels.items()}
    coverage = Run.objects.listed().filter(operation=operation).aggregate(latest=Max("observed_at"), **counts)
    return {
        "illustrative": False,
        "operation": {
            "id": operation.slug,
            "slug": operation.slug,
            "name": operation.title,
            "family": operation.family,
            "aliases": [operation.reference] if operation.reference else [],
            "equivalents": [],
            "models": [],
            "semanticDigest": case.revision,
            "summary": revision.metadata.description or operation.title,
            "supersededById": None,
        },
        "semantics": _semantics(revision.spec),
        "workloads": list(map(_workload, Workload.objects.filter(digest__in=offered).order_by("sort_key", "digest"))),
        "selectedWorkloadId": case.workload,
        "cohortOptions": list(
            map(
                parts.cohort_option,
                Run.objects.filter(group__in=options, position=1).for_lists().order_by("device", "group"),
            )
        ),
        "cohort": parts.cohort(runs[0]) if runs else None,
        "records": parts.results([run for run in runs if run.rank]),
        "sweep": _sweep(case, cases),
        "implementations": parts.implementation_summaries(runs),
        "coverage": {
            "verified": coverage["verified"],
            "reproducible": coverage["reproducible"],
            "reported": coverage["reported"],
            "lastObservedAt": parts.instant(coverage["latest"]),
        },
        "sources": parts.credits_for(runs),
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
    tensor, typed = argument.tensor, argument.tensor or argument.scalar
    assert typed
    shape = f"[{', '.join(map(str, tensor.shape))}]" if tensor else "scalar"
    return {"name": argument.name, "dtype": typed.dtype, "shape": shape, "layout": tensor.layout if tensor else None}


def _workload(workload: Workload) -> WorkloadFacts:
    spec = workload.manifest.spec
    return {
        "id": workload.digest,
        "digest": workload.digest,
        "label": workload.label,
        "axes": spec.axes,
        "dtypes": spec.dtypes,
        "toleranceSummary": ", ".join(f"{name} {value}" for name, value in facts.tolerance_facts(spec)),
    }


def _sweep(case: Case, cases: Cases) -> Sweep | None:
    if (sweep := sweep_through(case, cases)) is None:
        return None

    def point(run: Run) -> Point:
        return {"x": sweep.positions[run.group_id], "value": run.latency_ns or 0, "workloadId": run.group.workload_id}

    return {
        "axis": sweep.axis,
        "unit": "ns",
        "metricLabel": f"{case.statistic} latency",
        "environmentLabel": case.gpu,
        "series": [
            {"implementation": parts.named(runs[0].implementation), "points": list(map(point, runs))}
            for runs in sweep.series.values()
        ],
        "overflow": sweep.left_out,
    }
