"""What the supervisor can ask of the process in the sandbox."""

import copy
import gc
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch

from kernelindex_runner.children import tensors, variants
from kernelindex_runner.children.devices import open_device
from kernelindex_runner.children.guards import Finding, Guards
from kernelindex_runner.children.kinds import PROBLEMS
from kernelindex_runner.wire import Json


class Commands:
    def __init__(self) -> None:
        self.model: Any = None
        self.exact_model: Any = None
        self.is_first_call = True
        self.inputs: list[Any] = []
        self.outputs: list[torch.Tensor] = []
        self.plain_dtypes: list[torch.dtype] = []
        self.outgoing: list[torch.Tensor] = []

    def start(self, kind: str, protocol: Json) -> Json:
        self.device = open_device(kind)
        self.protocol, self.guards = protocol, Guards(protocol)
        return {}

    def load_problem(self, described: Json) -> Json:
        self.load = partial(PROBLEMS[described["kind"]], self.device, described)
        self.problem = self.load()
        return {}

    def describe_inputs(self) -> Json:
        """Those of the call that has not been released yet."""
        inputs = [leaf for leaf in tensors.leaves(self.inputs) if isinstance(leaf, torch.Tensor)]
        # A tensor that is passed twice, or expanded from a smaller one, has to be read only once.
        dense = [tensor for tensor in inputs if tensor.layout == torch.strided]
        sizes = {each.untyped_storage().data_ptr(): min(each.nbytes, each.untyped_storage().nbytes()) for each in dense}
        return {"inputs": tensors.describe(inputs), "bytes": sum(sizes.values())}

    def build(self, candidate: Json | None, compile_mode: str | None, seed: int) -> Json:
        self.weight_seed = seed
        model = self.problem.build(candidate, seed)
        self.model = torch.compile(model, mode=compile_mode) if compile_mode else model
        return {}

    def rebuild(self) -> Json:
        """The reference as it was before its first call. Its module is loaded anew, since state may live there."""
        self.model = self.exact_model = None
        self.problem = self.load()
        return self.build(None, None, self.weight_seed)

    def call(self, seed: int, variant: str, biased: bool) -> Json:
        """`plain` calls the model, and `empty` calls nothing. The other variants test the reference itself."""
        self.inputs = variants.biased(self.problem.inputs(seed)) if biased else self.problem.inputs(seed)
        # Dropout then draws the same numbers on both sides, if both draw them the same way.
        self.problem.seed(seed + (2 if variant == "reseeded" else 1))
        model = self.model
        if variant == "empty":
            model = _do_nothing
        elif variant == "exact":
            self.inputs = self.problem.to_device(self.inputs, torch.float64)
            model = self._in_double_precision
        elif variant not in ("plain", "reseeded"):
            model = partial(self._with_rounded_products, variant)
        gc.disable()
        try:
            with torch.no_grad():
                output, nanoseconds = self.device.time(lambda: model(*self.inputs))
            if self.is_first_call and variant == "plain":
                self.is_first_call = False
                self.guards.accept_compiler_threads()
            self.guards.check()
            self.outputs = tensors.plain_tensors(output, self.device.kind)
            if variant == "plain":
                self.plain_dtypes = [each.dtype for each in self.outputs]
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
        if self.exact_model is None:
            self.exact_model = copy.deepcopy(self.model).double()
        exact = tensors.plain_tensors(self.exact_model(*inputs), self.device.kind)
        return [precise.to(dtype) for precise, dtype in zip(exact, self.plain_dtypes, strict=True)]

    def _with_rounded_products(self, variant: str, *inputs: Any) -> Any:
        with variants.RoundedProducts(variant, self.protocol) as mode:
            output = self.model(*inputs)
        return output if mode.was_used else None


def _do_nothing(*inputs: Any) -> None:
    pass
