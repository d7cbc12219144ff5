"""All about one run, as the API gives it."""

from typing import Any, NotRequired, cast
from uuid import UUID

from typing_extensions import TypedDict

from kernelindex.lib.web.links import url_to
from runs.api import as_json, json_types
from runs.display import facts
from runs.display.getting_code.directions import Directions, directions_from
from runs.manifests.fields import format_instant
from runs.manifests.provenance import Event
from runs.manifests.suite import SuiteBody, WorkloadSuite
from runs.models import Run
from runs.policy import caveats
from runs.queries.files import RunFile, files_of
from runs.sections import SECTIONS

Json = dict[str, Any]


class RunHeading(TypedDict):
    id: str
    digest: str
    status: str
    observedAt: str
    publishedAt: str
    url: str


class Lifecycle(TypedDict):
    supersedesId: str | None
    supersededById: str | None
    supersededByCommit: str | None
    retracted: json_types.WrittenWarning | None
    disputed: json_types.WrittenWarning | None
    withheld: json_types.WrittenWarning | None
    vanished: json_types.WrittenWarning | None
    heldForReview: bool
    stale: bool
    confirmedAt: str | None


class PlaceInGroup(TypedDict):
    comparisonKey: str
    profile: json_types.Profile
    rank: int | None
    rankedRuns: int
    eligible: bool
    ineligibleReasons: list[str]
    mayLead: bool
    headRunId: str | None


class RunImplementation(json_types.Named):
    revision: str | None
    writtenByModel: str | None


class RunWorkload(json_types.WorkloadHeading):
    tensors: list[json_types.Pair]
    tolerance: list[json_types.Pair]
    suite: Json | None


class Correctness(TypedDict):
    comparator: str
    maxAbsoluteError: float | None
    maxRelativeError: float | None
    matchedRatio: float | None
    passed: bool


class Measurement(TypedDict):
    metric: str
    statistic: str
    value: float
    unit: str
    sampleCount: int | None


class EvidenceFile(TypedDict):
    role: str
    digest: str
    mediaType: str
    sizeBytes: int | None
    uri: str
    availability: str


class RunProvenance(TypedDict):
    source: json_types.Credit
    externalId: str | None
    formerId: str | None
    parserVersion: str | None
    snapshotDigest: None
    machine: str | None
    recordedAt: str | None
    recordedIn: str | None
    remarks: list[str]


class Caveat(TypedDict):
    code: str
    message: str


class RunEvent(json_types.WrittenWarning):
    kind: str


class RunDossier(TypedDict):
    illustrative: bool
    run: RunHeading
    evidence: json_types.Level
    lifecycle: Lifecycle
    primary: json_types.Primary | None
    peakMemoryBytes: int | None
    primitive: json_types.PrimitiveCase | None
    roofline: json_types.Roofline | None
    sourceNativeMetrics: dict[str, float] | None
    cohort: PlaceInGroup
    implementation: RunImplementation
    howToGetIt: Directions
    project: json_types.Named
    origin: json_types.RunOrigin | None
    operation: json_types.Named
    workload: RunWorkload
    correctness: Correctness | None
    measurements: list[Measurement]
    protocol: list[json_types.Pair]
    environment: list[json_types.Pair]
    artifacts: list[EvidenceFile]
    provenance: RunProvenance
    caveats: list[Caveat]
    warnings: list[json_types.WrittenWarning]
    notices: list[json_types.Notice]
    history: list[RunEvent]
    manifest: dict[str, Json]
    attestations: NotRequired[list[Json]]
    submittedBy: NotRequired[str | None]
    reruns: NotRequired[list[Json]]
    # The slug of the KernelBench evaluation that it is part of.
    evaluation: NotRequired[str | None]


def run_dossier(run: Run) -> RunDossier:
    spec, group = run.manifest.spec, run.group
    dossier: RunDossier = {
        "illustrative": False,
        "run": {
            "id": str(run.id),
            "digest": run.digest,
            "status": run.status,
            "observedAt": format_instant(run.observed_at),
            "publishedAt": format_instant(run.published_at),
            "url": url_to("run", run.id),
        },
        "evidence": as_json.level(run),
        "lifecycle": _lifecycle(run),
        "primary": as_json.primary(run),
        "peakMemoryBytes": run.peak_memory_bytes,
        "primitive": as_json.primitive_case(group.workload),
        "roofline": as_json.roofline(run.roofline),
        "sourceNativeMetrics": spec.source_native.metrics if spec.source_native else None,
        "cohort": {
            "comparisonKey": group.key,
            "profile": as_json.profile(group),
            "rank": run.rank,
            "rankedRuns": group.ranked_count,
            "eligible": run.rank is not None,
            "ineligibleReasons": run.reasons_unranked,
            "mayLead": run.may_lead,
            "headRunId": _id(group.leader_id),
        },
        "implementation": {
            "name": run.implementation.title,
            "slug": run.implementation.slug,
            "revision": run.implementation.manifest.revision,
            "writtenByModel": run.implementation.written_by_model or None,
        },
        "howToGetIt": directions_from(run),
        "project": as_json.project_of(run.implementation),
        "origin": as_json.origin(run),
        "operation": as_json.named(run.operation),
        "workload": _workload(run),
        "correctness": _correctness(run),
        "measurements": [_measurement(figure) for figure in facts.figures(spec)],
        "protocol": as_json.pairs(facts.protocol_facts(run)),
        "environment": as_json.pairs(facts.environment_facts(run.group)),
        "artifacts": [_file(file) for file in files_of(run)],
        "provenance": _provenance(run),
        "caveats": [{"code": code, "message": caveats.MESSAGES[code]} for code in run.caveat_codes],
        "warnings": as_json.written_warnings(run, run.operation),
        "notices": as_json.notices(run),
        "history": [{"kind": event.kind, **_event(event)} for event in run.history],
        "manifest": run.shown_manifests(),
    }
    return cast(RunDossier, dossier | {section.key: section.json(run) for section in SECTIONS})


def _id(run_id: UUID | None) -> str | None:
    return str(run_id) if run_id else None


def _event(event: Event) -> json_types.WrittenWarning:
    return {"at": format_instant(event.at), "reason": event.reason}


def _lifecycle(run: Run) -> Lifecycle:
    return {
        "supersedesId": _id(run.supersedes),
        "supersededById": _id(run.superseded_by),
        "supersededByCommit": run.later_commit or None,
        "retracted": _event(run.retraction) if run.retraction else None,
        "disputed": _event(run.dispute) if run.dispute else None,
        "withheld": _event(run.withholding) if run.withholding else None,
        "vanished": _event(run.vanishing) if run.vanishing else None,
        "heldForReview": run.is_held,
        "stale": run.is_stale,
        "confirmedAt": as_json.instant(run.confirmed_at),
    }


def _workload(run: Run) -> RunWorkload:
    workload = run.group.workload
    manifest = workload.manifest
    return {
        **as_json.workload_heading(workload),
        "tensors": as_json.pairs(facts.tensor_facts(workload)),
        "tolerance": as_json.pairs(facts.tolerance_facts(manifest.spec)),
        "suite": _suite(manifest.spec) if isinstance(manifest, WorkloadSuite) else None,
    }


def _suite(suite: SuiteBody) -> Json:
    return {"aggregation": suite.aggregation.to_json(), "cases": [case.to_json() for case in suite.cases]}


def _correctness(run: Run) -> Correctness | None:
    checked = run.manifest.spec.correctness
    if checked is None:
        return None
    return {
        "comparator": checked.comparator,
        "maxAbsoluteError": checked.maximum_absolute_error,
        "maxRelativeError": checked.maximum_relative_error,
        "matchedRatio": checked.matched_ratio,
        "passed": run.status == "passed",
    }


def _measurement(figure: facts.Figure) -> Measurement:
    return {
        "metric": figure.metric,
        "statistic": figure.statistic,
        "value": figure.value,
        "unit": figure.unit,
        "sampleCount": figure.sample_count,
    }


def _file(file: RunFile) -> EvidenceFile:
    is_stored = file.size is not None
    return {
        "role": file.role,
        "digest": file.digest,
        "mediaType": "text/plain",
        "sizeBytes": file.size,
        "uri": url_to("artifact", file.digest) if is_stored else file.uri,
        "availability": "public" if is_stored else "upstream",
    }


def _provenance(run: Run) -> RunProvenance:
    provenance, recorded = run.provenance, run.provenance.recorded
    return {
        "source": {**as_json.credit(run), "license": provenance.licence or run.source.licence or None},
        "externalId": run.external_id or None,
        "formerId": _id(run.former_id),
        "parserVersion": provenance.reader,
        "snapshotDigest": None,
        "machine": provenance.machine,
        "recordedAt": as_json.instant(recorded.at if recorded else None),
        "recordedIn": recorded.sha if recorded else None,
        "remarks": list(provenance.remarks),
    }
