"""What has changed lately, by day."""

from datetime import datetime, timedelta
from itertools import groupby
from typing import Literal

from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.api.records import record_change
from runs.manifests.fields import format_instant
from runs.models import Run
from runs.queries import changes

WINDOW = timedelta(days=30)
MOST_OF_A_KIND = 300


class Subjects(TypedDict):
    """What an entry is about, for a client that follows some of these."""

    cohort: str | None
    operation: str | None
    projects: list[str]
    gpu: str | None
    models: list[str]


class Beaten(TypedDict):
    runId: str
    implementation: json_types.Named
    value: json_types.Primary


class RecordEntry(TypedDict):
    """A run that beat its group's record. `at` is when it was published here."""

    kind: Literal["record"]
    at: str
    match: Subjects
    runId: str
    operation: json_types.Named
    workloadId: str
    workloadSummary: str
    hardware: str
    implementation: json_types.Named
    project: json_types.Named
    value: json_types.Primary
    previous: Beaten
    improvementPct: float | None
    cohortKey: str
    notices: list[json_types.Notice]


class ImportEntry(TypedDict):
    """All that one source published on one day. `firstRecords` counts the groups that got their first record."""

    kind: Literal["import"]
    at: str
    match: Subjects
    source: json_types.Named
    runs: int
    firstRecords: int
    operations: int
    hardware: list[str]


class CorrectionEntry(TypedDict):
    kind: Literal["correction"]
    at: str
    match: Subjects
    runId: str
    action: Literal["retracted", "superseded"]
    reason: str | None
    supersededBy: str | None
    operation: json_types.Named
    implementation: json_types.Named


class FeedDay(TypedDict):
    date: str
    entries: list[RecordEntry | ImportEntry | CorrectionEntry]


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
        records = changes.broken_records(start, MOST_OF_A_KIND + 1)
        corrections = changes.corrections(start, MOST_OF_A_KIND + 1)
        entries: list[RecordEntry | ImportEntry | CorrectionEntry] = [
            *map(_import_entry, changes.arrivals(start)),
            *map(_record_entry, records[:MOST_OF_A_KIND]),
            *map(_correction_entry, corrections[:MOST_OF_A_KIND]),
        ]
        _add_models([entry["match"] for entry in entries])
        entries.sort(key=lambda entry: entry["at"], reverse=True)
        by_date = groupby(entries, key=lambda entry: entry["at"].partition("T")[0])
        return {
            "illustrative": False,
            "days": [{"date": date, "entries": list(of_day)} for date, of_day in by_date],
            "truncated": max(len(records), len(corrections)) > MOST_OF_A_KIND,
            "generatedAt": as_json.now(),
        }


def _start_after(since: datetime | None) -> datetime:
    """Entries are dated to the millisecond, and a client that sends back an entry's date must not get it again."""
    now = timezone.now()
    if since is None or since < now - WINDOW:
        return now - WINDOW
    since = min(since, now)
    return since + timedelta(microseconds=1000 - since.microsecond % 1000)


def _add_models(subjects: list[Subjects]) -> None:
    tags = changes.model_tags({each["operation"] for each in subjects if each["operation"]})
    for each in subjects:
        each["models"] = tags.get(each["operation"] or "", [])


def _subjects(run: Run, *others: Run) -> Subjects:
    projects = filter(None, (each.implementation.project for each in (run, *others)))
    return {
        "cohort": run.group_id,
        "operation": run.operation_id,
        "projects": list(dict.fromkeys(project.slug for project in projects)),
        "gpu": run.group.environment.gpu,
        "models": [],
    }


def _record_entry(record: changes.BrokenRecord) -> RecordEntry:
    run, beaten, change = record.run, record.beaten, record_change(record.run)
    before = as_json.primary(beaten)
    assert before
    return {
        "kind": "record",
        "at": format_instant(run.published_at),
        "match": _subjects(run, beaten),
        "runId": str(run.id),
        "operation": as_json.named(run.operation),
        "workloadId": run.group.workload_id,
        "workloadSummary": run.group.workload.label,
        "hardware": run.group.environment.gpu,
        "implementation": change["implementation"],
        "project": as_json.project_of(run.implementation),
        "value": change["value"],
        "previous": {"runId": str(beaten.id), "implementation": as_json.named(beaten.implementation), "value": before},
        "improvementPct": change["improvementPct"],
        "cohortKey": run.group_id,
        "notices": change["notices"],
    }


def _import_entry(arrival: changes.Arrival) -> ImportEntry:
    return {
        "kind": "import",
        "at": format_instant(arrival.at),
        "match": {"cohort": None, "operation": None, "projects": [], "gpu": None, "models": []},
        "source": {"name": arrival.source.name, "slug": arrival.source.slug},
        "runs": arrival.runs,
        "firstRecords": arrival.first_records,
        "operations": arrival.operations,
        "hardware": arrival.gpus,
    }


def _correction_entry(correction: changes.Correction) -> CorrectionEntry:
    run, successor = correction.run, correction.successor
    return {
        "kind": "correction",
        "at": format_instant(correction.at),
        "match": _subjects(run),
        "runId": str(run.id),
        "action": "superseded" if successor else "retracted",
        "reason": correction.reason,
        "supersededBy": str(successor) if successor else None,
        "operation": as_json.named(run.operation),
        "implementation": as_json.named(run.implementation),
    }
