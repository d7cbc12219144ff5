"""The manifests that describe a case: operation and workload."""

import json
import re
from functools import lru_cache

from runs.manifests.base import Metadata
from runs.manifests.identity import canonical_json, make_name
from runs.manifests.operation import SLUG_LABEL, Argument, Axis, OperationBody, OperationSpec, Semantics, TensorType
from runs.manifests.workload import Scalar, Tolerance, WorkloadBody, WorkloadCase
from sources.readers.liger.benchmarks import PASSES, Case

# The first pattern found in a kernel's name decides. The family is part of digests, so add rows only for new kernels.
_FAMILIES = (
    ("attention", "attention"),
    ("layer_?norm", "layernorm"),
    ("rms_?norm", "rmsnorm"),
    ("group_?norm", "groupnorm"),
    ("norm|^dyt$", "normalization"),
    ("softmax|sparsemax", "softmax"),
    ("cross_?entropy", "cross-entropy"),
    ("^kl", "kl-divergence"),
    ("cosine", "cosine-similarity-loss"),
    ("loss|jsd|tvd", "loss"),
    ("elu|glu", "activation"),
    ("rope", "rope"),
    ("moe", "moe"),
    ("embedding", "embedding"),
)
# These steer the script and not the kernel. `mode` says "forward" even in the rows of a backward pass.
_SCRIPT_SETTINGS = ("mode", "sweep_dim")
_OPAQUE = TensorType(shape=["unknown"], dtype="opaque")
_CACHED = 2048


@lru_cache(_CACHED)
def operation_of(case: Case) -> OperationSpec:
    settings = json.loads(case.settings)
    labels = {SLUG_LABEL: make_name("liger", case.kernel), "pass": case.pass_name, "variant": variant_of(case)}
    return OperationSpec(
        metadata=Metadata(name=make_name("liger", case.kernel, case.pass_name), title=title_of(case), labels=labels),
        spec=OperationBody(
            family=next((family for pattern, family in _FAMILIES if re.search(pattern, case.kernel)), "other"),
            # The roles keep two sweeps apart where they cross, as upstream does.
            axes={
                name: Axis(role="variable" if name == case.swept_axis else "constant", type="integer")
                for name, _ in case.axes
            },
            inputs=[Argument(name="inputs", tensor=_OPAQUE)],
            outputs=[Argument(name="outputs", tensor=_OPAQUE)],
            semantics=Semantics(
                expression=canonical_json({"kernel": case.kernel, "pass": case.pass_name, "settings": settings}),
                mutation="none",
                determinism="unspecified",
            ),
        ),
    )


@lru_cache(_CACHED)
def workload_of(case: Case, swept_label: str) -> WorkloadCase:
    return WorkloadCase(
        metadata=Metadata(
            name=make_name("liger", case.kernel, *(f"{name}{value}" for name, value in case.axes)),
            title=title_of(case),
            labels={"swept_axis": case.swept_axis, "swept_label": swept_label} if case.swept_axis else None,
        ),
        spec=WorkloadBody(
            operation_spec_digest=operation_of(case).digest,
            axes=dict(case.axes),
            tensors={},
            scalars={"dtype": Scalar(dtype=case.dtype, value=0)} if case.dtype else None,
            correctness=Tolerance(comparator="not_asserted"),
        ),
    )


def title_of(case: Case) -> str:
    return case.kernel.replace("_", " ")


def variant_of(case: Case) -> str:
    settings = (
        f"{name}={value if isinstance(value, str) else json.dumps(value)}"
        for name, value in json.loads(case.settings).items()
        if name not in _SCRIPT_SETTINGS
    )
    text = ", ".join((PASSES[case.pass_name], *settings))
    return text if len(text) <= 200 else f"{text[:199]}…"
