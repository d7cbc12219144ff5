"""Runs in the shapes that KernelIndex clients expect."""

from typing import Any, NotRequired

from django.conf import settings
from typing_extensions import TypedDict

from runs.api import as_json as parts
from runs.api import json_types as shapes
from runs.display import facts
from runs.manifests.fields import format_instant
from runs.manifests.provenance import Event
from runs.models import Run
from runs.policy import caveats
from runs.queries.files import RunFile, files_of
from runs.sections import SECTIONS

Json = dict[str, Any]


class RunDossier(TypedDict):
    illustrative: bool
    run: dict[str, str]
    evidence: shapes.Level
    lifecycle: Json
    primary: shapes.Primary | None
    sourceNativeMetrics: dict[str, float] | None
    cohort: Json
    implementation: dict[str, str | None]
    project: shapes.Named
    operation: shapes.Named
    workload: Json
    correctness: Json | None
    measurements: list[Json]
    protocol: list[shapes.Pair]
    environment: list[shapes.Pair]
    artifacts: list[Json]
    provenance: Json
    caveats: list[dict[str, str]]
    warnings: list[Json]
    history: list[Json]
    manifest: dict[str, Json]
    attestations: NotRequired[list[Json]]
    submittedBy: NotRequired[str | None]
    reruns: NotRequired[list[Json]]


def run_dossier(run: Run) -> Json:
    spec, group = run.manifest.spec, run.group
    dossier: RunDossier = {
        "illustrative": False,
        "run": {
            "id": str(run.id),
            "digest": run.digest,
            "status": run.status,
            "observedAt": format_instant(run.observed_at),
            "publishedAt": format_instant(run.published_at),
            "url": settings.SITE_URL + run.get_absolute_url(),
        },
        "evidence": parts.level(run),
        "lifecycle": _lifecycle(run),
        "primary": parts.primary(run),
        "sourceNativeMetrics": spec.source_native.metrics if spec.source_native else None,
        "cohort": {
            "comparisonKey": group.key,
            "profile": parts.profile(group),
            "rank": run.rank,
            "eligible": run.rank is not None,
            "ineligibleReasons": run.reasons_unranked,
            "headRunId": group.leader_id,
        },
        "implementation": {
            "name": run.implementation.title,
            "slug": run.implementation.slug,
            "revision": run.implementation.manifest.revision,
            "writtenByModel": run.implementation.written_by_model or None,
        },
        "project": parts.project_of(run.implementation),
        "operation": parts.named(run.operation),
        "workload": _workload(run),
        "correctness": _correctness(run),
        "measurements": [
            {
                "metric": f.metric,
                "statistic": f.statistic,
                "value": f.value,
                "unit": f.unit,
                "sampleCount": f.sample_count,
            }
            for f in facts.figures(spec)
        ],
        "protocol": parts.pairs(facts.protocol_facts(group.protocol.manifest.spec)),
        "environment": parts.pairs(facts.environment_facts(run.environment.spec)),
        "artifacts": [_file(file) for file in files_of(run)],
        "provenance": _provenance(run),
        "caveats": [{"code": code, "message": caveats.MESSAGES[code]} for code in run.caveat_codes],
        "warnings": [_event(event) for event in (run.warning, run.operation.warning) if event],
        "history": [{"kind": event.kind, **_event(event)} for event in run.history],
        "manifest": run.shown_manifests(),
    }
    return {**dossier, **{section.key: section.json(run) for section in SECTIONS}}


def _event(event: Event) -> Json:
    return {"at": format_instant(event.at), "reason": event.reason}


def _lifecycle(run: Run) -> Json:
    return {
        "supersedesId": run.supersedes,
        "supersededById": run.superseded_by,
        "retracted": run.retraction and _event(run.retraction),
        "disputed": run.dispute and _event(run.dispute),
        "withheld": run.withholding and _event(run.withholding),
        "vanished": run.vanishing and _event(run.vanishing),
        "heldForReview": run.is_held,
        "stale": run.is_stale,
        "confirmedAt": parts.instant(run.confirmed_at),
    }


def _workload(run: Run) -> Json:
    workload = run.group.workload
    spec = workload.manifest.spec
    return {
        "id": workload.digest,
        "digest": workload.digest,
        "label": workload.label,
        "axes": spec.axes,
        "tensors": parts.pairs(facts.tensor_facts(workload)),
        "tolerance": parts.pairs(facts.tolerance_facts(spec)),
    }


def _correctness(run: Run) -> Json | None:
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


def _file(file: RunFile) -> Json:
    is_held = file.size is not None
    return {
        "role": file.role,
        "digest": file.digest,
        "mediaType": "text/plain",
        "sizeBytes": file.size,
        "uri": f"{settings.SITE_URL}/artifacts/{file.digest}" if is_held else file.uri,
        "availability": "public" if is_held else "upstream",
    }


def _provenance(run: Run) -> Json:
    provenance, external_id = run.provenance, run.external_id or None
    recorded = provenance.recorded
    return {
        "source": {**parts.credit(run), "license": provenance.licence or run.source.licence or None},
        "externalId": external_id,
        "parserVersion": provenance.reader,
        "snapshotDigest": None,
        "machine": provenance.machine,
        "recordedAt": parts.instant(recorded.at if recorded else None),
        "recordedIn": recorded.sha if recorded else None,
        "remarks": provenance.remarks,
    }
