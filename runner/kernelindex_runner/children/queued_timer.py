"""Times a call on the GPU, without Python's time and the launch's, and with the work of every stream."""

import statistics
from collections.abc import Callable
from typing import Any

import torch

from kernelindex_runner.children.cuda_context import Context

# About 0.3 ms, in which the host queues the call while the GPU has yet to reach the start mark.
HEAD_START_CYCLES = 600_000
TRIAL_CALLS = 11


class QueuedTimer:
    def __init__(self, cache_bytes: int) -> None:
        self.cuda: Any = torch.cuda  # PyTorch leaves most of this module without annotations.
        self.cache_filler = torch.empty(2 * cache_bytes, dtype=torch.uint8, device="cuda")
        self.start, self.end, self.idle = (self.cuda.Event(enable_timing=True) for _ in range(3))
        self.context = Context()
        self.usual_wait_ns = statistics.median_low(self._mark(lambda: None)[2] for _ in range(TRIAL_CALLS))

    def time(self, work: Callable[[], Any]) -> tuple[Any, int]:
        output, sample_ns, wait_ns = self._mark(work)
        # The host always takes a moment to notice that the GPU is idle. A longer wait is work on another stream.
        if wait_ns > 2 * self.usual_wait_ns:
            sample_ns += wait_ns - self.usual_wait_ns
        return output, sample_ns

    def _mark(self, work: Callable[[], Any]) -> tuple[Any, int, int]:
        """The output, the time between the queued marks, and the time from the second until the GPU was idle."""
        # The head start and the overwriting go on this one, which code may have changed for good.
        stream = self.cuda.current_stream(0)
        self.cuda.synchronize(0)
        self.context.unpin_cache()
        self.cuda._sleep(HEAD_START_CYCLES)
        self.cache_filler.zero_()
        self.start.record(stream)
        # Or work on a side stream could begin during the head start.
        self.context.hold_all_streams_until(self.start)
        output = work()
        self.end.record(stream)
        self.cuda.synchronize(0)
        self.idle.record(stream)
        self.idle.synchronize()
        return output, _nanoseconds(self.start, self.end), _nanoseconds(self.end, self.idle)


def _nanoseconds(earlier: Any, later: Any) -> int:
    return round(float(earlier.elapsed_time(later)) * 1e6)
