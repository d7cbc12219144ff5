"""Which problem a result is of. The files give its number, and not the revision that was run."""

from dataclasses import dataclass
from typing import Any

from runs.manifests.base import Metadata
from runs.manifests.identity import canonical_json
from runs.manifests.operation import SLUG_LABEL, Argument, OperationBody, OperationSpec, Semantics, TensorType
from runs.manifests.workload import DTYPE_SCALAR, OPAQUE, Scalar, Tolerance, WorkloadBody, WorkloadCase
from sources.kit.answers import DTYPE, stated
from sources.readers.base import KnownProblem, Question, ReadRequest
from sources.readers.kernelbench.module.signature import FLOATING_DTYPES

PROBLEMS = Question(
    "problems",
    "Revision of the problems",
    "The file does not say which it ran. Only runs of the catalog's revision can be rerun, and attached kernels "
    "imply it. An evaluation and its baseline are ranked together when both have the same answer.",
    choices=(("unknown", "Unknown"), ("catalog", "The catalog's revision")),
    is_required=False,
)
_UNKNOWN = "The file does not say which revision of the problem was run, so its inputs are unknown."
_ABSENT = "The catalog did not hold this KernelBench problem, so it is known only by its level and number."
_RENAMED = "The file's name for this problem is not the catalog's, so it may be another problem under that number."
_CHANGED = "Upstream has changed this problem, and the file does not say which revision was run."
_STATED = "The file does not say which revision of the problem was run; that it is this one was stated with it."
_IMPLIED = "The file does not say which revision of the problem was run; the catalog's is assumed, for reruns."


@dataclass(frozen=True)
class Subject:
    operation: OperationSpec
    workload: WorkloadCase
    remark: str
    has_changed: bool = False


class Subjects:
    """Asks the catalog once for each level, and builds each problem's manifests once."""

    def __init__(self, request: ReadRequest, levels: set[int], *, has_kernels: bool = False) -> None:
        self._known = {level: request.find_level(level) for level in levels}
        self._dtype, self._answer = stated(request, DTYPE.key), stated(request, PROBLEMS.key)
        self._has_kernels = has_kernels
        self._built: dict[tuple[int, int], Subject] = {}

    def of(self, level: int, number: int, title: str | None = None) -> Subject:
        if (level, number) not in self._built:
            self._built[level, number] = self._build(level, number, title)
        return self._built[level, number]

    def _build(self, level: int, number: int, title: str | None) -> Subject:
        known = self._known[level].get(number)
        if not known:
            # A page of its own, under a slug that no problem of upstream's can come to need.
            slug, family = f"kernelbench-l{level}-problem-{number}", "model" if level >= 3 else "other"
            labels = {"level": str(level), "problem": str(number), SLUG_LABEL: slug}
            page = Metadata(name=slug, title=f"KernelBench level {level}, problem {number}", labels=labels)
            return Subject(*_opaque(page, family, self._dtype), _ABSENT)
        remark = _UNKNOWN
        if title and title != known.operation.title:
            remark = _RENAMED
        elif self._answer == "catalog":
            return Subject(*_cast(known, self._dtype), _STATED, known.has_changed)
        elif known.has_changed:
            remark = _CHANGED
        elif self._has_kernels and not self._answer:
            return Subject(*_cast(known, self._dtype), _IMPLIED)
        return Subject(*_opaque(known.operation.metadata, known.operation.spec.family, self._dtype), remark)


def _opaque(page: Metadata, family: str, dtype: str) -> tuple[OperationSpec, WorkloadCase]:
    labels = {**(page.labels or {}), "variant": "revision unknown"}
    unknown = TensorType(shape=[1], dtype=OPAQUE)
    # Nothing else in the spec tells one problem from the next.
    expression = canonical_json({"problem": labels.get(SLUG_LABEL, page.name), "revision": "unknown"})
    operation = OperationSpec(
        metadata=page.model_copy(update={"labels": labels}),
        spec=OperationBody(
            family=family,
            axes={},
            inputs=[Argument(name="input", tensor=unknown)],
            outputs=[Argument(name="out", tensor=unknown)],
            semantics=Semantics(expression=expression, mutation="none", determinism="unspecified"),
        ),
    )
    workload = WorkloadBody(
        operation_spec_digest=operation.digest,
        axes={},
        tensors={},
        scalars={DTYPE_SCALAR: Scalar(dtype=dtype, value=0)},
        correctness=Tolerance(comparator="not_asserted"),
    )
    return operation, WorkloadCase(metadata=Metadata(name=page.name, title=page.title), spec=workload)


def _cast(known: KnownProblem, dtype: str) -> tuple[OperationSpec, WorkloadCase]:
    """KernelBench casts the floating-point inputs, and leaves indices and masks alone."""
    operation, workload = known.operation.to_json(), known.workload.to_json()
    tensors: list[dict[str, Any]] = [item["tensor"] for item in operation["spec"]["inputs"] if "tensor" in item]
    for tensor in (*tensors, *workload["spec"]["tensors"].values()):
        if tensor["dtype"] in FLOATING_DTYPES:
            tensor["dtype"] = dtype
    cast = OperationSpec.model_validate(operation)
    workload["spec"]["operationSpecDigest"] = cast.digest
    return cast, WorkloadCase.model_validate(workload)
