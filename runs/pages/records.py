"""Changes of leader, as a table."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse

from kernelindex.lib.web.tables import Column, Table
from runs.models import Run, Source
from runs.pages import columns
from runs.pages.operation_lists import warning_on
from runs.queries import table_filters
from runs.queries.filters import RecordFilter, filtered, in_words
from runs.queries.totals import largest

_COLUMNS = [
    columns.OPERATION,
    columns.IMPLEMENTATION,
    columns.WORKLOAD,
    columns.GPU,
    columns.RESULT,
    columns.SHARE,
    Column("gain", "Gain", "record_gain", columns.RATIO, is_wide=True),
    replace(columns.OBSERVED, key="date", label="Date", format=columns.date_format("record_at"), sort="record_at"),
    *columns.IN_FILES,
    Column("operation_warning", "Warning", lambda run: warning_on(run.operation), is_detail=True),
]


def record_list(request: HttpRequest) -> HttpResponse:
    records = filtered(RecordFilter, request.GET, Run.objects.records()).for_lists()
    chosen = in_words(RecordFilter, request.GET)
    table = Table(request, "records", records, _COLUMNS, "-date", table_filters.RECORDS, other_filters=chosen)
    return table.respond("runs/records.jinja", sources=largest(Source.objects.all(), "source"))
