"""The feed's entries as JSON."""

from typing import Literal

from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.api.records import record_change
from runs.manifests.fields import format_instant
from runs.models import Run
from runs.queries import changes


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


Entry = RecordEntry | ImportEntry | CorrectionEntry


def add_models(subjects: list[Subjects]) -> None:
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


def record_entry(record: changes.BrokenRecord) -> RecordEntry:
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


def import_entry(arrival: changes.Arrival) -> ImportEntry:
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


def correction_entry(correction: changes.Correction) -> CorrectionEntry:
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
