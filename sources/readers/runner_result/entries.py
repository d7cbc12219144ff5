"""A result as a run, with its protocol, environment and figures."""

import json
import math
import statistics
from collections.abc import Sequence
from typing import get_args

from runs.manifests.base import Metadata
from runs.manifests.entry import Entry
from runs.manifests.environment import ExecutionEnvironment, Framework, Hardware, Software
from runs.manifests.protocol import BenchmarkProtocol, Comparability, CorrectnessPolicy, Harness, Method, ProtocolBody
from runs.manifests.provenance import Provenance, SourceInfo
from runs.manifests.run import Correctness, Evidence, Latency, Measurement, Timing
from runs.manifests.runner_result import Device, Precision, Result
from runs.manifests.scope import unscoped_notes, with_scope
from runs.policy.ranking import OWN_HARNESS
from runs.vocabulary.gpus import cpu_named, hardware_named
from sources.kit import build
from sources.readers.runner_result.subjects import Subject

# Statuses. Frozen: they are part of an external id.
SAYS_NOTHING_OF_THE_CODE = ("resource_exceeded", "invalid_reference", "runner_fault")
_COMPARATOR = "scaled_allclose"
_CAST_NOTES: dict[Precision, str] = {dtype: f"Inputs and weights cast to {dtype}" for dtype in get_args(Precision)}


def build_entry(
    result: Result,
    subject: Subject,
    *,
    source: SourceInfo,
    scope: str,
    external_id: str,
    log: bytes,
    provenance: Provenance,
) -> Entry:
    """`log` is the file that keeps what manifests have no field for: the device, its clocks and the checks."""
    samples = json.dumps(result.samples_ns).encode() if result.is_timed else None
    correctness = None
    if result.correctness:
        correctness = Correctness(comparator=_COMPARATOR, maximum_absolute_error=result.correctness.max_absolute_error)
    return build.entry(
        name=subject.implementation.metadata.name,
        operation=subject.operation,
        workload=subject.workload,
        implementation=subject.implementation,
        protocol=with_scope(protocol_of(result), scope),
        environment=environment_of(result),
        project=subject.project,
        source=source,
        external_id=external_id,
        observed_at=result.measured_at,
        status="incomplete_evidence" if result.status == "runner_fault" else result.status,
        correctness=correctness,
        timing=_timing(result) if result.is_timed else None,
        measurements=_measurements(result) if result.is_timed else None,
        evidence=Evidence(logs=build.artifact_ref(log), raw_samples=build.artifact_ref(samples) if samples else None),
        artifacts=[log, samples, *(file.text.encode() for file in result.files if file.text)],
        provenance=provenance,
    )


def protocol_of(result: Result) -> BenchmarkProtocol:
    procedure = result.protocol
    reference = "The problem's reference, run eagerly" if result.setup else "The problem's Model, run eagerly"
    conditions = [
        "L2 cache overwritten between samples" if procedure.cache_policy == "l2_overwritten" else "Caches untouched",
        f"TF32 for matmul {'on' if procedure.tf32_matmul else 'off'}",
        f"TF32 for cuDNN {'on' if procedure.tf32_cudnn else 'off'}",
        *([f"CPU threads: {procedure.cpu_threads}"] if result.device.kind == "cpu" else []),
        *([_CAST_NOTES[procedure.cast_to]] if procedure.cast_to else []),
    ]
    return BenchmarkProtocol(
        metadata=Metadata(name=OWN_HARNESS, title="KernelIndex runner"),
        spec=ProtocolBody(
            harness=Harness(name=OWN_HARNESS, version=result.runner_version),
            measurement=Method(
                timer=procedure.timer,
                compile_included=False,
                warmup_iterations=procedure.warmups,
                samples=procedure.samples,
                input_regeneration="each_call",
                primary_statistic="median",
            ),
            correctness=CorrectnessPolicy(reference=reference, comparator=_COMPARATOR),
            comparability=Comparability(family="kernelindex_runner", notes="; ".join(conditions) + "."),
        ),
    )


def cast_in(protocol: BenchmarkProtocol) -> Precision | None:
    """Reads back what `protocol_of` wrote."""
    return next((dtype for dtype, note in _CAST_NOTES.items() if note in unscoped_notes(protocol)), None)


def hardware_of(device: Device) -> Hardware:
    return cpu_named(device.name) if device.kind == "cpu" else hardware_named(device.name)


def environment_of(result: Result) -> ExecutionEnvironment:
    versions, hardware = result.software, hardware_of(result.device)
    libraries = {"cudnn": versions.cudnn, "triton": versions.triton, "python": versions.python}
    title = f"{hardware.name} · PyTorch {versions.torch}"[:200]
    software = Software(
        operating_system=versions.os,
        driver=versions.driver,
        cuda_toolkit=versions.cuda,
        framework=Framework(name="pytorch", version=versions.torch),
        libraries={name: version for name, version in libraries.items() if version},
    )
    return build.environment(build.metadata(title, title=title), hardware, software)


def _timing(result: Result) -> Timing:
    return Timing(primary_statistic="median", samples=len(result.samples_ns), latency_ns=summarise(result.samples_ns))


def _measurements(result: Result) -> list[Measurement]:
    figures = [("latency", "std", statistics.pstdev(result.samples_ns))]
    if result.reference_samples_ns:
        figures.append(("reference_latency", "median", statistics.median(result.reference_samples_ns)))
    return [Measurement(metric=metric, unit="ns", statistic=name, value=round(ns)) for metric, name, ns in figures]


def summarise(samples: Sequence[int]) -> Latency:
    ordered, count = sorted(samples), len(samples)
    median = statistics.median(ordered)
    # The median's interval, from order statistics: timings are skewed, and this assumes no distribution.
    outer = math.floor(count / 2 - 0.98 * math.sqrt(count))
    return Latency(
        median=round(median),
        mean=round(statistics.fmean(ordered)),
        p05=ordered[round(0.05 * (count - 1))],
        p95=ordered[round(0.95 * (count - 1))],
        minimum=ordered[0],
        maximum=ordered[-1],
        mad=round(statistics.median(abs(sample - median) for sample in ordered)),
        confidence95=(ordered[outer - 1], ordered[-outer]) if outer >= 1 else None,
    )
