"""The GPU timer's order of calls and its arithmetic, with stand-ins for PyTorch and the driver."""

import ctypes
import importlib.util
import sys
from types import SimpleNamespace

import pytest

QUEUED_MS, USUAL_WAIT_MS = 0.007, 0.010
CONTEXT, EVENTS = 77, {"start": 1, "end": 2, "idle": 3}


class Gpu:
    def __init__(self):
        self.calls, self.wait_ms = [], USUAL_WAIT_MS
        self.event_names = iter(EVENTS)
        self.stream, self.marked_streams = "default", []

    def noting(self, name):
        return lambda *arguments: self.calls.append(name)

    def event(self, enable_timing):
        name = next(self.event_names)
        return SimpleNamespace(
            cuda_event=EVENTS[name],
            record=lambda stream: (self.calls.append(f"mark {name}"), self.marked_streams.append(stream)),
            synchronize=self.noting(f"wait for {name}"),
            elapsed_time=lambda later: QUEUED_MS if name == "start" else self.wait_ms,
        )

    def as_torch(self):
        cuda = SimpleNamespace(
            current_stream=lambda index: self.stream,
            Event=self.event,
            synchronize=self.noting("wait for the GPU"),
            _sleep=self.noting("head start"),
        )
        filler = SimpleNamespace(zero_=self.noting("overwrite L2"))
        return SimpleNamespace(cuda=cuda, uint8=None, empty=lambda *size, **options: filler)

    def as_driver(self, version):
        driver = SimpleNamespace(
            cuCtxGetCurrent=lambda pointer: setattr(pointer._obj, "value", CONTEXT),
            cuCtxResetPersistingL2Cache=self.noting("unpin"),
        )
        if version >= 555:
            driver.cuCtxWaitEvent = lambda context, event: self.calls.append(("hold", context.value, event.value))
        return driver


@pytest.fixture
def open_timer(monkeypatch):
    def open_timer(driver_version):
        gpu = Gpu()
        spec = importlib.util.find_spec("kernelindex_runner.children.queued_timer")
        module = importlib.util.module_from_spec(spec)
        with monkeypatch.context() as patch:
            patch.setitem(sys.modules, "torch", gpu.as_torch())
            patch.setattr(ctypes, "CDLL", lambda name: gpu.as_driver(driver_version))
            spec.loader.exec_module(module)
            timer = module.QueuedTimer(cache_bytes=1)
        gpu.calls.clear()
        return timer, gpu

    return open_timer


def test_the_host_never_waits_between_overwriting_the_cache_and_the_end_mark(open_timer):
    timer, gpu = open_timer(580)
    timer.time(gpu.noting("work"))
    assert gpu.calls == [
        *("wait for the GPU", "unpin", "head start", "overwrite L2"),
        *("mark start", ("hold", CONTEXT, EVENTS["start"]), "work", "mark end"),
        *("wait for the GPU", "mark idle", "wait for idle"),
    ]


@pytest.mark.parametrize("driver_version", [535, 580])
@pytest.mark.parametrize(("wait_ms", "sample_ns"), [(0.010, 7000), (0.019, 7000), (0.050, 47_000)])
def test_the_third_mark_counts_work_that_is_left_running(open_timer, driver_version, wait_ms, sample_ns):
    timer, gpu = open_timer(driver_version)
    gpu.wait_ms = wait_ms
    assert timer.time(lambda: "output") == ("output", sample_ns)


def test_the_marks_go_on_the_stream_that_has_the_head_start(open_timer):
    timer, gpu = open_timer(580)
    gpu.stream = "the candidate's own"
    timer.time(lambda: None)
    assert gpu.marked_streams[-3:] == [gpu.stream] * 3
