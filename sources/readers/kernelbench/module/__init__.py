"""Reads a problem's inputs from its module, without running any of it."""

import ast
import re
import warnings
from dataclasses import dataclass, replace
from typing import Self

from sources.kit.pytorch import FLOATING_DTYPES
from sources.readers.kernelbench.module.evaluator import Evaluator, refusal
from sources.readers.kernelbench.module.scope import Scope
from sources.readers.kernelbench.module.tensors import DRAWS
from sources.readers.kernelbench.module.values import Named, Tensor, Unreadable, Value, as_number

MAX_MODULE_BYTES = 256 * 2**10

_TOKEN = re.compile(r"[a-z][a-z0-9_]{0,199}")
# With any of these, a name or a dtype can change where we do not see it.
_HIDDEN_EFFECTS = re.compile(rb"global|exec|set_default_")


@dataclass(frozen=True)
class Input:
    name: str
    # Axis names and numbers.
    shape: tuple[str | int, ...]
    dtype: str


@dataclass(frozen=True)
class Signature:
    tensors: tuple[Input, ...]
    axes: tuple[tuple[str, int], ...]
    scalars: tuple[tuple[str, float], ...]

    def sizes(self, tensor: Input) -> list[int]:
        axes = dict(self.axes)
        return [axes[size] if isinstance(size, str) else size for size in tensor.shape]

    def cast_to(self, dtype: str) -> Self:
        tensors = (
            replace(tensor, dtype=dtype) if tensor.dtype in FLOATING_DTYPES else tensor for tensor in self.tensors
        )
        return replace(self, tensors=tuple(tensors))


def read_signature(content: bytes) -> Signature:
    """Raises Unreadable wherever the inputs are not certain."""
    module = Scope(Evaluator())
    module.run_module(_parse(content))
    local, returned = module.run_function("get_inputs")
    inputs = local.evaluate(returned)
    if not isinstance(inputs, tuple | list):
        raise refusal(returned, "is no list of inputs")

    axes: dict[str, int] = {}
    tensors = [
        Input(name, tuple(_axis_or_number(size, module, axes) for size in tensor.shape), tensor.dtype)
        for name, tensor in _name_tensors(module.functions["get_inputs"], local, returned, inputs).items()
    ]
    scalars: dict[str, float] = {}
    for name, value in (*_input_scalars(returned, inputs), *_init_scalars(module)):
        if axes.get(name) != value and scalars.setdefault(name, value) != value:
            raise Unreadable(f"two different numbers are both called {name}")
    return Signature(tuple(tensors), tuple(axes.items()), tuple(scalars.items()))


def _parse(content: bytes) -> ast.Module:
    if len(content) > MAX_MODULE_BYTES:
        raise Unreadable(f"it has {len(content):,} bytes, and the limit is {MAX_MODULE_BYTES:,}")
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(content)
    except SyntaxError as error:
        raise Unreadable(f"line {error.lineno or 1}: it is not valid Python: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise Unreadable("it is not valid Python, or is nested too deeply") from None
    # Few modules have such a word at all, and walking a whole tree costs more than all the rest.
    for node in ast.walk(module) if _HIDDEN_EFFECTS.search(content) else ():
        match node:
            case ast.Global() | ast.Name(id="globals" | "exec"):
                raise refusal(node, "can change any name")
            case ast.Attribute(attr="set_default_dtype" | "set_default_tensor_type"):
                raise refusal(node, "changes what dtype a tensor gets")
    return module


def _name_tensors(
    function: ast.FunctionDef, local: Scope, returned: ast.expr, inputs: tuple[Value, ...] | list[Value]
) -> dict[str, Tensor]:
    """One tensor for each call that draws one, in source order."""
    nodes = list(ast.walk(function))
    draws = sorted((node for node in nodes if _is_draw(node)), key=_start)
    variables = {
        _start(node.value): target.id.lower()
        for node in nodes
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(target, ast.Name)
    }
    given = [value for value in inputs if isinstance(value, Tensor) and value.shape]
    named: dict[str, Tensor] = {}
    for position, draw in enumerate(draws, start=1):
        assert isinstance(draw, ast.Call)
        made = [tensor for tensor in given if tensor.draw is draw]
        if len(made) != 1:
            if not made and isinstance(unused := local.evaluate(draw), Tensor) and not unused.shape:
                continue
            raise refusal(draw, "is not returned exactly once")
        name = variables.get(_start(draw), "")
        name = name if _TOKEN.fullmatch(name) else f"input_{position}"
        if named.setdefault(name, made[0]) is not made[0]:
            raise refusal(draw, f"is a second input called {name}")
    if len(named) != len(given):
        raise refusal(returned, "returns a tensor that get_inputs() did not draw")
    if not named:
        raise refusal(returned, "returns no tensor")
    return named


def _is_draw(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in DRAWS


def _start(node: ast.AST) -> tuple[int, int]:
    assert isinstance(node, ast.expr)
    return node.lineno, node.col_offset


def _axis_or_number(size: Named | int, module: Scope, axes: dict[str, int]) -> str | int:
    if not isinstance(size, Named):
        return size
    # A name that was assigned again since, or that reads like another axis, would state the wrong size.
    name, is_current = size.name.lower(), module.names.get(size.name) == size
    if is_current and _TOKEN.fullmatch(name) and axes.setdefault(name, size.value) == size.value:
        return name
    return size.value


def _input_scalars(returned: ast.expr, inputs: tuple[Value, ...] | list[Value]) -> list[tuple[str, float]]:
    written = returned.elts if isinstance(returned, ast.List | ast.Tuple) else []
    if any(isinstance(item, ast.Starred) for item in written):
        written = []
    scalars = []
    for index, value in enumerate(inputs):
        if isinstance(value, tuple | list):
            raise refusal(returned, "has a list among the inputs")
        if (number := as_number(value)) is not None:
            item = written[index] if written else None
            scalars.append((item.id.lower() if isinstance(item, ast.Name) else f"scalar_{index + 1}", number))
    return scalars


def _init_scalars(module: Scope) -> list[tuple[str, float]]:
    local, returned = module.run_function("get_init_inputs")
    if not isinstance(returned, ast.List | ast.Tuple):
        raise refusal(returned, "is not written out as a list")
    names = [item for item in returned.elts if isinstance(item, ast.Name)]
    numbers = [(item.id.lower(), as_number(local.evaluate(item))) for item in names]
    return [(name, number) for name, number in numbers if number is not None]
