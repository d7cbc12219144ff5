"""KernelBench's convention: `Model`, `get_inputs` and `get_init_inputs`, and a candidate with `ModelNew`."""

from contextlib import nullcontext
from typing import Any

import torch

from kernelindex_runner.children.problem import Problem, load_module
from kernelindex_runner.wire import CANDIDATE_NAMES, PROBLEM_NAMES, Json


class ModuleProblem(Problem):
    def load(self, source: Json) -> None:
        self.module = load_module("kernelindex_problem", source, PROBLEM_NAMES)
        self.makes_inputs_on_device = self.device.kind != "cpu"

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
