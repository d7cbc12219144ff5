"""An invented catalog. No figure, GPU or project in it is real, and every name says so.

Its proportions are near the real catalog's: three runs to a group, sweeps over a few GPUs, source text for a quarter of
the runs, and a few failures. The same number always gives the same operation.
"""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import product
from typing import Any

from runs.manifests.entry import Entry
from runs.manifests.environment import ExecutionEnvironment, Hardware, Software
from runs.manifests.implementation import EntryPoint, ImplementationRevision
from runs.manifests.operation import SLUG_LABEL, Argument, OperationSpec, TensorType
from runs.manifests.protocol import Harness
from runs.manifests.provenance import Provenance, SourceInfo
from runs.manifests.run import Latency, Timing
from runs.manifests.workload import Tensor, WorkloadCase
from runs.vocabulary.mappings.stated import LABELS
from sources.kit import build

RUNS_PER_OPERATION = 100
GPUS = [f"X{number}00" for number in range(1, 13)]
DTYPES = ["fp32", "bf16", "fp16"]
ROWS = [256, 512, 1024, 2048, 4096, 8192, 16384, 32768]
COLUMNS = [256 * step for step in range(1, 65)]
FAMILIES = [
    "gemm", "conv", "softmax", "rmsnorm", "layernorm", "attention", "activation", "reduction", "pooling", "loss",
]  # fmt: skip
# Operations of these families are cases of the primitive of that name.
_PRIMITIVES = ("softmax", "rmsnorm", "layernorm")
WORDS = ["fused", "tiled", "sparse", "masked", "causal", "grouped", "strided", "paged", "gated", "scaled", "padded"]
LARGE_OPERATION = "synthetic-contest"
_FIRST_DAY = datetime(2024, 1, 1, tzinfo=UTC)
_CODE = '''import torch


class Model(torch.nn.Module):
    """Invented for a benchmark: {title}."""

    def __init__(self, features: int = {number}):
        super().__init__()
{layers}
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # Nothing here was ever timed.
        return x


def get_inputs():
    return [torch.rand(1024, {number})]


def get_init_inputs():
    return []
'''
_PROJECTS = [build.project(f"Synthetic project {number}", f"https://example.org/{number}") for number in range(6)]
_PROTOCOL = build.protocol(
    build.metadata("synthetic", title="Synthetic"),
    Harness(name="None: invented"),
    timer="cuda_events",
    statistic="mean",
    family="synthetic",
    notes="Nothing was timed.",
)


@cache
def _environment(gpu: str) -> ExecutionEnvironment:
    hardware = Hardware(vendor="synthetic", product=f"Synthetic {gpu}", architecture="none")
    software = Software.model_validate({"driver": "0.0", "framework": {"name": "pytorch", "version": "0.0"}})
    return build.environment(build.metadata(hardware.product, title=hardware.product), hardware, software)


def _operation(title: str, family: str, dtype: str, slug: str) -> OperationSpec:
    about = build.metadata(title, title=title, labels={SLUG_LABEL: slug})
    axes = {"m": build.VARIABLE, "n": build.VARIABLE}
    arguments = [Argument(name="x", tensor=TensorType(shape=["m", "n"], dtype=dtype))]
    return build.operation(about, family=family, axes=axes, expression=slug, inputs=arguments, outputs=arguments)


def _workload(operation: OperationSpec, dtype: str, m: int, n: int) -> WorkloadCase:
    labels = {"swept_axis": "m"}
    if operation.spec.family in _PRIMITIVES:
        labels |= {LABELS["primitive"]: operation.spec.family, LABELS["axes"]: "tokens=m, hidden=n"}
    about = build.metadata(operation.title, title=operation.title, labels=labels)
    return build.workload(about, operation, axes={"m": m, "n": n}, tensors={"x": Tensor(shape=[m, n], dtype=dtype)})


def _implementation(operation: OperationSpec, number: int, code: bytes | None) -> ImplementationRevision:
    return build.implementation(
        build.metadata(f"synthetic-kernel-{number}", title=f"Synthetic kernel {number}"),
        operation,
        EntryPoint(language="python", symbol=f"kernel_{number}"),
        is_baseline=number == 0,
        version=f"0.{number}",
        source=build.source_file(code, "invented.py") if code else None,
    )


def _entry(rng: random.Random, external_id: str, source: str, **parts: Any) -> Entry:
    mean, has_passed = rng.randint(20_000, 5_000_000), rng.random() > 0.03
    latency = Latency(mean=mean, minimum=mean * 97 // 100, maximum=mean * 11 // 10, confidence95=(mean - 99, mean + 99))
    return build.entry(
        name="synthetic-run",
        title="Synthetic run",
        protocol=_PROTOCOL,
        source=SourceInfo(slug=f"synthetic-{source}", name=f"Synthetic {source} (invented figures)", kind="file"),
        external_id=external_id,
        observed_at=_FIRST_DAY + timedelta(seconds=rng.randrange(700 * 86400)),
        status="passed" if has_passed else "runtime_error",
        timing=Timing(primary_statistic="mean", samples=100, latency_ns=latency) if has_passed else None,
        measurements=[build.latency_figure("std", mean // 50)] if has_passed else None,
        provenance=Provenance(reader="synthetic/1", machine="no machine"),
        **parts,
    )


def operation_entries(number: int) -> Iterator[Entry]:
    """Eight workloads on four GPUs by three implementations, and a fourth on one workload."""
    naming, rng = random.Random(number), random.Random(-number)
    family, words, dtype = naming.choice(FAMILIES), naming.sample(WORDS, naming.randint(0, 3)), rng.choice(DTYPES)
    title = " ".join(["Synthetic", *words, family, str(number)])
    operation = _operation(title, family, dtype, f"synthetic-{number}")
    layers = "".join(f"        self.layer_{n} = torch.nn.Linear(features, features, bias=False)\n" for n in range(14))
    code = _CODE.format(title=title, number=number, layers=layers).encode() if number % 4 == 0 else None
    implementations = [_implementation(operation, each, code) for each in range(4)]
    columns, gpus = rng.choice(COLUMNS), rng.sample(GPUS, 4)
    for rows in ROWS:
        workload = _workload(operation, dtype, rows, columns)
        for gpu, each in product(gpus, range(4 if rows == ROWS[0] else 3)):
            yield _entry(
                rng,
                f"{number}/{rows}/{gpu}/{each}",
                "abcd"[number % 4],
                operation=operation,
                workload=workload,
                implementation=implementations[each],
                environment=_environment(gpu),
                project=_PROJECTS[(number + each) % len(_PROJECTS)],
                artifacts=[code],
            )


def large_group_entries(size: int) -> Iterator[Entry]:
    rng, operation = random.Random(0), _operation("Synthetic contest", "gemm", "fp16", LARGE_OPERATION)
    workload = _workload(operation, "fp16", 4096, 4096)
    shared = {"operation": operation, "workload": workload, "environment": _environment(GPUS[0])}
    for number in range(size):
        implementation = _implementation(operation, number, None)
        yield _entry(rng, f"contest/{number}", "contest", implementation=implementation, **shared)


def long_kernel_entries(count: int) -> Iterator[Entry]:
    """Kernels of the same hundred lines in other orders, which is hard on a search for their differences."""
    rng, operation = random.Random(0), _operation("Synthetic long kernels", "gemm", "fp16", "synthetic-long")
    workload = _workload(operation, "fp16", 4096, 4096)
    shared = {"operation": operation, "workload": workload, "environment": _environment(GPUS[0])}
    for number in range(count):
        code = "\n".join(rng.sample([f"x = x + {n}" for n in range(100)] * 15, 1500)).encode()
        implementation = _implementation(operation, number, code)
        yield _entry(rng, f"long/{number}", "long", implementation=implementation, artifacts=[code], **shared)
