"""FlashInfer-Bench's and SOL-ExecBench's convention: a solution, checked against its definition's reference."""

from collections.abc import Mapping
from math import prod
from pathlib import PurePosixPath
from typing import Any, cast

from django.db.models import Q

from reruns.kinds.base import MAX_RECORDED_BYTES, Kind, Plan
from runs.manifests.operation import Argument, OperationSpec
from runs.manifests.runner_result import CalledFunction, PublishedTolerance, Setup
from runs.manifests.workload import Tensor, WorkloadCase
from runs.models import Run
from runs.vocabulary.dtypes import BYTES_PER_ELEMENT
from sources.readers.flashinfer.input_labels import InputLabels
from sources.readers.flashinfer.operations import COMPARATOR, input_type_of

LANGUAGES = ("python", "pytorch", "triton")
_DTYPES = BYTES_PER_ELEMENT.keys() - {"fp8_e4m3fnuz"}
_NARROW_FLOATS = {"fp16", "bf16", "fp8_e4m3", "fp8_e5m2"}
# Both benchmarks' default, absolute and relative.
_THEIR_TOLERANCE = 0.01
_THEIR_MATCHED_RATIO_FOR_MOE = 0.95
# Other random inputs give another largest error than the one that the run reported.
_ERROR_MARGIN = 2
# By the start of a definition's name. FlashInfer-Bench has a check of its own for each.
_OWN_CHECKS = {
    "dsa_topk_indexer": "It may return its indices in any order, and the runner compares outputs value by value.",
    "dsa_sparse_attention": "Its benchmark lets it leave out an output, and the runner compares all of them.",
}


class Solution(Kind):
    name = "solution"
    description = "a FlashInfer-Bench or SOL-ExecBench solution with its definition"
    may_match = Q(
        implementation__interface="",
        implementation__source_file__isnull=False,
        group__workload__revision__reference_file__isnull=False,
    )

    def plan_for(self, run: Run) -> Plan | None:
        problem, candidate = run.group.workload.revision.reference_file_id, run.implementation.source_file_id
        if not (problem and candidate and _is_of_a_solution(run)):
            return None
        workload = _workload_of(run)
        return Plan(
            kind=self,
            problem=problem,
            candidate=candidate,
            # An output in fp32, such as attention's log-sum-exp, is no more exact than the inputs that it came from.
            accurate_to="bf16" if _NARROW_FLOATS.intersection(workload.spec.dtypes) else "fp32",
            recorded_inputs=tuple(_recorded_inputs(workload)),
        )

    def why_no_plan(self, run: Run) -> str:
        if not _is_of_a_solution(run):
            return ""
        lacking = "definition's reference" if run.implementation.source_file_id else "solution's source"
        return f"Its trace came without the {lacking} code."

    def obstacle(self, run: Run) -> str:
        entry_point, operation = run.implementation.manifest.spec.callable, run.group.workload.revision.manifest
        if entry_point.language not in LANGUAGES:
            return f"The runner calls solutions in Python or Triton, and this one's language is {entry_point.language}."
        if PurePosixPath(entry_point.path or "").suffix != ".py":
            return "Its entry point is not in a Python file."
        if operation.spec.family == "sampling":
            return "It draws random samples, and the runner compares outputs value by value."
        for prefix, why_not in _OWN_CHECKS.items():
            if operation.title.startswith(prefix):
                return why_not
        return _workload_obstacle(run, operation, _workload_of(run))

    def setup_for(self, run: Run, tensors: Mapping[str, str]) -> Setup:
        entry_point, operation = run.implementation.manifest.spec.callable, run.group.workload.revision.manifest
        workload = _workload_of(run)
        labels = InputLabels.of(workload)
        return Setup(
            kind=self.name,
            workload=workload.digest,
            entry_point=CalledFunction(path=entry_point.path or "", symbol=entry_point.symbol or "run"),
            tensors=sorted(set(tensors.values())),
            published_tolerance=_published_tolerance(run),
            details={
                "axes": {labels.spelling_of(name): size for name, size in workload.spec.axes.items()},
                "inputs": [_input(argument, workload, labels, tensors) for argument in operation.spec.inputs],
                "outputs": [_described(argument, workload) for argument in operation.spec.outputs],
                "inputMaker": labels.input_maker,
            },
        )

    def has_upstream_problem(self, run: Run, plan: Plan) -> bool:
        """Upstream's reference is not enough, since it is the workload that decides the inputs."""
        runs = Run.objects.filter(source__kind="upstream", group__workload=run.group.workload_id)
        newest = runs.only("provenance_json").order_by("-published_at").first()
        return newest is not None and not newest.provenance.is_local


def _is_of_a_solution(run: Run) -> bool:
    if run.implementation.interface or run.group.workload.is_suite:
        return False
    return _workload_of(run).spec.correctness.comparator == COMPARATOR


def _workload_of(run: Run) -> WorkloadCase:
    return cast(WorkloadCase, run.group.workload.manifest)


def _recorded_inputs(workload: WorkloadCase) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in workload.spec.tensors.items() if input_type_of(tensor) == "safetensors"}


def _workload_obstacle(run: Run, operation: OperationSpec, workload: WorkloadCase) -> str:
    labels = InputLabels.of(workload)
    for argument in (*operation.spec.inputs, *operation.spec.outputs):
        if (dtype := _dtype_of(argument)) not in _DTYPES:
            return f"The runner cannot make or compare values of {dtype}."
        if not all(isinstance(size, int) or size in workload.spec.axes for size in _shape_of(argument)):
            return f"Its workload does not give the shape of {argument.name}."
    unknown = [
        each.name for each in operation.spec.inputs if each.scalar and each.name not in (workload.spec.scalars or {})
    ]
    if unknown and not labels.input_maker:
        return f"Its workload gives no value for {unknown[0]}."
    recorded = _recorded_inputs(workload).values()
    if sum(prod(tensor.shape) * BYTES_PER_ELEMENT.get(tensor.dtype, 0) for tensor in recorded) > MAX_RECORDED_BYTES:
        return f"Its recorded input tensors take more than {MAX_RECORDED_BYTES // 2**20} MiB, which is the limit."
    is_custom = any(input_type_of(tensor) == "custom" for tensor in workload.spec.tensors.values())
    is_sol_execbench = run.group.protocol.manifest.spec.harness.name == "SOL-ExecBench"
    if (is_custom and not labels.input_maker) or (is_sol_execbench and not labels.distributions):
        return "This catalog does not know how its inputs were made."
    return ""


def _input(
    argument: Argument, workload: WorkloadCase, labels: InputLabels, tensors: Mapping[str, str]
) -> dict[str, Any]:
    described, name = _described(argument, workload), argument.name
    tensor: Tensor | None = workload.spec.tensors.get(name)
    if scalar := (workload.spec.scalars or {}).get(name):
        return described | {"values": "given", "value": _typed(scalar.value, scalar.dtype)}
    if name in tensors:
        return described | {"values": "recorded", "digest": tensors[name]}
    # A manifest leaves out a scalar whose value it does not know.
    if labels.input_maker and (input_type_of(tensor) == "custom" if tensor else argument.scalar):
        return described | {"values": "custom"}
    return described | {"values": labels.distributions.get(name, "normal")}


def _described(argument: Argument, workload: WorkloadCase) -> dict[str, Any]:
    shape = [size if isinstance(size, int) else workload.spec.axes[size] for size in _shape_of(argument)]
    return {"name": argument.name, "shape": shape, "dtype": _dtype_of(argument)}


def _shape_of(argument: Argument) -> list[int | str]:
    return argument.tensor.shape if argument.tensor else []


def _dtype_of(argument: Argument) -> str:
    described = argument.tensor or argument.scalar
    assert described
    return described.dtype


def _typed(value: float, dtype: str) -> bool | int | float:
    """A manifest has every scalar as a floating-point number."""
    if dtype == "bool":
        return bool(value)
    return int(value) if dtype.startswith(("int", "uint")) else float(value)


def _published_tolerance(run: Run) -> PublishedTolerance:
    """FlashInfer-Bench records no tolerance, and low-bit kernels pass under wider ones than its default."""
    stated, found = _workload_of(run).spec.correctness, run.manifest.spec.correctness
    reported_error = (found and found.maximum_absolute_error) or 0
    is_moe = run.group.workload.revision.manifest.spec.family == "moe"
    return PublishedTolerance(
        absolute=max(stated.max_absolute_error or _THEIR_TOLERANCE, min(_ERROR_MARGIN * reported_error, 1e300)),
        relative=stated.max_relative_error or _THEIR_TOLERANCE,
        matched_ratio=stated.required_matched_ratio or (_THEIR_MATCHED_RATIO_FOR_MOE if is_moe else 1),
    )
