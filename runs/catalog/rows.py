"""The columns that are worked out from manifests. Publishing stores them, and a rebuild compares with them."""

import json
import re
from functools import lru_cache

from kernelindex.lib.db.changes import Columns
from runs.display.formatting import shapes_label, workload_label
from runs.manifests.base import Manifest
from runs.manifests.entry import Entry
from runs.manifests.environment import ExecutionEnvironment, Hardware
from runs.manifests.identity import make_name, make_slug
from runs.manifests.implementation import ImplementationRevision, SoftwareProject
from runs.manifests.operation import SLUG_LABEL, OperationSpec
from runs.manifests.provenance import ProjectOrigin, Provenance
from runs.manifests.suite import AnyWorkload, dtypes_of
from runs.models import Workload
from runs.policy import caveats, evidence
from runs.policy.bandwidth import bytes_to_read, is_faster_than_possible
from runs.policy.makers import maker_of
from runs.policy.ranking import is_strict
from runs.policy.upstream_faults import did_less_work
from runs.policy.work import amounts_of, work_of
from runs.search.index.facets import as_text, hardware_terms, workload_terms
from runs.vocabulary.gpus import find_gpu, model_key
from runs.vocabulary.mappings import case_of

_LARGEST_COUNT = 2**31 - 1
_NUMBER = re.compile(r"([0-9]+)")
_NEITHER_LETTER_NOR_DIGIT = re.compile(r"[^a-z0-9]+")


def stored_text(manifest: Manifest) -> dict[str, str]:
    return {"digest": manifest.digest, "spec": manifest.identity, "metadata": manifest.metadata.text}


def provenance_text(provenance: Provenance) -> str:
    return provenance.text


def operation_slug(operation: OperationSpec) -> str:
    chosen = operation.label(SLUG_LABEL)
    return make_name(chosen) if chosen else make_slug(operation.metadata.name, operation.digest)


def operation_columns(operation: OperationSpec) -> Columns:
    level, problem = operation.label("level"), operation.label("problem")
    return {
        "title": operation.title,
        "family": operation.spec.family,
        "reference": f"level{level}/{problem}" if level and problem else "",
        "sort_key": _natural_order(operation.title),
    }


def revision_columns(operation: OperationSpec) -> Columns:
    reference = operation.reference_file
    return {
        "operation_id": operation_slug(operation),
        "reference_file_id": reference.digest if reference else None,
        "variant": operation.label("variant"),
    }


def label_of(workload: AnyWorkload, operation: OperationSpec) -> str:
    dtypes = dtypes_of(workload.spec, operation)
    label = workload_label(workload.spec, dtypes, operation.label("variant"), workload.label("axis_order").split())
    # Recorded workloads can agree in every axis and differ in their data.
    if uuid := workload.label("uuid"):
        label += f" · case {uuid[:8]}"
    return label


def workload_columns(workload: AnyWorkload, operation: OperationSpec) -> Columns:
    spec, label = workload.spec, label_of(workload, operation)
    case = case_of(workload, operation)
    work = amounts_of(case) if case else work_of(workload, operation)
    return {
        "case_key": case.key if case else "",
        "work_json": work.to_json() if work else "",
        "label": label,
        "sort_key": _natural_order(label),
        "axes_json": json.dumps(dict(sorted(spec.axes.items()))),
        "swept_axis": workload.label("swept_axis"),
        "shapes": shapes_label(spec) if spec.axes else "",
        "dtypes": "/".join(dtypes_of(spec, operation)),
        "terms": as_text(workload_terms(operation, spec)),
    }


def project_columns(project: SoftwareProject) -> Columns:
    return {"slug": make_slug(project.metadata.name, project.digest), "name": project.shown_name}


def implementation_columns(implementation: ImplementationRevision) -> Columns:
    spec = implementation.spec
    return {
        "slug": make_slug(implementation.metadata.name, implementation.digest),
        "title": implementation.title,
        "sort_key": _natural_order(implementation.title),
        "version": implementation.revision or "",
        "is_baseline": implementation.is_baseline,
        "interface": spec.callable.interface or "",
        "written_by_model": implementation.label("written_by_model"),
        "maker": maker_of(implementation),
        "source_file_id": spec.source.content_digest if spec.source else None,
    }


def device_slug(hardware: Hardware) -> str:
    return _slug_of_device_name(hardware.name)


_slug_of_device_name = lru_cache(256)(make_name)


def device_columns(hardware: Hardware) -> Columns:
    # A manifest can leave out what the GPU table has learnt since.
    known = gpu.hardware if hardware.architecture == "unknown" and (gpu := find_gpu(hardware.name)) else hardware
    return {
        "name": hardware.name,
        "product": hardware.product,
        "vendor": known.vendor,
        "architecture": known.architecture,
    }


def environment_columns(environment: ExecutionEnvironment) -> Columns:
    hardware = environment.spec.hardware
    return {
        "product": hardware.product,
        "gpu": hardware.name,
        "device_id": device_slug(hardware),
        "model_key": model_key(hardware),
        "terms": as_text(hardware_terms(hardware)),
        "is_complete": evidence.is_complete(environment.spec),
        "gpu_count": min(hardware.count or 1, _LARGEST_COUNT),
    }


def group_columns(entry: Entry, workload: Workload) -> Columns:
    return {
        "operation_id": workload.revision.operation_id,
        "workload_id": workload.key,
        "protocol_id": entry.protocol.digest,
        "environment_id": entry.environment.digest,
        "metric_code": entry.run.spec.metric.code,
        "statistic": entry.statistic,
        "is_strict": is_strict(entry.protocol),
        "is_host_clock": caveats.is_host_clock(entry),
    }


def run_columns(entry: Entry, shown: Workload | None = None) -> Columns:
    """Those that follow from the run's own manifests and provenance, and not from its rivals or its history.

    To store them, give the workload that it is shown with, whose primitive overrules what the entry states.
    """
    spec, timing, hardware = entry.run.spec, entry.run.spec.timing, entry.environment.spec.hardware
    latency = timing.primary_ns if timing else None
    low, high = (timing and timing.latency_ns.confidence95) or (None, None)
    statistics, former = spec.latency_statistics(), entry.provenance.former
    files = spec.artifacts()
    case = shown.primitive_case if shown else case_of(entry.workload, entry.operation)
    size = bytes_to_read(entry.operation.spec.family, entry.workload.spec, case)
    return {
        "group_id": entry.comparison_key,
        "device_id": device_slug(hardware),
        "external_id": entry.run.external_id,
        "provenance_json": provenance_text(entry.provenance),
        "owner": entry.provenance.owner or "",
        "machine": entry.provenance.machine or "",
        "status": spec.status,
        "observed_at": entry.run.observed_at,
        "figure": spec.figure,
        "metric_code": spec.metric.code,
        "latency_ns": latency,
        "low_ns": low,
        "high_ns": high,
        "min_ns": timing.latency_ns.minimum if timing else None,
        "max_ns": timing.latency_ns.maximum if timing else None,
        "p20_ns": _storable_integer(statistics.get("p20")),
        "p80_ns": _storable_integer(statistics.get("p80")),
        "peak_memory_bytes": _storable_integer(spec.peak_memory_bytes),
        "sample_count": timing.samples if timing else None,
        "samples_file_id": files["raw_samples"].digest if "raw_samples" in files else None,
        "logs_file_id": files["logs"].digest if "logs" in files else None,
        "undated_key": undated_key(entry),
        "former_id": former.id if former else None,
        "stated_predecessor": former.supersedes if former else None,
        **_origin_columns(entry.provenance.origin),
        "problem_changed": entry.provenance.problem_changed,
        "less_work": did_less_work(entry),
        "host_clock": caveats.is_host_clock(entry),
        "noisy": caveats.is_noisy(spec),
        "spread_unknown": caveats.is_spread_unknown(spec),
        "faster_than_possible": latency is not None and is_faster_than_possible(latency, size, hardware),
    }


def _origin_columns(origin: ProjectOrigin | None) -> Columns:
    return {
        "project_slug": origin.project if origin else "",
        "commit": (origin.commit or "") if origin else "",
        "branch": origin.branch if origin else "",
        "is_off_main": not origin.is_main if origin else False,
        "history_key": origin.case if origin else "",
        "commit_sent_at": origin.commit_sent_at if origin else None,
    }


def undated_key(entry: Entry) -> str:
    """For a run whose date is a stand-in, a digest of everything but the date."""
    return entry.run.undated_digest if entry.provenance.undated else ""


def _natural_order(text: str) -> str:
    """Sorts 2 before 10. Only letters and digits remain, since the databases' collations disagree on the rest."""
    return "0".join(map(_with_padded_numbers, _NEITHER_LETTER_NOR_DIGIT.split(text.lower())))[:500]


# An operation's labels are made of the same few words.
@lru_cache(4096)
def _with_padded_numbers(word: str) -> str:
    return _NUMBER.sub(lambda number: number[0].zfill(10), word)


def _storable_integer(number: float | None) -> int | None:
    return round(number) if number is not None and 0 <= number < 2**53 else None
