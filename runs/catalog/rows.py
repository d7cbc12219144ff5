"""From an entry to database rows. Publishing stores these, and verifying compares with them."""

import json
import re
from functools import lru_cache
from typing import Any

from runs.display.formatting import shapes_label, workload_label
from runs.manifests.base import Manifest
from runs.manifests.entry import Entry
from runs.manifests.identity import canonical_json, digest_of_json, make_name, make_slug
from runs.manifests.operation import SLUG_LABEL, OperationSpec
from runs.manifests.provenance import Provenance, SourceInfo
from runs.models import (
    ComparisonGroup,
    Device,
    Environment,
    Implementation,
    Operation,
    OperationRevision,
    Project,
    Protocol,
    Source,
    Workload,
)
from runs.policy import caveats, evidence
from runs.policy.bandwidth import input_bytes, is_faster_than_possible, reads_all_inputs
from runs.policy.gpus import model_key
from runs.policy.ranking import is_strict
from runs.search.facets import as_text, hardware_terms, workload_terms

_name_of = lru_cache(256)(make_name)


def stored_text(manifest: Manifest) -> dict[str, str]:
    return {"digest": manifest.digest, "spec": manifest.identity, "metadata": metadata_text(manifest)}


def metadata_text(manifest: Manifest) -> str:
    return canonical_json(manifest.metadata.to_json())


def provenance_text(provenance: Provenance) -> str:
    return provenance.model_dump_json(by_alias=True, exclude_defaults=True)


def source_row(info: SourceInfo) -> Source:
    return Source(**{name: value or "" for name, value in info})


def _natural_order(text: str) -> str:
    """Sorts 2 before 10. Only letters and digits remain, since the databases' collations disagree on the rest."""
    padded = re.sub(r"[0-9]+", lambda number: number[0].zfill(10), text.lower())
    return re.sub(r"[^a-z0-9]+", "0", padded)[:500]


def operation_slug(spec: OperationSpec) -> str:
    chosen = spec.label(SLUG_LABEL)
    return make_name(chosen) if chosen else make_slug(spec.metadata.name, spec.digest)


def operation_row(entry: Entry) -> Operation:
    spec, slug = entry.operation, operation_slug(entry.operation)
    level, problem = spec.label("level"), spec.label("problem")
    return Operation(
        slug=slug,
        title=spec.title,
        family=spec.spec.family,
        reference=f"level{level}/{problem}" if level and problem else "",
        sort_key=_natural_order(slug),
    )


def revision_row(entry: Entry) -> OperationRevision:
    reference = entry.operation.reference_file
    return OperationRevision(
        **stored_text(entry.operation),
        operation_id=operation_slug(entry.operation),
        reference_file_id=reference.digest if reference else None,
        variant=entry.operation.label("variant"),
    )


def workload_row(entry: Entry) -> Workload:
    label = workload_label(entry.workload.spec, entry.operation.label("variant"))
    # Recorded workloads can agree in every axis and differ in their data.
    if uuid := entry.workload.label("uuid"):
        label += f" · case {uuid[:8]}"
    spec = entry.workload.spec
    return Workload(
        **stored_text(entry.workload),
        revision_id=entry.operation.digest,
        label=label,
        sort_key=_natural_order(label),
        axes_json=json.dumps(spec.axes, sort_keys=True),
        swept_axis=entry.workload.label("swept_axis"),
        shapes=shapes_label(spec) if spec.axes else "",
        dtypes="/".join(spec.dtypes),
        bytes_read=_whole(input_bytes(spec) * reads_all_inputs(entry.operation.spec.family, spec)) or 0,
        terms=as_text(workload_terms(entry.operation, spec)),
    )


def project_row(entry: Entry) -> Project:
    project = entry.project
    assert project is not None
    return Project(
        **stored_text(project), slug=make_slug(project.metadata.name, project.digest), name=project.spec.name
    )


def implementation_row(entry: Entry) -> Implementation:
    manifest = entry.implementation
    return Implementation(
        **stored_text(manifest),
        slug=make_slug(manifest.metadata.name, manifest.digest),
        title=manifest.title,
        project_id=entry.project.digest if entry.project else None,
        revision_id=entry.operation.digest,
        is_baseline=manifest.is_baseline,
        interface=manifest.spec.callable.interface or "",
        written_by_model=manifest.label("written_by_model") or "",
        source_file_id=manifest.spec.source.content_digest if manifest.spec.source else None,
    )


def protocol_row(entry: Entry) -> Protocol:
    return Protocol(**stored_text(entry.protocol))


def device_slug(entry: Entry) -> str:
    return _name_of(entry.environment.spec.hardware.name)


def device_row(entry: Entry) -> Device:
    hardware = entry.environment.spec.hardware
    return Device(device_slug(entry), hardware.name, hardware.product, hardware.vendor, hardware.architecture)


def environment_row(entry: Entry) -> Environment:
    spec = entry.environment.spec
    return Environment(
        **stored_text(entry.environment),
        product=spec.hardware.product,
        gpu=spec.hardware.name,
        device_id=device_slug(entry),
        model_key=model_key(spec.hardware),
        terms=as_text(hardware_terms(spec.hardware)),
        is_complete=evidence.is_complete(spec),
    )


def group_row(entry: Entry, operation_id: str) -> ComparisonGroup:
    return ComparisonGroup(
        key=entry.comparison_key,
        operation_id=operation_id,
        workload_id=entry.workload.digest,
        protocol_id=entry.protocol.digest,
        environment_id=entry.environment.digest,
        statistic=entry.statistic,
        is_strict=is_strict(entry.protocol),
    )


def _whole(nanoseconds: float | None) -> int | None:
    return round(nanoseconds) if nanoseconds is not None and 0 <= nanoseconds < 2**53 else None


def undated_key(entry: Entry) -> str:
    """For a run whose date is a stand-in, a digest of everything but the date."""
    if not entry.provenance.undated:
        return ""
    return digest_of_json(entry.run.spec.to_json() | {"observedAt": None})


def run_columns(entry: Entry) -> dict[str, Any]:
    """The columns of a run that follow from its own manifests and provenance."""
    spec, timing = entry.run.spec, entry.run.spec.timing
    latency = timing.primary_ns if timing else None
    low, high = (timing.latency_ns.confidence95 if timing else None) or (None, None)
    statistics = spec.latency_statistics()
    files = {role: ref.digest for role, ref in spec.artifacts().items()}
    return {
        "group_id": entry.comparison_key,
        "implementation_id": spec.implementation_digest,
        "device_id": device_slug(entry),
        "external_id": entry.run.external_id,
        "provenance_json": provenance_text(entry.provenance),
        "owner": entry.provenance.owner or "",
        "machine": entry.provenance.machine or "",
        "status": spec.status,
        "observed_at": entry.run.observed_at,
        "latency_ns": latency,
        "low_ns": low,
        "high_ns": high,
        "min_ns": timing.latency_ns.minimum if timing else None,
        "max_ns": timing.latency_ns.maximum if timing else None,
        "p20_ns": _whole(statistics.get("p20")),
        "p80_ns": _whole(statistics.get("p80")),
        "sample_count": timing.samples if timing else None,
        "samples_file_id": files.get("raw_samples"),
        "logs_file_id": files.get("logs"),
        "undated_key": undated_key(entry),
        "problem_changed": entry.provenance.problem_changed,
        "noisy": caveats.is_noisy(spec),
        "spread_unknown": caveats.is_spread_unknown(spec),
        "faster_than_possible": latency is not None
        and is_faster_than_possible(
            latency, entry.operation.spec.family, entry.workload.spec, entry.environment.spec.hardware
        ),
    }
