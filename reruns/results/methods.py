"""How a run was timed, as far as that is known, and where a rerun's way differs."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from runs.manifests.entry import Entry
from runs.manifests.runner_result import Result
from runs.manifests.scope import unscoped_notes
from runs.policy.ranking import is_strict
from sources.readers.runner_result.entries import protocol_of

Cache = Literal["warm", "flushed"]
QUEUED_TIMER, WAITING_TIMER = "cuda_events_queued", "cuda_events"
# KernelBench's timer has flushed the L2 cache since its commit 737c1eb.
_KERNELBENCH_FLUSHES_SINCE = datetime(2025, 12, 16, 1, 34, 48, tzinfo=UTC)
# It recorded H100_Modal. A later commit may have used any of several timers, and the files do not say which.
_KERNELBENCH_MODAL_COMMIT = "1f8d20fa06357a9c343f4508887b6da22f114752"
# As the frozen notes of FlashInfer-Bench's and SOL-ExecBench's protocols put it.
_FLUSHING_METHODS = ("with a cold L2 cache", "from Triton's do_bench")


@dataclass(frozen=True)
class Method:
    """In the terms of the runner's own protocol. None is unknown, or a timer that the runner has nothing like."""

    timer: str | None = None
    cache: Cache | None = None


def method_of_run(run: Entry) -> Method:
    protocol = run.protocol.spec
    notes = unscoped_notes(run.protocol)
    if is_strict(run.protocol):
        return Method(protocol.measurement.timer, "flushed" if "L2 cache overwritten" in notes else "warm")
    if run.source.slug == "kernelbench":
        return _kernelbench_method(run)
    is_trace = protocol.comparability and protocol.comparability.family in ("flashinfer_bench", "sol_execbench")
    if is_trace and any(method in notes for method in _FLUSHING_METHODS):
        return Method(cache="flushed")
    return Method()


def method_of_rerun(result: Result) -> Method:
    return Method(result.protocol.timer, "flushed" if result.protocol.cache_policy == "l2_overwritten" else "warm")


def has_other_conditions(original: Entry, result: Result) -> bool:
    """Only the runner's own protocols state them: the cache, TF32, threads and a cast."""
    return is_strict(original.protocol) and unscoped_notes(original.protocol) != unscoped_notes(protocol_of(result))


def is_timed_differently(original: Entry, result: Result) -> bool:
    return method_of_run(original) != method_of_rerun(result) or has_other_conditions(original, result)


def _kernelbench_method(run: Entry) -> Method:
    """From the script as it was in the commit that recorded the figure."""
    recorded = run.provenance.recorded
    if recorded is None or run.provenance.is_local:
        return Method()
    if recorded.sha == _KERNELBENCH_MODAL_COMMIT:
        return Method(QUEUED_TIMER, "flushed")
    return Method(cache="warm") if recorded.at < _KERNELBENCH_FLUSHES_SINCE else Method()
