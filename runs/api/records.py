from collections import defaultdict

from django.db.models import F, Window
from django.db.models.functions import RowNumber
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from runs.api import as_json as parts
from runs.api import json_types as shapes
from runs.api.base import CatalogView, Paging, described, paged
from runs.manifests.fields import format_instant
from runs.models import Run
from runs.queries.filters import RunFilter, filtered

_HISTORY_LENGTH = 20


class RecordChange(TypedDict):
    at: str
    runId: str
    implementation: shapes.Named
    value: shapes.Primary
    previousValue: shapes.Primary | None
    improvementPct: float | None


class Record(TypedDict):
    """The holder of one group's record, with the newest 20 changes of leader."""

    cohortKey: str
    operation: shapes.Named
    workloadId: str
    workloadSummary: str
    hardware: str
    environmentSummary: str
    current: shapes.Result
    since: str
    indexedAt: str
    history: list[RecordChange]


class RecordPage(shapes.Listing):
    records: list[Record]


class RecordList(CatalogView):
    queryset = Run.objects.none()
    filter_backends = [DjangoFilterBackend]
    filterset_class = RunFilter

    @described("Standing records, newest first", RecordPage, parameters=[Paging], filters=True)
    def get(self, request: Request) -> Response:
        holders = filtered(RunFilter, request.query_params, Run.objects.records().filter(holds_record=True))
        page = paged(request, holders.for_results(), ["-record_at", "-id"])
        return Response(RecordPage(records=records_of(page.rows), nextCursor=page.next_cursor, generatedAt=parts.now()))


def records_of(holders: list[Run]) -> list[Record]:
    newest_first = Window(RowNumber(), partition_by="group", order_by=[F("record_at").desc(), F("digest").desc()])
    changes = Run.objects.records().filter(group__in=[run.group_id for run in holders]).for_tables()
    histories = defaultdict(list)
    for run in changes.annotate(place=newest_first).filter(place__lte=_HISTORY_LENGTH).order_by("place"):
        histories[run.group_id].append(_change(run))
    return [
        {
            "cohortKey": run.group_id,
            "operation": parts.named(run.operation),
            "workloadId": run.group.workload_id,
            "workloadSummary": run.group.workload.label,
            "hardware": run.group.environment.gpu,
            "environmentSummary": run.where,
            "current": result,
            "since": format_instant(run.record_at or run.observed_at),
            "indexedAt": format_instant(run.published_at),
            "history": histories[run.group_id],
        }
        for run, result in zip(holders, parts.results(holders), strict=True)
    ]


def _change(run: Run) -> RecordChange:
    value = parts.primary(run)
    assert value and run.record_at
    before = run.beaten_ns
    return {
        "at": format_instant(run.record_at),
        "runId": str(run.id),
        "implementation": parts.named(run.implementation),
        "value": value,
        "previousValue": {**value, "value": before, "sampleCount": None, "uncertainty": None} if before else None,
        "improvementPct": round(100 * (1 - value["value"] / before), 2) if before else None,
    }
