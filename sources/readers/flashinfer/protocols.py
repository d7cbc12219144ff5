"""How a trace was timed: what it says itself, or else what its harness did at that date."""

import re
from datetime import UTC, datetime
from functools import lru_cache

from runs.manifests.protocol import BenchmarkProtocol, Harness
from sources.kit import build
from sources.readers.flashinfer.documents import Environment, Evaluation
from sources.readers.flashinfer.names import token

_FLASHINFER_BENCH = Harness(name="FlashInfer-Bench", repository="https://github.com/flashinfer-ai/flashinfer-bench")
_SOL_EXECBENCH = build.protocol(
    build.metadata("sol-execbench", title="SOL-ExecBench timing"),
    Harness(name="SOL-ExecBench", repository="https://github.com/NVIDIA/SOL-ExecBench"),
    timer="unknown",
    statistic="median",
    family="sol_execbench",
    notes="On NVIDIA GPUs, the median of CUPTI timings with a cold L2 cache; ports may time differently. "
    "A trace names neither its timer nor whether the clocks were locked.",
)
# Frozen: it chooses a protocol.
_OTHER_RUNTIME = re.compile(r"\b(rocm|hip\b|xpu|sycl|oneapi)", re.I)


def _era(era: str, timer: str, method: str) -> BenchmarkProtocol:
    notes = (
        f"Traces dated {era}. {method} A trace names neither its timer nor its host, so the method is inferred from "
        "its date. Comparable only within one workload, GPU, set of library versions and timing era."
    )
    return build.protocol(
        build.metadata("flashinfer-bench", era, title=f"FlashInfer-Bench timing, {era}"),
        _FLASHINFER_BENCH,
        timer=timer,
        # In every era the harness reports the mean over its trials. What one trial is has changed.
        statistic="mean",
        family="flashinfer_bench",
        notes=notes,
    )


_UNKNOWN = "How a trial was timed is not known."
_CUPTI = (
    "The figure averages trials, each the median of CUPTI timings with a cold L2 cache. "
    "Where CUPTI was missing, CUDA events were used."
)
_DO_BENCH = "The figure averages trials, each the mean from Triton's do_bench."
# Each with its first day, newest first. Frozen: a new era would change the digests of the traces dated in it.
_ERAS = (
    (datetime(2026, 2, 24, tzinfo=UTC), _era("since 24 February 2026", "cupti_or_cuda_events", _CUPTI)),
    (datetime(2025, 11, 1, tzinfo=UTC), _era("November 2025 to 23 February 2026", "unknown", _UNKNOWN)),
    (datetime(2025, 10, 1, tzinfo=UTC), _era("October 2025", "cuda_events", _DO_BENCH)),
    (datetime.min.replace(tzinfo=UTC), _era("before October 2025", "unknown", _UNKNOWN)),
)


def protocol_of(evaluation: Evaluation, *, is_sol_execbench: bool = False) -> BenchmarkProtocol:
    timer = evaluation.environment.timer
    if is_sol_execbench:
        return _of_port(_SOL_EXECBENCH.spec.harness, "median", timer) if timer else _SOL_EXECBENCH
    if timer or _lacks_cuda(evaluation.environment):
        return _of_port(_FLASHINFER_BENCH, "mean", timer)
    return next(protocol for start, protocol in _ERAS if evaluation.timestamp >= start)


def _lacks_cuda(environment: Environment) -> bool:
    libraries = " ".join(f"{name} {version}" for name, version in environment.versions.items())
    return bool(_OTHER_RUNTIME.search(libraries))


@lru_cache
def _of_port(harness: Harness, statistic: str, timer: str) -> BenchmarkProtocol:
    """For a trace that the harness's own history says nothing about."""
    said = f"The trace names its timer as “{timer}”." if timer else "The trace does not name its timer."
    return build.protocol(
        build.metadata(harness.name, "timer", timer or "unknown", title=f"{harness.name}, {timer or 'unknown'} timer"),
        harness,
        timer=token(timer or "unknown"),
        statistic=statistic,
        family=token(harness.name),
        notes=f"{said} It names no statistic: the figure is filed as a {statistic}, which is what {harness.name} "
        "reports. Comparable only within one workload, device, set of library versions and timer.",
    )
