"""The GPU timer's order of calls and its arithmetic, with stand-ins for PyTorch and the driver."""

import importlib.util
import sys
from types import SimpleNamespace

import pytest

QUEUED_MS, USUAL_WAIT_MS = 0.007, 0.010


class Gpu:
    def __init__(self):
        self.calls, self.wait_ms = [], USUAL_WAIT_MS
        self.event_names = iter(["start", "end", "idle", "all streams"])

    def noting(self, name):
        return lambda *arguments: self.calls.append(name)

    def event(self, enable_timing):
        name = next(self.event_names)
        return SimpleNamespace(
            record=self.noting(f"mark {name}"),
            synchronize=self.noting(f"wait for {name}"),
            elapsed_time=lambda later: QUEUED_MS if name == "start" else self.wait_ms,
        )

    def as_torch(self):
        cuda = SimpleNamespace(
            default_stream=lambda index: SimpleNamespace(wait_event=self.noting("join")),
            Event=self.event,
            synchronize=self.noting("wait for the GPU"),
            _sleep=self.noting("head start"),
        )
        filler = SimpleNamespace(zero_=self.noting("overwrite L2"))
        return SimpleNamespace(cuda=cuda, uint8=None, empty=lambda *size, **options: filler)

    def as_context(self, can_order_streams):
        return SimpleNamespace(
            can_order_streams=can_order_streams,
            unpin_cache=self.noting("unpin"),
            hold_all_streams_until=self.noting("hold all streams"),
            record_after_all_streams=self.noting("gather all streams"),
        )


@pytest.fixture
def open_timer(monkeypatch):
    def open_timer(can_order_streams):
        gpu = Gpu()
        spec = importlib.util.find_spec("kernelindex_runner.children.queued_timer")
        module = importlib.util.module_from_spec(spec)
        with monkeypatch.context() as patch:
            patch.setitem(sys.modules, "torch", gpu.as_torch())
            spec.loader.exec_module(module)
        module.Context = lambda: gpu.as_context(can_order_streams)
        timer = module.QueuedTimer(cache_bytes=1)
        gpu.calls.clear()
        return timer, gpu

    return open_timer


def test_the_host_never_waits_between_overwriting_the_cache_and_the_end_mark(open_timer):
    timer, gpu = open_timer(can_order_streams=True)
    assert timer.time(gpu.noting("work")) == (None, 7000)
    assert gpu.calls == [
        *("wait for the GPU", "unpin", "head start", "overwrite L2"),
        *("mark start", "hold all streams", "work", "gather all streams", "join", "mark end"),
        *("wait for the GPU", "mark idle", "wait for idle"),
    ]


@pytest.mark.parametrize(("wait_ms", "sample_ns"), [(0.010, 7000), (0.019, 7000), (0.050, 47_000)])
def test_with_an_older_driver_the_third_mark_counts_work_that_is_left_running(open_timer, wait_ms, sample_ns):
    timer, gpu = open_timer(can_order_streams=False)
    gpu.wait_ms = wait_ms
    assert timer.time(lambda: "output") == ("output", sample_ns)
    assert "hold all streams" not in gpu.calls
