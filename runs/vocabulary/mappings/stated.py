"""The primitive that whoever sent a file says it measures. It is kept in a workload's labels, which no digest covers.

Labels are one voice's words, so `runs.catalog.voices` keeps a statement off everyone else's runs.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from math import prod

from runs.manifests.base import Manifest
from runs.manifests.operation import OperationSpec
from runs.manifests.suite import AnyWorkload
from runs.manifests.workload import WorkloadCase
from runs.vocabulary.dtypes import DTYPES, dtype_named
from runs.vocabulary.primitives import (
    AXIS_DEFAULTS,
    LARGEST_SIZE,
    PASSES,
    PRIMITIVES,
    VARIANTS,
    Primitive,
    PrimitiveCase,
    is_possible_size,
    variant_of,
)

# By the keys of LABELS, as typed.
Statement = Mapping[str, str]
# Each part of a statement, with the label that holds it.
LABELS = {
    "primitive": "stated_primitive",
    "axes": "stated_axes",
    "pass": "stated_pass",
    "precision": "stated_precision",
    "variant": "stated_variant",
}
# A workload's dtypes leave these out, as they do indices, or name what they are packed in.
_UNLISTED_PRECISIONS = ("nvfp4", "mxfp4", "int8", "int4")
PRECISIONS = ("fp32", "bf16", "fp16", "fp64", "fp8", *_UNLISTED_PRECISIONS)
_SIZES_LISTED = 12
_BETWEEN_AXES = re.compile(r"[,;]|\s(?=\w+\s?=)")
# The first of each pair is a whole multiple of the second.
_MULTIPLES = (("heads", "kv_heads"), ("experts", "ep"))


class BadStatement(ValueError):
    def __init__(self, part: str, cause: str) -> None:
        super().__init__(cause)
        self.part = part


def case_of(workload: AnyWorkload, operation: OperationSpec) -> PrimitiveCase | None:
    if statement := statement_in(workload):
        with suppress(BadStatement):
            return read_statement(statement, workload)
    return None


def statement_in(manifest: Manifest) -> Statement:
    return {part: text for part, label in LABELS.items() if (text := manifest.label(label))}


def with_statement(workload: AnyWorkload, case: PrimitiveCase) -> AnyWorkload:
    """The labels give numbers, so that they mean the same whatever a later release lets people type."""
    sizes = ", ".join(f"{name}={case.axes[name]}" for name in case.definition.axes)
    parts = {
        "primitive": case.primitive,
        "axes": sizes,
        "pass": case.pass_name,
        "precision": case.dtype,
        "variant": case.variant,
    }
    return _relabelled(workload, {part: text for part, text in parts.items() if text})


def without_statement(workload: AnyWorkload) -> AnyWorkload:
    return _relabelled(workload, {})


def _relabelled(workload: AnyWorkload, statement: Statement) -> AnyWorkload:
    labels = {name: text for name, text in (workload.metadata.labels or {}).items() if name not in LABELS.values()}
    labels |= {LABELS[part]: text for part, text in statement.items()}
    return workload.model_copy(update={"metadata": workload.metadata.model_copy(update={"labels": labels or None})})


def check_statement(statement: Statement) -> None:
    """As far as that can be done without a workload. Raises BadStatement."""
    _formulas(statement, _primitive(statement))
    _pass_name(statement)
    _variant(statement)
    _stated_precision(statement)


def read_statement(statement: Statement, workload: AnyWorkload) -> PrimitiveCase:
    """Raises BadStatement."""
    primitive = _primitive(statement)
    if not isinstance(workload, WorkloadCase):
        raise BadStatement("primitive", "a suite has one figure for several shapes, so it is no case of a primitive")
    axes = _axes(statement, primitive, workload)
    return PrimitiveCase(primitive.slug, axes, _dtype(statement, workload), _pass_name(statement), _variant(statement))


def _key(name: str) -> str:
    """Readers respell a file's names: `SeqLen` and `seq len` are stored as `seq_len`."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def _primitive(statement: Statement) -> Primitive:
    if not (given := statement.get("primitive")):
        raise BadStatement("primitive", f"name one, or leave out {' and '.join(statement)}")
    if primitive := next((each for slug, each in PRIMITIVES.items() if _key(slug) == _key(given)), None):
        return primitive
    raise BadStatement("primitive", f"{given!r} is none of {', '.join(PRIMITIVES)}")


def _pass_name(statement: Statement) -> str:
    if (given := statement.get("pass", "forward").lower()) not in PASSES:
        raise BadStatement("pass", f"{given!r} is none of {', '.join(PASSES)}")
    return given


def _variant(statement: Statement) -> str:
    codes = set(re.findall(r"[^\s,+]+", statement.get("variant", "").lower()))
    if unknown := codes - VARIANTS.keys():
        raise BadStatement("variant", f"{min(unknown)!r} is none of {', '.join(VARIANTS)}")
    return variant_of(*codes)


def _stated_precision(statement: Statement) -> str | None:
    given = statement.get("precision", "")
    precision = dtype_named(given)
    if given and precision not in PRECISIONS:
        raise BadStatement("precision", f"{given!r} is none of {', '.join(PRECISIONS)}")
    return precision


def _dtype(statement: Statement, workload: WorkloadCase) -> str:
    stated, own = _stated_precision(statement), {DTYPES.get(dtype, dtype) for dtype in workload.spec.dtypes}
    listed = ", ".join(sorted(own))
    if listed in PRECISIONS and stated not in (None, listed, *_UNLISTED_PRECISIONS):
        raise BadStatement("precision", f"{stated} contradicts the result, which is in {listed}")
    if stated or listed in PRECISIONS:
        return stated or listed
    cause = f"its inputs are in {listed}" if own else "the file names no dtype"
    raise BadStatement("precision", f"{cause}; say which of {', '.join(PRECISIONS)} the primitive is computed in")


def _formulas(statement: Statement, primitive: Primitive) -> dict[str, list[str]]:
    """The factors of each axis that the statement names."""
    formulas = {}
    for piece in filter(str.strip, _BETWEEN_AXES.split(" ".join(statement.get("axes", "").split()))):
        given, _, formula = piece.partition("=")
        factors = [factor.strip() for factor in re.split("[*×]", formula)]
        if not all(factors):
            example = f"{primitive.axes[0]}=4096"
            raise BadStatement("axes", f"{piece.strip()!r} should be an axis and its size, such as {example}")
        name = next((name for name in primitive.axes if _key(name) == _key(given)), None)
        if name is None:
            raise BadStatement(
                "axes", f"{primitive.slug} has no axis {given.strip()!r}; its axes are {', '.join(primitive.axes)}"
            )
        if name in formulas:
            raise BadStatement("axes", f"{name} is given twice")
        formulas[name] = factors
    return formulas


def _axes(statement: Statement, primitive: Primitive, workload: WorkloadCase) -> dict[str, int]:
    sizes, formulas = _sizes_in(workload), _formulas(statement, primitive)
    same_names = {name: [name] for name in primitive.axes if _names_for(name, sizes)}
    formulas = same_names | formulas
    if missing := [name for name in primitive.axes if name not in formulas and name not in AXIS_DEFAULTS]:
        how = ", ".join(f"{name}=…" for name in missing)
        raise BadStatement("axes", f"{primitive.slug} needs {how}; {_what_it_has(sizes)}")
    axes = {name: AXIS_DEFAULTS[name] for name in primitive.axes if name not in formulas}
    for name, factors in formulas.items():
        axes[name] = prod(_size_of(factor, sizes) for factor in factors)
        if not is_possible_size(name, axes[name]):
            raise BadStatement("axes", f"{name} should be from 1 to {LARGEST_SIZE:,}, not {axes[name]:,}")
    for whole, part in _MULTIPLES:
        if part in axes and axes[whole] % axes[part]:
            raise BadStatement("axes", f"{whole} = {axes[whole]} is no multiple of {part} = {axes[part]}")
    if axes.get("top_k", 0) > axes.get("experts", 0):
        raise BadStatement("axes", f"top_k = {axes['top_k']} is more than experts = {axes['experts']}")
    return {name: axes[name] for name in primitive.axes}


def _sizes_in(workload: WorkloadCase) -> dict[str, int]:
    """Its axes, and each tensor's dimensions as `x[0]`, since a runner's result has no axes."""
    dimensions = {
        f"{name}[{place}]": size
        for name, tensor in workload.spec.tensors.items()
        for place, size in enumerate(tensor.shape)
    }
    return workload.spec.axes | dimensions


def _names_for(given: str, sizes: Mapping[str, int]) -> list[str]:
    return [given] if given in sizes else [name for name in sizes if _key(name) == _key(given)]


def _size_of(factor: str, sizes: Mapping[str, int]) -> int:
    if factor.isascii() and factor.isdecimal():
        return int(factor)
    names = _names_for(factor, sizes)
    if len(names) != 1:
        raise BadStatement("axes", f"{factor!r} is neither a whole number nor an axis; {_what_it_has(sizes)}")
    return sizes[names[0]]


def _what_it_has(sizes: Mapping[str, int]) -> str:
    listed = ", ".join(f"{name} = {size}" for name, size in list(sizes.items())[:_SIZES_LISTED])
    more = " and more" if len(sizes) > _SIZES_LISTED else ""
    return f"the result has {listed}{more}" if sizes else "the result has no sizes of its own"
