"""What every kind of problem provides, and what they share."""

import base64
import importlib.util
import os
import random
import sys
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from kernelindex_runner.children.devices import Device
from kernelindex_runner.wire import DTYPES, Json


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


class Problem(ABC):
    def __init__(self, device: Device, described: Json) -> None:
        """`described` is from `Request.problem_for_child`."""
        self.device, self.setup = device, described["setup"]
        cast_to = described["cast_to"]
        self.dtype: torch.dtype | None = getattr(torch, DTYPES[cast_to].torch_name) if cast_to else None
        self.tensors = {digest: base64.b64decode(text) for digest, text in described["tensors"].items()}
        if described["is_interpreted"]:
            # Triton reads this as it is imported.
            os.environ["TRITON_INTERPRET"] = "1"
        # A module may draw random numbers as it loads, and both sides must draw the same.
        self.seed(0)
        self.load(described["source"])

    @abstractmethod
    def load(self, source: Json) -> None:
        """The problem's own code."""

    @abstractmethod
    def build(self, candidate: Json | None, seed: int) -> Any:
        """What is called with the inputs: the candidate, or else the reference."""

    @abstractmethod
    def inputs(self, seed: int) -> list[Any]:
        """On the device, and the same in every process for one seed."""

    def seed(self, seed: int) -> None:
        random.seed(seed)
        if numpy := sys.modules.get("numpy"):
            numpy.random.seed(seed % 2**32)
        self.device.seed(seed)

    def to_device(self, value: Any, dtype: torch.dtype | None) -> Any:
        if isinstance(value, torch.Tensor):
            return value.to(device=self.device.kind, dtype=dtype if value.is_floating_point() else None)
        if type(value) in (list, tuple):
            return type(value)(self.to_device(item, dtype) for item in value)
        if type(value) is dict:
            return {key: self.to_device(item, dtype) for key, item in value.items()}
        return value
