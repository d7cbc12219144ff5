"""What the supervisor can ask of the process in the sandbox."""

import copy
import gc
from collections.abc import Iterator
from typing import Any

import torch

from kernelindex_runner.children import tensors
from kernelindex_runner.children.devices import open_device
from kernelindex_runner.children.guards import Finding, Guards
from kernelindex_runner.children.problem import Problem
from kernelindex_runner.wire import Json


class Commands:
    def __init__(self) -> None:
        self.model: Any = None
        self.is_first_call = True
        self.inputs: list[Any] = []
        self.outputs: list[torch.Tensor] = []
        self.outgoing: list[torch.Tensor] = []

    def start(self, kind: str, protocol: Json) -> Json:
        self.device = open_device(kind)
        self.guards = Guards(protocol)
        return {}

    def load_problem(self, source: Json, cast_to: str | None) -> Json:
        self.problem = Problem(source, self.device, cast_to)
        return {}

    def describe_inputs(self) -> Json:
        """Those of the call that has not been released yet."""
        inputs = [leaf for leaf in tensors.leaves(self.inputs) if isinstance(leaf, torch.Tensor)]
        # A tensor that is passed twice, or expanded from a smaller one, has to be read only once.
        dense = [tensor for tensor in inputs if tensor.layout == torch.strided]
        sizes = {each.untyped_storage().data_ptr(): min(each.nbytes, each.untyped_storage().nbytes()) for each in dense}
        return {"inputs": tensors.describe(inputs), "bytes": sum(sizes.values())}

    def build(self, candidate: Json | None, compile_mode: str | None, seed: int) -> Json:
        model = self.problem.build(candidate, seed)
        self.model = torch.compile(model, mode=compile_mode) if compile_mode else model
        return {}

    def call(self, seed: int, variant: str) -> Json:
        """`plain` calls the model, and `empty` calls nothing. `reseeded` and `exact` test the reference itself."""
        self.inputs = self.problem.inputs(seed)
        # Dropout then draws the same numbers on both sides, if both draw them the same way.
        self.problem.seed(seed + (2 if variant == "reseeded" else 1))
        model = self.model
        if variant == "empty":
            model = _do_nothing
        elif variant == "exact":
            model = self._in_double_precision
        gc.disable()
        try:
            with torch.no_grad():
                output, nanoseconds = self.device.time(lambda: model(*self.inputs))
            if self.is_first_call and variant == "plain":
                self.is_first_call = False
                self.guards.accept_compiler_threads()
            self.guards.check()
            self.outputs = tensors.plain_tensors(output, self.device.kind)
            described = tensors.describe(self.outputs)
            return {"ns": nanoseconds, "outputs": described, "witness": tensors.witness(self.outputs, seed)}
        except Finding as finding:
            return {"finding": finding.kind, "detail": str(finding)}
        finally:
            gc.enable()

    def release(self, send: bool) -> Json:
        """Separate from `call`, so that freeing gigabytes is not on the supervisor's clock."""
        self.outgoing = self.outputs if send else []
        self.inputs, self.outputs = [], []
        return {}

    def bytes_to_send(self) -> Iterator[bytes]:
        while self.outgoing:
            yield from tensors.raw_slices(self.outgoing.pop(0))

    def _in_double_precision(self, *inputs: Any) -> list[torch.Tensor]:
        exact_inputs = self.problem.to_device(inputs, torch.float64)
        exact = tensors.plain_tensors(copy.deepcopy(self.model).double()(*exact_inputs), self.device.kind)
        usual = tensors.plain_tensors(self.model(*inputs), self.device.kind)
        return [precise.to(rounded.dtype) for precise, rounded in zip(exact, usual, strict=True)]


def _do_nothing(*inputs: Any) -> None:
    pass
