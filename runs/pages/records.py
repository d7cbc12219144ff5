"""Changes of leader, as a table and as Atom feeds."""

from dataclasses import replace
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.views.decorators.http import require_safe

from runs.display.formatting import format_latency, format_ratio
from runs.models import Run
from runs.pages import columns
from runs.pages.tables import Column, Table
from runs.queries.filters import RunFilter, filtered, of_operations_named
from runs.queries.lookup import find_operation

_FEED_LENGTH = 50
_COLUMNS = [
    columns.OPERATION,
    columns.IMPLEMENTATION,
    columns.WORKLOAD,
    columns.GPU,
    columns.LATENCY,
    Column("gain", "Gain", "record_gain", "ratio", is_wide=True),
    replace(columns.OBSERVED, key="date", label="Date", value="record_at", sort="record_at"),
    *columns.IN_FILES,
]


@require_safe
def record_list(request: HttpRequest) -> HttpResponse:
    records = filtered(RunFilter, request.GET, Run.objects.records()).for_lists()
    table = Table(request, "records", records, _COLUMNS, "-date", narrow=of_operations_named)
    return table.respond("runs/records.html", {})


@require_safe
def record_feed(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    operation = find_operation(slug) if slug else None
    records = Run.objects.records().for_lists()
    records = (
        records.filter(operation=operation).few_newest_first() if operation else records.order_by("-record_at", "-id")
    )
    feed = Atom1Feed(
        title=_in_xml(f"KernelIndex records: {operation.title}" if operation else "KernelIndex records"),
        link=settings.SITE_URL + (operation.get_absolute_url() if operation else "/records"),
        feed_url=settings.SITE_URL + request.path,
        description="",
        author_name="KernelIndex",
    )
    for run in records[:_FEED_LENGTH]:
        feed.add_item(**_item(run))
    return HttpResponse(feed.writeString("utf-8"), content_type=feed.content_type)


def _item(run: Run) -> dict[str, Any]:
    title = f"{run.operation.title}: {run.implementation.title}, {format_latency(run.latency_ns or 0)} on {run.where}"
    if doubts := columns.doubts(run):
        title += f" ({', '.join(doubts)})"
    gain = f"{format_ratio(run.record_gain)} as fast as the leader before" if run.record_gain else "The first result"
    return {
        "title": _in_xml(title),
        "link": settings.SITE_URL + run.get_absolute_url(),
        "unique_id": run.id.urn,
        # Feed readers take this as HTML.
        "description": escape(
            _in_xml(f"{gain}, for {run.group.workload.label}. {run.evidence.capitalize()} evidence.")
        ),
        "pubdate": run.record_at,
        "updateddate": run.record_at,
    }


def _in_xml(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
