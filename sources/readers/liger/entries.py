"""From a row to its run."""

import json
import re
from functools import lru_cache

from runs.manifests.entry import Entry
from runs.manifests.environment import ExecutionEnvironment
from runs.manifests.identity import canonical_json, make_name
from runs.manifests.implementation import EntryPoint, ImplementationRevision
from runs.manifests.operation import SLUG_LABEL, OperationSpec
from runs.manifests.protocol import Harness
from runs.manifests.provenance import Commit, Provenance, SourceInfo
from runs.manifests.run import Measurement
from runs.manifests.workload import WorkloadCase
from runs.vocabulary.families import family_of_liger_kernel
from runs.vocabulary.gpus import hardware_named
from sources.kit import build
from sources.kit.pytorch import PYTORCH
from sources.readers.liger.benchmarks import PASSES, Benchmark
from sources.readers.liger.table import Result

UPSTREAM = "https://github.com/linkedin/Liger-Kernel"
SOURCE = SourceInfo(
    slug="liger",
    name="Liger-Kernel benchmarks",
    kind="upstream",
    url=UPSTREAM,
    licence="BSD-2-Clause",
    credit="Copyright 2024 LinkedIn Corporation. All Rights Reserved. "
    f"Used under the BSD 2-Clause licence: {UPSTREAM}/blob/main/LICENSE",
)
_PROTOCOL = build.protocol(
    build.metadata("liger-benchmark-v1", title="Liger-Kernel benchmark"),
    Harness(name="Liger-Kernel benchmark scripts", repository=UPSTREAM),
    timer="cuda_events",
    statistic="median",
    family="liger_benchmark",
    notes="Median, 20th and 80th percentile from Triton's do_bench (GPU events, L2 cache cleared between "
    "calls). Upstream records no sample count, correctness check or host, and no driver, CUDA or PyTorch "
    "version. Comparable only within one kernel, pass, configuration and GPU model.",
)
# By the first word of the provider. `huggingface` has none: the scripts also give that name to plain PyTorch modules.
_PROJECTS = {"liger": build.project("Liger-Kernel", UPSTREAM), "torch": PYTORCH}
_TITLES = {
    "liger": "Liger",
    "torch": "PyTorch",
    "torch_compile": "torch.compile",
    "huggingface": "Hugging Face",
    "megatron": "Megatron",
    "deepspeed": "DeepSpeed",
}
# What upstream compares its kernels with. No script times both of them.
_BASELINES = ("torch", "huggingface")
# These steer the script and not the kernel. `mode` says "forward" even in the rows of a backward pass.
_SCRIPT_SETTINGS = ("mode", "sweep_dim")
_NO_ZONE = "Upstream's timestamps name no time zone, and are read as UTC."
_NO_COMMIT = "This figure was imported from a file outside git history. It is not known to be upstream's."


def entry_of(latency: Result, memory: Result | None, commit: Commit | None) -> Entry:
    benchmark, provider = latency.benchmark, latency.provider
    measurements = [build.latency_figure("p20", latency.p20), build.latency_figure("p80", latency.p80)]
    remarks = [f"Timed by the benchmark scripts of Liger-Kernel {latency.version}.", _NO_ZONE]
    if not commit:
        remarks.append(_NO_COMMIT)
    return build.entry(
        name=make_name("liger", benchmark.kernel, provider, benchmark.pass_name),
        title=f"{benchmark.title} · {PASSES[benchmark.pass_name]} · {_title_of(provider)}",
        operation=_operation(benchmark),
        workload=_workload(benchmark, latency.swept_label),
        implementation=_implementation(benchmark, provider, latency.version),
        protocol=_PROTOCOL,
        environment=_environment(latency.gpu),
        project=_PROJECTS.get(_maker_of(provider)),
        source=SOURCE,
        benchmark=benchmark.kernel,
        external_id=latency.external_id,
        observed_at=latency.observed_at,
        timing=build.timing("median", latency.median),
        measurements=measurements + (_peak_memory(memory) if memory else []),
        provenance=Provenance(reader="liger/1", imported=commit, remarks=tuple(remarks)),
    )


def _peak_memory(memory: Result) -> list[Measurement]:
    figures = {"median": memory.median}
    if memory.p20 != memory.p80:
        figures |= {"p20": memory.p20, "p80": memory.p80}
    return [Measurement(metric="peak_memory", unit="bytes", statistic=name, value=figures[name]) for name in figures]


@lru_cache(2048)
def _operation(benchmark: Benchmark) -> OperationSpec:
    kernel, pass_name, settings = benchmark.kernel, benchmark.pass_name, json.loads(benchmark.settings)
    shown = [
        f"{name}={value if isinstance(value, str) else json.dumps(value)}"
        for name, value in settings.items()
        if name not in _SCRIPT_SETTINGS
    ]
    variant = ", ".join([PASSES[pass_name], *shown])
    if len(variant) > 200:
        variant = f"{variant[:199]}…"
    labels = {SLUG_LABEL: make_name("liger", kernel), "pass": pass_name, "variant": variant}
    return build.operation(
        build.metadata("liger", kernel, pass_name, title=benchmark.title, labels=labels),
        family=family_of_liger_kernel(kernel),
        # The roles keep two sweeps apart where they cross, as upstream does.
        axes={name: build.VARIABLE if name == benchmark.swept_axis else build.CONSTANT for name, _ in benchmark.axes},
        expression=canonical_json({"kernel": kernel, "pass": pass_name, "settings": settings}),
    )


@lru_cache(2048)
def _workload(benchmark: Benchmark, swept_label: str) -> WorkloadCase:
    sizes = [f"{name}{value}" for name, value in benchmark.axes]
    labels = {"swept_axis": benchmark.swept_axis, "swept_label": swept_label} if benchmark.swept_axis else None
    about = build.metadata("liger", benchmark.kernel, *sizes, title=benchmark.title, labels=labels)
    return build.workload(about, _operation(benchmark), axes=dict(benchmark.axes), dtype=benchmark.dtype)


@lru_cache(4096)
def _implementation(benchmark: Benchmark, provider: str, liger_version: str) -> ImplementationRevision:
    # The entry point tells providers apart in a digest. A name such as `megatron-fused` cannot be an interface.
    if re.fullmatch(r"[a-z][a-z0-9_]*", provider):
        entry_point = EntryPoint(language="python", interface=provider)
    else:
        entry_point = EntryPoint(language="python", symbol=provider)
    about = build.metadata("liger", benchmark.kernel, provider, title=_title_of(provider))
    # The table gives Liger's version in every row, and never that of a competitor.
    if _maker_of(provider) != "liger":
        return build.implementation(about, _operation(benchmark), entry_point, is_baseline=provider in _BASELINES)
    return build.implementation(
        about, _operation(benchmark), entry_point, repository=UPSTREAM, version=liger_version, licence=SOURCE.licence
    )


@lru_cache
def _environment(gpu: str) -> ExecutionEnvironment:
    hardware = hardware_named(gpu)
    title = f"Liger-Kernel benchmark host · {hardware.name.removeprefix('NVIDIA ')}"
    return build.environment(build.metadata("liger", hardware.name, title=title), hardware)


def _title_of(provider: str) -> str:
    maker, *variant = _words(provider)
    if provider in _TITLES or maker not in _TITLES:
        return _TITLES.get(provider, provider)
    return f"{_TITLES[maker]} ({' '.join(variant)})"


def _maker_of(provider: str) -> str:
    return _words(provider)[0]


def _words(provider: str) -> list[str]:
    return re.split(r"[-_ ]", provider)
