"""Checks made inside the sandbox after each call.

They name the cause of a common cheat. Code in this process can defeat them, so the supervisor does not rely on them.
"""

import _thread
import importlib
import sys
import time
from contextlib import suppress
from typing import Any

import torch
from torch.overrides import _get_current_function_mode_stack
from torch.utils._device import DeviceContext

from kernelindex_runner.wire import Json


class Finding(Exception):
    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


class Guards:
    def __init__(self, protocol: Json) -> None:
        torch.set_num_threads(protocol["cpuThreads"])
        torch.backends.cuda.matmul.allow_tf32 = protocol["tf32Matmul"]
        torch.backends.cudnn.allow_tf32 = protocol["tf32Cudnn"]
        # PyTorch's compiler makes progress bars, and the first one would leave a thread behind.
        with suppress(ImportError):
            importlib.import_module("tqdm").tqdm.monitor_interval = 0
        self.settings = _settings()
        self.threads = _thread_count()
        self.originals = [(owner, name, getattr(owner, name)) for owner, name in _protected_names()]

    def accept_compiler_threads(self) -> None:
        """Autotuning keeps an idle pool, which it starts during the first call."""
        if "torch._inductor.select_algorithm" in sys.modules:
            self.threads = _thread_count()

    def check(self) -> None:
        if _thread_count() > self.threads:
            raise Finding("threads", "A thread that it started was still there when the call returned.")
        for owner, name, original in self.originals:
            if getattr(owner, name, None) is not original:
                raise Finding("replaced", f"It replaced {owner.__name__}.{name}.")
        # torch.set_default_device works through such a mode.
        modes = [mode for mode in _get_current_function_mode_stack() if type(mode) is not DeviceContext]
        if modes or torch._C._len_torch_dispatch_stack():
            raise Finding("replaced", "It left a mode in place that intercepts PyTorch's operations.")
        try:
            changed = [name for name, value in _settings().items() if value != self.settings[name]]
        except RuntimeError:
            # From 2.9 on, PyTorch refuses to read the old switches once the new fp32_precision disagrees with them.
            changed = ["a TF32 switch"]
        if changed:
            raise Finding("settings", f"It changed {' and '.join(changed)}, which the protocol fixes.")


def _thread_count() -> int:
    # Only those that Python started: OpenMP, autograd and the CUDA driver start and end their own as they please.
    # threading.active_count would add each of theirs that has ever logged a line.
    return _thread._count()


def _settings() -> Json:
    return {
        "the TF32 switch for matrix products": torch.backends.cuda.matmul.allow_tf32,
        "the TF32 switch for cuDNN": torch.backends.cudnn.allow_tf32,
        "the number of CPU threads": torch.get_num_threads(),
    }


def _protected_names() -> list[tuple[Any, str]]:
    names: list[tuple[Any, str]] = [(time, name) for name in ("perf_counter", "perf_counter_ns", "monotonic", "time")]
    names += [(torch.cuda, "synchronize"), (torch.cuda, "Event"), (torch, "allclose"), (torch, "equal")]
    names += [(torch.cuda, "current_stream"), (DeviceContext, "__torch_function__")]
    names += [(torch.cuda.Event, name) for name in ("record", "synchronize", "elapsed_time")]
    modules = [module for name, module in sys.modules.items() if name.startswith("kernelindex_runner.children.")]
    for module in modules:
        classes = [each for each in vars(module).values() if isinstance(each, type)]
        for owner in (module, *(each for each in classes if each.__module__ == module.__name__)):
            names += [(owner, name) for name, value in vars(owner).items() if callable(value)]
    return names
