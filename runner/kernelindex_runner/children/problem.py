"""Loads a problem or a candidate, and makes weights and inputs from seeds."""

import importlib.util
import random
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from kernelindex_runner.children.devices import Device
from kernelindex_runner.wire import CANDIDATE_NAMES, DTYPES, PROBLEM_NAMES, Json


def load_module(name: str, source: Json, required: tuple[str, ...]) -> ModuleType:
    # From a real file, because Triton and the compiler read a function's source back.
    path = Path(tempfile.mkdtemp(prefix="source-")) / f"{Path(source['file_name']).stem[:50] or name}.py"
    path.write_bytes(source["text"].encode())
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if missing := [each for each in required if not hasattr(module, each)]:
        raise NameError(f"{source['file_name']} does not define {', '.join(missing)}")
    return module


class Problem:
    def __init__(self, source: Json, device: Device, cast_to: str | None) -> None:
        self.device = device
        self.dtype: torch.dtype | None = getattr(torch, DTYPES[cast_to].torch_name) if cast_to else None
        # A module may draw random numbers as it loads, and both sides must draw the same.
        self.seed(0)
        self.module = load_module("kernelindex_problem", source, PROBLEM_NAMES)
        self.makes_inputs_on_device = device.kind != "cpu"

    def seed(self, seed: int) -> None:
        random.seed(seed)
        if numpy := sys.modules.get("numpy"):
            numpy.random.seed(seed % 2**32)
        self.device.seed(seed)

    def build(self, candidate: Json | None, seed: int) -> Any:
        """In training mode, as KernelBench leaves it."""
        self.seed(0)
        factory = self.module.Model
        if candidate:
            factory = load_module("kernelindex_candidate", candidate, CANDIDATE_NAMES).ModelNew
        self.seed(seed)
        arguments = self.module.get_init_inputs()
        self.seed(seed)
        model = factory(*arguments)
        return model.to(device=self.device.kind, dtype=self.dtype) if isinstance(model, torch.nn.Module) else model

    def inputs(self, seed: int) -> list[Any]:
        self.seed(seed)
        try:
            # Drawing gigabytes on the CPU and copying them over would take a thousand times as long as most calls.
            with torch.device(self.device.kind) if self.makes_inputs_on_device else nullcontext():
                made = self.module.get_inputs()
        except (RuntimeError, TypeError) as error:
            if not self.makes_inputs_on_device or isinstance(error, torch.cuda.OutOfMemoryError):
                raise
            self.makes_inputs_on_device = False
            return self.inputs(seed)
        if not isinstance(made, list | tuple):
            raise TypeError(f"get_inputs() must return a list, not a {type(made).__name__}")
        return [self.to_device(value, self.dtype) for value in made]

    def to_device(self, value: Any, dtype: torch.dtype | None) -> Any:
        if isinstance(value, torch.Tensor):
            return value.to(device=self.device.kind, dtype=dtype if value.is_floating_point() else None)
        if type(value) in (list, tuple):
            return type(value)(self.to_device(item, dtype) for item in value)
        if type(value) is dict:
            return {key: self.to_device(item, dtype) for key, item in value.items()}
        return value
