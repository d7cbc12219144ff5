from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from runs.api import as_json as parts
from runs.api import json_types as shapes
from runs.api.base import CatalogView, described, validated
from runs.manifests.fields import format_instant
from runs.models import Run
from runs.queries.comparison import MATERIAL_SECTIONS, MAX_RUNS, differences, side_by_side, verdict
from runs.queries.lookup import find_runs


class ComparedRun(TypedDict):
    """`rank` is null unless all the runs are in one group."""

    runId: str
    digest: str
    implementation: shapes.Named
    project: shapes.Named
    operation: shapes.Named
    workloadLabel: str
    hardware: str
    primary: shapes.Primary | None
    evidence: shapes.Level
    status: str
    comparisonKey: str
    rank: int | None
    tiedWithPrevious: bool
    eligible: bool
    ineligibleReasons: list[str]
    license: shapes.Licence
    install: shapes.Install | None
    sourceAvailable: bool
    observedAt: str


class ComparedField(TypedDict):
    field: str
    material: bool
    values: list[str | None]
    differs: bool


class Comparison(TypedDict):
    illustrative: bool
    runs: list[ComparedRun]
    comparable: bool
    profile: shapes.Profile | None
    comparisonKey: str | None
    fields: list[ComparedField]
    firstMaterialMismatch: str | None
    explanation: str
    missingIds: list[str]
    policyVersion: str


class Selection(serializers.Serializer[None]):
    runs = serializers.ListField(child=serializers.CharField(max_length=200), min_length=2, max_length=MAX_RUNS)


class Compare(CatalogView):
    @described("2 to 8 runs side by side, by id or digest", Comparison, request=Selection)
    def post(self, request: Request) -> Response:
        found = find_runs(validated(Selection, request.data)["runs"], Run.objects.with_manifests().with_source_held())
        runs = list({run.id: run for run in found.values() if run}.values())
        if not runs:
            raise Http404("No run has any of these ids or digests.")
        apart = differences(runs)
        comparable = len(runs) > 1 and not apart
        if apart:
            sentences = ["These runs are not comparable, so there is no winner.", *map(str, apart)]
        else:
            sentences = [(comparable and verdict(runs)) or "There is only one run, and nothing to compare it with."]
        sentences += [f"{run.implementation.title} is disputed." for run in runs if run.is_disputed]
        comparison: Comparison = {
            "illustrative": False,
            "runs": [_run(run, before, comparable) for before, run in zip([None, *runs], runs, strict=False)],
            "comparable": comparable,
            "profile": parts.profile(runs[0].group) if comparable else None,
            "comparisonKey": runs[0].group_id if comparable else None,
            "fields": [
                {
                    "field": f"{title.lower()}: {row.name}",
                    "material": title in MATERIAL_SECTIONS,
                    "values": row.values,
                    "differs": row.differs,
                }
                for title, rows in side_by_side(runs)
                for row in rows
            ],
            "firstMaterialMismatch": apart[0].field if apart else None,
            "explanation": " ".join(sentences),
            "missingIds": [reference for reference, run in found.items() if run is None],
            "policyVersion": shapes.POLICY_VERSION,
        }
        return Response(comparison)


def _run(run: Run, previous: Run | None, comparable: bool) -> ComparedRun:
    return {
        "runId": str(run.id),
        "digest": run.digest,
        "implementation": parts.named(run.implementation),
        "project": parts.project_of(run.implementation),
        "operation": parts.named(run.operation),
        "workloadLabel": run.group.workload.label,
        "hardware": run.group.environment.gpu,
        "primary": parts.primary(run),
        "evidence": parts.level(run),
        "status": run.status,
        "comparisonKey": run.group_id,
        "rank": run.rank if comparable else None,
        "tiedWithPrevious": comparable and parts.is_tied(run, previous),
        "eligible": run.rank is not None,
        "ineligibleReasons": run.reasons_unranked,
        "license": parts.licence(run.implementation),
        "install": parts.install(run.implementation),
        "sourceAvailable": run.source_held,
        "observedAt": format_instant(run.observed_at),
    }
