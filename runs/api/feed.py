"""What has changed lately, by day."""

from datetime import datetime, timedelta
from itertools import groupby

from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from runs.api import as_json
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.api.feed_json import Entry, add_models, correction_entry, import_entry, record_entry
from runs.catalog_facts import until_next_write
from runs.manifests.fields import format_instant
from runs.queries import changes

WINDOW = timedelta(days=30)
MOST_OF_A_KIND = 300


class FeedDay(TypedDict):
    date: str
    entries: list[Entry]


class Changes(TypedDict):
    """Newest first. `truncated` says that there were over 300 records, or over 300 corrections."""

    illustrative: bool
    days: list[FeedDay]
    truncated: bool
    generatedAt: str


class FeedParameters(serializers.Serializer[None]):
    since = serializers.DateTimeField(required=False, help_text="Only entries after this instant")


class Feed(CatalogView):
    @route("Broken records, new runs and corrections of the last 30 days", query=FeedParameters)
    def get(self, request: Request) -> Changes:
        start = _start_after(validated(FeedParameters, request.query_params).get("since"))
        arrivals, records, corrections = (_dated_from(start, kind) for kind in _entries_in_window())
        entries = [*arrivals, *records[:MOST_OF_A_KIND], *corrections[:MOST_OF_A_KIND]]
        entries.sort(key=lambda entry: entry["at"], reverse=True)
        by_date = groupby(entries, key=lambda entry: entry["at"].partition("T")[0])
        return {
            "illustrative": False,
            "days": [{"date": date, "entries": list(of_day)} for date, of_day in by_date],
            "truncated": max(len(records), len(corrections)) > MOST_OF_A_KIND,
            "generatedAt": as_json.now(),
        }


@until_next_write
def _entries_in_window() -> tuple[list[Entry], list[Entry], list[Entry]]:
    """Arrivals, records and corrections. The window only shrinks until the next write."""
    start = timezone.now() - WINDOW
    arrivals: list[Entry] = [*map(import_entry, changes.arrivals(start))]
    records: list[Entry] = [*map(record_entry, changes.broken_records(start, MOST_OF_A_KIND + 1))]
    corrections: list[Entry] = [*map(correction_entry, changes.corrections(start, MOST_OF_A_KIND + 1))]
    add_models([entry["match"] for entry in (*records, *corrections)])
    return arrivals, records, corrections


def _dated_from(start: datetime, entries: list[Entry]) -> list[Entry]:
    first = format_instant(start)
    return [entry for entry in entries if entry["at"] >= first]


def _start_after(since: datetime | None) -> datetime:
    """Entries are dated to the millisecond, and a client that sends back an entry's date must not get it again."""
    now = timezone.now()
    if since is None or since < now - WINDOW:
        return now - WINDOW
    since = min(since, now)
    return since + timedelta(microseconds=1000 - since.microsecond % 1000)
