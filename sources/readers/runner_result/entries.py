"""A result as a run, with its protocol and environment."""

import json
import statistics
from typing import get_args

from runs.manifests.base import Metadata
from runs.manifests.entry import Entry
from runs.manifests.environment import EnvironmentBody, ExecutionEnvironment, Framework, Software
from runs.manifests.fields import ArtifactRef
from runs.manifests.identity import digest_of_bytes, make_name
from runs.manifests.protocol import BenchmarkProtocol, Comparability, CorrectnessPolicy, Harness, Method, ProtocolBody
from runs.manifests.provenance import Provenance, SourceInfo
from runs.manifests.run import BenchmarkRun, Correctness, Evidence, Measurement, RunBody, SourceNative, Timing
from runs.manifests.runner_result import Precision, Result
from runs.manifests.scope import unscoped_notes, with_scope
from runs.policy.ranking import OWN_HARNESS
from sources.readers.runner_result.samples import summarise
from sources.readers.runner_result.subjects import Subject

_COMPARATOR = "scaled_allclose"
_CAST_NOTES: dict[Precision, str] = {dtype: f"Inputs and weights cast to {dtype}" for dtype in get_args(Precision)}


def build_entry(
    result: Result,
    subject: Subject,
    *,
    source: SourceInfo,
    scope: str,
    external_id: str,
    record: bytes,
    provenance: Provenance,
) -> Entry:
    """`record` is the file that keeps what manifests have no field for: the device, its clocks and the checks."""
    protocol, environment = with_scope(protocol_of(result), scope), environment_of(result)
    samples = json.dumps(result.samples_ns).encode() if result.is_timed else None
    accuracy = result.correctness
    run = BenchmarkRun(
        metadata=Metadata(name=subject.implementation.metadata.name),
        spec=RunBody(
            implementation_digest=subject.implementation.digest,
            workload_digest=subject.workload.digest,
            protocol_digest=protocol.digest,
            environment_digest=environment.digest,
            status="incomplete_evidence" if result.status == "runner_fault" else result.status,
            correctness=Correctness(comparator=_COMPARATOR, maximum_absolute_error=accuracy.max_absolute_error)
            if accuracy
            else None,
            timing=_timing(result) if result.is_timed else None,
            measurements=_measurements(result) if result.is_timed else None,
            source_native=SourceNative(source=source.slug, external_id=external_id),
            evidence=Evidence(logs=_named(record), raw_samples=_named(samples) if samples else None),
            observed_at=result.measured_at,
        ),
    )
    texts = [file.text.encode() for file in result.files if file.text]
    return Entry(
        run=run,
        operation=subject.operation,
        workload=subject.workload,
        implementation=subject.implementation,
        project=subject.project,
        protocol=protocol,
        environment=environment,
        source=source,
        provenance=provenance,
        artifacts=tuple(filter(None, [record, samples, *texts])),
    )


def protocol_of(result: Result) -> BenchmarkProtocol:
    procedure = result.protocol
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
            correctness=CorrectnessPolicy(reference="The problem's Model, run eagerly", comparator=_COMPARATOR),
            comparability=Comparability(family="kernelindex_runner", notes="; ".join(conditions) + "."),
        ),
    )


def cast_in(protocol: BenchmarkProtocol) -> Precision | None:
    """Reads back what `protocol_of` wrote."""
    return next((dtype for dtype, note in _CAST_NOTES.items() if note in unscoped_notes(protocol)), None)


def environment_of(result: Result) -> ExecutionEnvironment:
    versions, hardware = result.software, result.device.hardware
    libraries = {"cudnn": versions.cudnn, "triton": versions.triton, "python": versions.python}
    title = f"{hardware.name} · PyTorch {versions.torch}"[:200]
    software = Software(
        operating_system=versions.os,
        driver=versions.driver,
        cuda_toolkit=versions.cuda,
        framework=Framework(name="pytorch", version=versions.torch),
        libraries={name: version for name, version in libraries.items() if version},
    )
    return ExecutionEnvironment(
        metadata=Metadata(name=make_name(title), title=title),
        spec=EnvironmentBody(hardware=hardware, software=software),
    )


def _timing(result: Result) -> Timing:
    return Timing(primary_statistic="median", samples=len(result.samples_ns), latency_ns=summarise(result.samples_ns))


def _measurements(result: Result) -> list[Measurement]:
    figures = [("latency", "std", statistics.pstdev(result.samples_ns))]
    if result.reference_samples_ns:
        figures.append(("reference_latency", "median", statistics.median(result.reference_samples_ns)))
    return [Measurement(metric=metric, unit="ns", statistic=name, value=round(ns)) for metric, name, ns in figures]


def _named(content: bytes) -> ArtifactRef:
    digest = digest_of_bytes(content)
    return ArtifactRef(uri=f"urn:{digest}", digest=digest)
