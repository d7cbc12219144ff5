from uuid import UUID

from rest_framework.request import Request
from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.api.description import route
from runs.api.filtered_list import FilteredListView, FilteredPaging
from runs.manifests.fields import format_instant
from runs.models import Run
from runs.queries import table_filters
from runs.queries.filters import HolderFilter
from runs.queries.run_loading import load_for_lists, load_results

_HISTORY_LENGTH = 20


class RecordChange(TypedDict):
    at: str
    runId: str
    implementation: json_types.Named
    value: json_types.Primary
    previousValue: json_types.Primary | None
    improvementPct: float | None
    notices: list[json_types.Notice]


class Record(TypedDict):
    """The holder of one group's record, with the newest 20 runs that set one. Those include superseded runs."""

    cohortKey: str
    operation: json_types.Named
    workloadId: str
    workloadSummary: str
    hardware: str
    environmentSummary: str
    current: json_types.Result
    since: str
    indexedAt: str
    history: list[RecordChange]


class RecordPage(json_types.Listing):
    records: list[Record]


class RecordList(FilteredListView):
    queryset = Run.objects.none()
    filterset_class = HolderFilter
    word_filter = table_filters.RECORDS

    @route("Standing records, newest first", query=FilteredPaging)
    def get(self, request: Request) -> RecordPage:
        page = self.page(Run.objects.holders().only("holder_since"), ["-holder_since", "-id"])
        holders = load_results([run.id for run in page.rows])
        return {"records": records_of(holders), **as_json.listing(page)}


def records_of(holders: list[Run]) -> list[Record]:
    histories = _histories_of(holders)
    return [
        {
            "cohortKey": run.group_id,
            "operation": as_json.named(run.operation),
            "workloadId": run.group.workload_id,
            "workloadSummary": run.group.workload.label,
            "hardware": run.group.environment.gpu,
            "environmentSummary": run.where,
            "current": result,
            "since": format_instant(run.holder_since or run.observed_at),
            "indexedAt": format_instant(run.published_at),
            "history": list(map(record_change, histories[run.group_id])),
        }
        for run, result in zip(holders, as_json.results(holders), strict=True)
    ]


def _histories_of(holders: list[Run]) -> dict[str, list[Run]]:
    """By group, the newest runs that set its record. In most groups that is the holder alone."""
    records = Run.objects.records().filter(group__in=[run.group_id for run in holders]).few_newest_first()
    ids: dict[str, list[UUID]] = {run.group_id: [] for run in holders}
    for group, run_id in records.values_list("group", "id"):
        if len(ids[group]) < _HISTORY_LENGTH:
            ids[group].append(run_id)
    runs = {run.id: run for run in holders}
    earlier = [run_id for own in ids.values() for run_id in own if run_id not in runs]
    runs |= {run.id: run for run in load_for_lists(earlier)}
    return {group: [runs[run_id] for run_id in own] for group, own in ids.items()}


def _improvement(now: json_types.Primary, before: float) -> float:
    """In percent of the figure before: how much a rate rose, or a time fell."""
    ratio = now["value"] / before
    return round(100 * (ratio - 1 if now["higherIsBetter"] else 1 - ratio), 2)


def record_change(run: Run) -> RecordChange:
    value = as_json.primary(run)
    assert value and run.record_at
    before = as_json.figure_value(run.beaten_figure, run.metric) if run.beaten_figure else None
    return {
        "at": format_instant(run.record_at),
        "runId": str(run.id),
        "implementation": as_json.named(run.implementation),
        "value": value,
        "previousValue": {**value, "value": before, "sampleCount": None, "uncertainty": None} if before else None,
        "improvementPct": _improvement(value, before) if before else None,
        "notices": as_json.notices(run),
    }
