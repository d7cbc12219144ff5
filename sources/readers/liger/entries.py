"""A run's manifest, joined with all that it names."""

from functools import lru_cache

from runs.manifests.base import Metadata
from runs.manifests.entry import Entry
from runs.manifests.environment import EnvironmentBody, ExecutionEnvironment, Software
from runs.manifests.fields import format_instant
from runs.manifests.identity import make_name
from runs.manifests.protocol import BenchmarkProtocol, Comparability, Harness, Method, ProtocolBody
from runs.manifests.provenance import Commit, Provenance
from runs.manifests.run import BenchmarkRun, Latency, Measurement, RunBody, SourceNative, Timing
from runs.policy.gpus import hardware_named
from sources.readers.liger.benchmarks import PASSES
from sources.readers.liger.kernels import operation_of, title_of, workload_of
from sources.readers.liger.pairing import Measured
from sources.readers.liger.providers import implementation_of, project_of, provider_title
from sources.readers.liger.upstream import SOURCE, UPSTREAM

READER_VERSION = "liger/1"

_PROTOCOL = BenchmarkProtocol(
    metadata=Metadata(name="liger-benchmark-v1", title="Liger-Kernel benchmark"),
    spec=ProtocolBody(
        harness=Harness(name="Liger-Kernel benchmark scripts", repository=UPSTREAM),
        measurement=Method(timer="cuda_events", primary_statistic="median"),
        # This text is part of digests that people cite.
        comparability=Comparability(
            family="liger_benchmark",
            notes="Median, 20th and 80th percentile from Triton's do_bench (GPU events, L2 cache cleared between "
            "calls). Upstream records no sample count, correctness check or host, and no driver, CUDA or PyTorch "
            "version. Comparable only within one kernel, pass, configuration and GPU model.",
        ),
    ),
)
_NO_ZONE = "Upstream's timestamps name no time zone, and are read as UTC."
_NO_COMMIT = "This figure was imported from a file outside git history. It is not known to be upstream's."


def build_entry(measured: Measured, commit: Commit | None) -> Entry:
    result, case = measured.latency, measured.latency.case
    workload = workload_of(case, result.swept_label)
    implementation = implementation_of(case, result.provider, result.version)
    environment = _environment(result.gpu)
    run = BenchmarkRun(
        metadata=Metadata(
            name=make_name("liger", case.kernel, result.provider, case.pass_name),
            title=f"{title_of(case)} · {PASSES[case.pass_name]} · {provider_title(result.provider)}"[:200],
        ),
        spec=RunBody(
            implementation_digest=implementation.digest,
            workload_digest=workload.digest,
            protocol_digest=_PROTOCOL.digest,
            environment_digest=environment.digest,
            status="passed",
            timing=Timing(primary_statistic="median", latency_ns=Latency(median=result.median)),
            measurements=_measurements(measured),
            source_native=SourceNative(source=SOURCE.slug, benchmark=case.kernel, external_id=result.external_id),
            observed_at=format_instant(result.observed_at),
        ),
    )
    remarks = (f"Timed by the benchmark scripts of Liger-Kernel {result.version}.", _NO_ZONE)
    return Entry(
        run=run,
        operation=operation_of(case),
        workload=workload,
        implementation=implementation,
        protocol=_PROTOCOL,
        environment=environment,
        source=SOURCE,
        project=project_of(result.provider),
        provenance=Provenance(
            reader=READER_VERSION, imported=commit, remarks=remarks if commit else (*remarks, _NO_COMMIT)
        ),
    )


def _measurements(measured: Measured) -> list[Measurement]:
    latency, memory = measured.latency, measured.memory
    figures = [("latency", "ns", "p20", latency.p20), ("latency", "ns", "p80", latency.p80)]
    if memory:
        figures.append(("peak_memory", "bytes", "median", memory.median))
        if memory.p20 != memory.p80:
            figures += [("peak_memory", "bytes", "p20", memory.p20), ("peak_memory", "bytes", "p80", memory.p80)]
    return [
        Measurement(metric=metric, unit=unit, statistic=statistic, value=value)
        for metric, unit, statistic, value in figures
    ]


@lru_cache
def _environment(gpu: str) -> ExecutionEnvironment:
    hardware = hardware_named(gpu)
    return ExecutionEnvironment(
        metadata=Metadata(
            name=make_name("liger", hardware.name),
            title=f"Liger-Kernel benchmark host · {hardware.name.removeprefix('NVIDIA ')}",
        ),
        spec=EnvironmentBody(hardware=hardware, software=Software()),
    )
