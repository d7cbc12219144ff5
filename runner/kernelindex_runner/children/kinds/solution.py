"""FlashInfer-Bench's and SOL-ExecBench's convention: a definition's `run`, a workload, and a solution's function.

The site describes the workload in `setup["details"]`: `axes`, `inputs`, `outputs` and `inputMaker`.
"""

import importlib
import inspect
import math
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

import torch

from kernelindex_runner.children.problem import Problem, load_module
from kernelindex_runner.wire import DTYPES, Json

PACKAGE = "kernelindex_solution"
# A solution of several files is one text, in which each file stands under such a line.
FILE_HEADING = re.compile(r"^==> (.+) <==\n", re.MULTILINE)
INTEGER_LIMITS = {torch.int8: (-128, 128), torch.uint8: (0, 256), torch.bool: (0, 2)}

# For floating-point inputs that cannot hold just any number. Each starts from normally distributed values.
DISTRIBUTIONS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "normal": lambda x: x,
    "ones": torch.ones_like,
    "zeros": torch.zeros_like,
    "causal_mask": lambda x: torch.full_like(x, torch.finfo(x.dtype).min).triu_(1),
    "binary_mask": lambda x: (x > 0).to(x.dtype),
    "cosine": torch.cos,
    "sine": torch.sin,
    "positive": lambda x: x.abs() + 0.1,
    "decay": lambda x: x.uniform_(-1, -0.001),
    "log_decay": lambda x: x.uniform_(-5, -1),
    "cumulative_decay": lambda x: x.uniform_(-0.1, 0).cumsum(-1),
    "decay_gate": lambda x: x.uniform_(-5, 0),
    "probabilities": lambda x: x.softmax(-1),
    "weights": lambda x: x / math.sqrt(x.shape[-1]),
}


class DefinitionProblem(Problem):
    def load(self, source: Json) -> None:
        self.details: Json = self.setup["details"]
        maker = self.details["inputMaker"]
        self.module = load_module("kernelindex_problem", source, ("run", maker) if maker else ("run",))
        # The catalog has the inputs' names in lower case. The reference spells them as the definition does.
        spellings = {name.lower(): name for name in inspect.signature(self.module.run).parameters}
        self.input_names = [spellings.get(each["name"], each["name"]) for each in self.details["inputs"]]
        self.recorded = {
            each["name"]: self._recorded(each) for each in self.details["inputs"] if each["values"] == "recorded"
        }
        self.destinations: list[torch.Tensor] = []

    def build(self, candidate: Json | None, seed: int) -> Any:
        self.seed(0)
        function = _entry_function(candidate, self.setup["entryPoint"]) if candidate else self.module.run
        return FunctionModule(Caller(function, self).call)

    def inputs(self, seed: int) -> list[Any]:
        self.seed(seed)
        # Made with the inputs, since neither benchmark times their allocation.
        self.destinations = [
            torch.zeros(each["shape"], dtype=_dtype(each), device=self.device.kind) for each in self.details["outputs"]
        ]
        custom = self._custom_inputs()
        return [
            self.to_device(custom[name], None) if each["values"] == "custom" else self._input(each)
            for name, each in zip(self.input_names, self.details["inputs"], strict=True)
        ]

    def _custom_inputs(self) -> Json:
        if not self.details["inputMaker"]:
            return {}
        described = zip(self.input_names, self.details["inputs"], strict=True)
        scalars = {name: each["value"] for name, each in described if each["values"] == "given"}
        maker = getattr(self.module, self.details["inputMaker"])
        return dict(maker(self.details["axes"] | scalars, torch.device(self.device.kind)))

    def _input(self, described: Json) -> Any:
        if described["values"] == "given":
            return described["value"]
        if described["values"] == "recorded":
            # A call may write to its inputs.
            return self.recorded[described["name"]].clone()
        return _draw(described["shape"], _dtype(described), described["values"], self.device.kind)

    def _recorded(self, described: Json) -> torch.Tensor:
        content, dtype = bytearray(self.tensors[described["digest"]]), _dtype(described)
        values = torch.frombuffer(content, dtype=dtype) if content else torch.empty(0, dtype=dtype)
        return values.reshape(described["shape"]).to(self.device.kind)


class FunctionModule(torch.nn.Module):  # type: ignore[misc]
    """The harness copies and converts what it measures as a module."""

    def __init__(self, call: Callable[..., Any]) -> None:
        super().__init__()
        # A copy of a bound method would copy its object too.
        self.call: Callable[..., Any] = lambda *inputs: call(*inputs)

    def forward(self, *inputs: Any) -> Any:
        return self.call(*inputs)


class Caller:
    """Calls a function that returns its outputs, or one that is passed them to fill.

    A solution's own `destination_passing_style` cannot be relied on: older ones lack it, and do not follow its default.
    """

    def __init__(self, function: Callable[..., Any], problem: DefinitionProblem) -> None:
        self.function, self.problem = function, problem
        signature = _signature_of(function)
        self.keywords = _passed_by_name(signature, problem.input_names)
        self.positional = len(problem.input_names) - len(self.keywords)
        may_return = self._accepts(signature, destinations=0)
        may_fill = self._accepts(signature, destinations=len(problem.details["outputs"]))
        if may_return and may_fill:
            self.convention = self._try_both
        elif may_fill:
            self.convention = self._fill
        else:
            self.convention = self._return

    def call(self, *inputs: Any) -> Any:
        return self.convention(inputs)

    def _accepts(self, signature: inspect.Signature, destinations: int) -> bool:
        try:
            signature.bind(*[None] * (self.positional + destinations), **dict.fromkeys(self.keywords))
        except TypeError:
            return False
        return True

    def _invoke(self, inputs: tuple[Any, ...], destinations: list[torch.Tensor]) -> Any:
        named = dict(zip(self.problem.input_names, inputs, strict=True))
        keywords = {name: named.pop(name) for name in self.keywords}
        return self.function(*named.values(), *destinations, **keywords)

    def _fill(self, inputs: tuple[Any, ...]) -> Any:
        self._invoke(inputs, self.problem.destinations)
        return self.problem.destinations

    def _return(self, inputs: tuple[Any, ...]) -> Any:
        returned = self._invoke(inputs, [])
        if type(returned) is not dict:
            return returned
        by_name = {str(name).lower(): value for name, value in returned.items()}
        return [by_name.get(each["name"].lower()) for each in self.problem.details["outputs"]]

    def _try_both(self, inputs: tuple[Any, ...]) -> Any:
        """For a signature such as `run(*args)`. The first call settles it."""
        try:
            returned = self._return(inputs)
        except (TypeError, ValueError, IndexError):
            returned = None
            if not self._can_fill(inputs):
                raise
        self.convention = self._fill if returned is None else self._return
        return self._fill(inputs) if returned is None else returned

    def _can_fill(self, inputs: tuple[Any, ...]) -> bool:
        try:
            self._fill(inputs)
        except (TypeError, ValueError, IndexError):
            return False
        return True


def _signature_of(function: Callable[..., Any]) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except ValueError:
        # PyTorch's own operators have none.
        return inspect.signature(lambda *arguments: None)


def _passed_by_name(signature: inspect.Signature, inputs: list[str]) -> list[str]:
    """FlashInfer-Bench once passed every input by name, and solutions of that time may rely on it."""
    named = [name for name in signature.parameters if name in inputs]
    if len(named) == len(inputs) and named != inputs:
        return named
    return [name for name in named if signature.parameters[name].kind is inspect.Parameter.KEYWORD_ONLY]


def _entry_function(source: Json, entry_point: Json) -> Callable[..., Any]:
    folder = Path(tempfile.mkdtemp(prefix="source-"))
    for name, text in _files(source["text"], entry_point["path"]).items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise ValueError(f"the source file {name} lies outside the solution's folder")
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
    # FlashInfer-Bench imports the files as a package, and SOL-ExecBench from the top level.
    package = sys.modules[PACKAGE] = ModuleType(PACKAGE)
    package.__path__ = [str(folder)]
    sys.path.append(str(folder))
    module = importlib.import_module(".".join([PACKAGE, *PurePosixPath(entry_point["path"]).with_suffix("").parts]))
    function: Callable[..., Any] = getattr(module, entry_point["symbol"])
    return function


def _files(text: str, entry_path: str) -> dict[str, str]:
    if not FILE_HEADING.match(text):
        return {entry_path: text}
    _, *parts = FILE_HEADING.split(text)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _dtype(described: Json) -> torch.dtype:
    dtype: torch.dtype = getattr(torch, DTYPES[described["dtype"]].torch_name)
    return dtype


def _draw(shape: list[int], dtype: torch.dtype, distribution: str, device: str) -> torch.Tensor:
    if not dtype.is_floating_point:
        low, high = INTEGER_LIMITS.get(dtype, (-1024, 1024))
        return torch.randint(low, high, shape, dtype=dtype, device=device)
    if dtype.itemsize == 1:
        return torch.randn(shape, device=device).clamp_(-2, 2).to(dtype)
    return DISTRIBUTIONS[distribution](torch.randn(shape, dtype=dtype, device=device))
