"""The manifests of what is computed: a definition's operation, and a workload of it."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from runs.manifests.base import Metadata
from runs.manifests.fields import MAX_SAFE_INTEGER
from runs.manifests.identity import digest_of_bytes, make_name
from runs.manifests.operation import SLUG_LABEL, Argument, Axis, OperationSpec, ScalarType, TensorType
from runs.manifests.workload import Scalar, Tensor, TensorData, WorkloadCase
from runs.vocabulary.families import family_of_op_type
from runs.vocabulary.models.tags import model_labels
from sources.kit import build
from sources.kit.reader import BadResult
from sources.readers.flashinfer.documents import DefinedArgument, DefinedAxis, Definition, Workload
from sources.readers.flashinfer.names import as_artifact, as_description, distinct_tokens, shortened, token, workload_id

# The harness compares outputs with the definition's reference, within tolerances that it does not record.
COMPARATOR = "reference_output"
# Frozen: a dtype that is not listed keeps its own name in digests.
_DTYPES = {
    "float64": "fp64",
    "float32": "fp32",
    "float16": "fp16",
    "bfloat16": "bf16",
    "float8_e4m3fn": "fp8_e4m3",
    "float8_e5m2": "fp8_e5m2",
    "float4_e2m1": "fp4_e2m1",
}
_OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_ARITHMETIC = re.compile(r"[\w+\-*/%() ]+", re.ASCII)
_LARGEST_POWER = 53


def operation_of(definition: Definition, source_slug: str) -> OperationSpec:
    axes = distinct_tokens(definition.axes)
    slug = make_name(shortened(f"{source_slug}-{definition.name}", 100))
    description, reference = as_description(definition.description), as_artifact(definition.reference)
    labels = {SLUG_LABEL: slug, **model_labels(definition.tags)}
    return build.operation(
        Metadata(name=slug, title=definition.name, description=description, labels=labels),
        family=family_of_op_type(token(definition.op_type or "other")),
        axes={axes[name]: _axis(axis) for name, axis in definition.axes.items()},
        inputs=_arguments(definition.inputs, axes),
        outputs=_arguments(definition.outputs, axes),
        # Two definitions can have one signature, so the name is part of what they are.
        expression=definition.name,
        reference=build.artifact_ref(reference) if reference else None,
    )


def _dtype_token(dtype: str) -> str:
    plain = token(dtype).removeprefix("torch_")
    return _DTYPES.get(plain, plain)


def _axis(axis: DefinedAxis) -> Axis:
    if axis.type == "const":
        return Axis(role="constant", type="integer", value=axis.value)
    return Axis(role="derived" if axis.type == "expr" else "variable", type="integer")


def _arguments(defined: dict[str, DefinedArgument], axes: dict[str, str]) -> list[Argument]:
    names, arguments = distinct_tokens(defined), []
    for name, argument in defined.items():
        dtype = _dtype_token(argument.dtype)
        if not argument.shape:
            arguments.append(Argument(name=names[name], scalar=ScalarType(dtype=dtype)))
            continue
        if unknown := [size for size in argument.shape if isinstance(size, str) and size not in axes]:
            raise BadResult(f"the shape of {name} has {unknown[0]}, which is no axis")
        shape = [axes[size] if isinstance(size, str) else size for size in argument.shape]
        arguments.append(Argument(name=names[name], tensor=TensorType(shape=shape, dtype=dtype)))
    return arguments


def workload_of(workload: Workload, definition: Definition, operation: OperationSpec) -> WorkloadCase:
    sizes, identity = _axis_sizes(workload, definition), workload_id(workload)
    if unknown := sorted(workload.inputs.keys() - definition.inputs.keys()):
        raise BadResult(f"workload.inputs has {unknown[0]}, which {definition.name} does not take")
    names, tensors, scalars = distinct_tokens(definition.inputs), {}, {}
    for name, argument in definition.inputs.items():
        given, dtype = workload.inputs.get(name), _dtype_token(argument.dtype)
        if argument.shape and (given or not argument.optional):
            tensors[names[name]] = Tensor(
                shape=[sizes[size] if isinstance(size, str) else size for size in argument.shape],
                dtype=dtype,
                data=TensorData(generator=generator_of(given.type if given else "unstated", identity)),
            )
        elif given and given.value is not None:
            scalars[names[name]] = Scalar(dtype=dtype, value=float(given.value))
    if not tensors:
        raise BadResult("the workload has no tensor")
    axes = {axis: sizes[name] for name, axis in distinct_tokens(definition.axes).items()}
    about = workload_metadata(workload, definition.name)
    return build.workload(about, operation, axes=axes, tensors=tensors, scalars=scalars, comparator=COMPARATOR)


def workload_metadata(workload: Workload, definition: str) -> Metadata:
    identity = workload_id(workload)
    labels = {"uuid": workload.uuid} if workload.uuid else None
    return build.metadata(identity, definition, title=f"{definition} · {identity[:8]}"[:200], labels=labels)


def input_type_of(tensor: Tensor) -> str:
    """Upstream's `type`, read back from the generator."""
    return tensor.data.generator.partition("_")[0] if tensor.data else "unstated"


def generator_of(kind: str, identity: str) -> str:
    """Workloads with equal axes can differ in their data, and this is the one place in a spec for their uuid."""
    plain = identity.replace("-", "_")
    is_faithful = "_" not in identity and token(f"w_{plain}") == f"w_{plain}" and len(plain) <= 100
    return f"{kind}_{plain if is_faithful else digest_of_bytes(identity.encode())[-32:]}"


def _axis_sizes(workload: Workload, definition: Definition) -> dict[str, int]:
    if unknown := sorted(workload.axes.keys() - definition.axes.keys()):
        raise BadResult(f"workload.axes has {unknown[0]}, which is no axis of {definition.name}")
    sizes = {}
    for name, axis in definition.axes.items():
        fixed = axis.value if axis.type == "const" else None
        size = workload.axes.get(name, fixed)
        if size is None and axis.type == "expr":
            continue
        if size is None:
            raise BadResult(f"workload.axes lacks {name}")
        if fixed not in (None, size):
            raise BadResult(f"workload.axes has {name} = {size}, but {definition.name} fixes it at {fixed}")
        sizes[name] = size
    for name, axis in definition.axes.items():
        if name not in sizes:
            sizes[name] = size_of(name, axis.expression or "", sizes)
    return sizes


def size_of(axis: str, expression: str, sizes: Mapping[str, int]) -> int:
    """Of an axis that is derived from others. The text is parsed, and never run."""
    try:
        if not _ARITHMETIC.fullmatch(expression):
            raise ValueError
        size = _value(ast.parse(expression, mode="eval").body, sizes)
    except (SyntaxError, ValueError, ZeroDivisionError, RecursionError, MemoryError):
        raise BadResult(f"the axis {axis} is {expression!r}, which is no arithmetic on the axes before it") from None
    if size.denominator != 1 or not 0 <= size <= MAX_SAFE_INTEGER:
        raise BadResult(f"the axis {axis} is {expression!r}, which gives no size for this workload")
    return int(size)


def _value(node: ast.expr, sizes: Mapping[str, int]) -> Fraction:
    match node:
        case ast.Constant(value=int(number)):
            return Fraction(number)
        case ast.Name(id=name) if name in sizes:
            return Fraction(sizes[name])
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand, sizes)
        case ast.BinOp(left=left, op=ast.Pow(), right=right):
            base, power = _value(left, sizes), _value(right, sizes)
            if base.denominator == power.denominator == 1 and abs(base) < 2**53 and 0 <= power <= _LARGEST_POWER:
                return base ** int(power)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return Fraction(_OPERATORS[type(op)](_value(left, sizes), _value(right, sizes)))
    raise ValueError
