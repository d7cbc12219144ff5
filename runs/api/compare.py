from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.display.warnings import warnings_of
from runs.manifests.fields import format_instant
from runs.models import Run
from runs.queries.comparison import MAX_RUNS, Difference, differences, verdict
from runs.queries.lookup import find_runs
from runs.queries.side_by_side import MATERIAL_SECTIONS, side_by_side


class ComparedRun(json_types.RunInGroup):
    """`rank` is null unless all the runs are in one group."""

    digest: str
    workloadLabel: str
    hardware: str
    status: str
    eligible: bool
    ineligibleReasons: list[str]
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
    profile: json_types.Profile | None
    comparisonKey: str | None
    fields: list[ComparedField]
    firstMaterialMismatch: str | None
    explanation: str
    missingIds: list[str]
    sources: list[json_types.Credit]
    policyVersion: str


class Selection(serializers.Serializer[None]):
    runs = serializers.ListField(child=serializers.CharField(max_length=2000), min_length=2, max_length=MAX_RUNS)


class Compare(CatalogView):
    @route("2 to 8 runs side by side, by id, digest or address", body=Selection)
    def post(self, request: Request) -> Comparison:
        found = find_runs(validated(Selection, request.data)["runs"], Run.objects.with_manifests().with_source_flag())
        runs = list({run.id: run for run in found.values() if run}.values())
        if not runs:
            raise Http404(f"No run has any of these ids or digests: {', '.join(text[:200] for text in found)}")
        differing = differences(runs)
        comparable = len(runs) > 1 and not differing
        return {
            "illustrative": False,
            "runs": _compared(runs, comparable),
            "comparable": comparable,
            "profile": as_json.profile(runs[0].group) if comparable else None,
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
            "firstMaterialMismatch": differing[0].field if differing else None,
            "explanation": _explanation(runs, differing),
            "missingIds": [reference for reference, run in found.items() if run is None],
            "sources": as_json.credits_for(runs),
            "policyVersion": json_types.POLICY_VERSION,
        }


def _explanation(runs: list[Run], differing: list[Difference]) -> str:
    if differing:
        sentences = ["These runs are not comparable, so there is no winner.", *map(str, differing)]
    elif len(runs) > 1 and (sentence := verdict(runs)):
        sentences = [sentence]
    else:
        sentences = ["There is only one run, and nothing to compare it with."]
    return " ".join(sentences + [sentence for run in runs for sentence in _grave_warnings(run)])


def _grave_warnings(run: Run) -> list[str]:
    return [warning.about(run.implementation.title) for warning in warnings_of(run) if warning.tone != "mild"]


def _compared(runs: list[Run], comparable: bool) -> list[ComparedRun]:
    return [
        {
            **in_group,
            "rank": run.rank if comparable else None,
            "tiedWithPrevious": comparable and in_group["tiedWithPrevious"],
            "digest": run.digest,
            "workloadLabel": run.group.workload.label,
            "hardware": run.group.environment.gpu,
            "status": run.status,
            "eligible": run.rank is not None,
            "ineligibleReasons": run.reasons_unranked,
            "observedAt": format_instant(run.observed_at),
        }
        for run, in_group in zip(runs, as_json.runs_in_group(runs), strict=True)
    ]
