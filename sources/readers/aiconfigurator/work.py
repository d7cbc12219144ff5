"""What a row computes: its operation and its workload.

FROZEN, but for titles and labels: the rest enters digests.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from packaging.version import Version

from runs.manifests.identity import canonical_json, make_name
from runs.manifests.operation import SLUG_LABEL, OperationSpec
from runs.manifests.workload import Tensor, WorkloadCase
from sources.kit import build
from sources.kit.reader import BadResult
from sources.readers.aiconfigurator.kinds import DECODE, GEMM, MLA_DECODE, MLA_PREFILL, MOE, PREFILL, Case, Kind
from sources.readers.aiconfigurator.layout import TableFile
from sources.readers.aiconfigurator.names import PRECISIONS, Precision

UNFINALIZED_KERNEL = "moe_torch_flow_min_latency"
# Collectors that do more or less than others for the same columns.
_FORMS = {
    "absorbed": "absorbed weights (576-wide heads)",
    "with_projections": "with the latent projections",
    "unfinalized": "without the final weighted sum",
    "value_dim_128": "128-wide values",
    "chunked": "fixed chunks in place of a sliding window",
}
_ROUTING = re.compile(r"balanced|power_law_\d+(\.\d+)?", re.ASCII)
# From here on its collector follows the model that a shape is from: MiMo's narrower values, and Llama 4's chunks.
_FIRST_SGLANG_WITH_MODEL_PROFILES = Version("0.5.14")
_LLAMA_4_CHUNK = 8192


class Variant(NamedTuple):
    """All that tells two operations apart."""

    kind: Kind
    settings: tuple[tuple[str, str], ...]
    has_window: bool
    form: str | None


def variant_of(file: TableFile, kernel: str, case: Case) -> Variant:
    kind = file.kind
    values = dict(zip(kind.fields, case, strict=True))
    settings = tuple([(name, str(values[name])) for name in kind.settings])
    return Variant(kind, settings, bool(values.get("window")), _form(file, kernel, values))


def _form(file: TableFile, kernel: str, values: dict[str, str | int]) -> str | None:
    if kernel == UNFINALIZED_KERNEL:
        return "unfinalized"
    if file.framework == "vllm" and file.kind in (MLA_PREFILL, MLA_DECODE):
        return "with_projections"
    if file.framework == "sglang" and file.kind is MLA_PREFILL and kernel in ("flash_attention", "triton"):
        return "absorbed"
    if file.framework == "sglang" and file.version and file.version >= _FIRST_SGLANG_WITH_MODEL_PROFILES:
        if values.get("head_dim") == 192:
            return "value_dim_128"
        if values.get("window") == _LLAMA_4_CHUNK < int(values.get("context", 0)):
            return "chunked"
    return None


@lru_cache(1024)
def operation_of(variant: Variant) -> OperationSpec:
    kind = variant.kind
    labels = {SLUG_LABEL: make_name("serving", kind.slug)}
    if words := _in_words(variant):
        labels["variant"] = words
    form = {"form": variant.form} if variant.form else {}
    return build.operation(
        build.metadata("serving", kind.slug, title=kind.title, labels=labels),
        family=kind.family,
        axes={name: build.VARIABLE for name in kind.axes if name != "window" or variant.has_window},
        expression=canonical_json({"source": "aiconfigurator", "kernel": kind.slug, **dict(variant.settings), **form}),
    )


def _in_words(variant: Variant) -> str:
    settings = dict(variant.settings)
    words = [_precision(settings["precision"]).words]
    if "kv_cache" in settings and _precision(settings["kv_cache"]).weights != "bf16":
        words.append(f"{settings['kv_cache'].upper()} KV cache")
    if "routing" in settings:
        if not _ROUTING.fullmatch(settings["routing"]):
            raise BadResult(f"its routing, {settings['routing'][:50]!r}, is unknown")
        words.append(f"{settings['routing'].replace('power_law_', 'power-law ')} routing")
    if variant.has_window and variant.form != "chunked":
        words.append("sliding window")
    words.append(_FORMS.get(variant.form or "", ""))
    return ", ".join(filter(None, words))


def _precision(name: str) -> Precision:
    if name not in PRECISIONS:
        raise BadResult(f"its precision, {name[:50]!r}, is unknown")
    return PRECISIONS[name]


# All the runs of a case come together.
@lru_cache(16)
def workload_of(variant: Variant, case: Case) -> WorkloadCase:
    kind, settings = variant.kind, dict(variant.settings)
    operation = operation_of(variant)
    sizes = dict(zip(kind.axes, case[len(settings) :], strict=True))
    axes = {name: int(sizes[name]) for name in operation.spec.axes}
    words = [f"{name}{size}" for name, size in axes.items()]
    labels = {"swept_axis": kind.swept_axis, "axis_order": " ".join(axes)}
    about = build.metadata(kind.slug, *words, title=kind.title, labels=labels)
    precision = PRECISIONS[settings["precision"]]
    if kind is GEMM:
        return build.workload(about, operation, axes=axes, tensors=_matrices(precision, **axes))
    if kind in (PREFILL, DECODE):
        return build.workload(about, operation, axes=axes, tensors=_attention_tensors(variant, axes))
    # The rows do not give MLA's head sizes, nor whether an expert has two matrices or three.
    return build.workload(
        about, operation, axes=axes, dtype=precision.weights if kind is MOE else precision.activations
    )


def _matrices(precision: Precision, m: int, n: int, k: int) -> dict[str, Tensor]:
    return {
        "input": Tensor(shape=[m, k], dtype=precision.activations),
        "weight": Tensor(shape=[n, k], dtype=precision.weights),
    }


def _attention_tensors(variant: Variant, axes: dict[str, int]) -> dict[str, Tensor]:
    dtypes = {name: PRECISIONS[value].activations for name, value in variant.settings}
    batch, context, head_dim = axes["batch"], axes["context"], axes["head_dim"]
    new_tokens = context if variant.kind is PREFILL else 1
    value_dim = 128 if variant.form == "value_dim_128" else head_dim
    return {
        "q": Tensor(shape=[batch, new_tokens, axes["heads"], head_dim], dtype=dtypes["precision"]),
        "k": Tensor(shape=[batch, context, axes["kv_heads"], head_dim], dtype=dtypes["kv_cache"]),
        "v": Tensor(shape=[batch, context, axes["kv_heads"], value_dim], dtype=dtypes["kv_cache"]),
    }
