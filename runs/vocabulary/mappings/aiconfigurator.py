"""aiconfigurator's reader already gives each axis its primitive's name."""

from functools import lru_cache

from runs.manifests.operation import OperationSpec
from runs.manifests.workload import WorkloadCase
from runs.vocabulary.mappings.reading import settings_in, slug_of
from runs.vocabulary.primitives import PRIMITIVES, VARIANTS, PrimitiveCase, variant_of

# From upstream's name to the weights' dtype and a variant.
_PRECISIONS = {
    "bfloat16": ("bf16", ""),
    "fp8": ("fp8", ""),
    "fp8_block": ("fp8", "block-scales"),
    "fp8_static": ("fp8", "static-scales"),
    "nvfp4": ("nvfp4", ""),
    "sq": ("int8", "smoothquant"),
    "int8_wo": ("int8", "weights-only"),
    "int4_wo": ("int4", "weights-only"),
    "w4afp8": ("int4", "fp8-activations"),
    "w4a16_mxfp4": ("mxfp4", "weights-only"),
    "w4a8_mxfp4_mxfp8": ("mxfp4", "mxfp8-activations"),
}
_CACHES = {"bfloat16": "", "fp8": "fp8-kv"}
_FORMS = {
    "": "",
    "absorbed": "absorbed",
    "with_projections": "projections",
    "unfinalized": "unfinalized",
    "value_dim_128": "value-dim-128",
    "chunked": "chunked",
}
# Nemotron's (hidden, intermediate). Its experts have two matrices, which only the collector's list of cases says.
_UNGATED_EXPERTS = {(2688, 1856), (4096, 2688), (1024, 2688), (8192, 5120), (2048, 5120)}


def case_of(workload: WorkloadCase, operation: OperationSpec) -> PrimitiveCase | None:
    slug = slug_of(operation).removeprefix("serving-")
    if slug not in PRIMITIVES:
        return None
    axes = dict(workload.spec.axes)
    is_ungated = (axes.get("hidden"), axes.get("intermediate")) in _UNGATED_EXPERTS
    if not (stated := _dtype_and_variant(operation.spec.semantics.expression or "", is_ungated)):
        return None
    if "window" in PRIMITIVES[slug].axes:
        axes.setdefault("window", 0)
    dtype, variant = stated
    return PrimitiveCase(slug, axes, dtype, variant=variant)


# An operation has thousands of workloads.
@lru_cache(256)
def _dtype_and_variant(expression: str, is_ungated: bool) -> tuple[str, str] | None:
    settings = {name: str(value) for name, value in settings_in(expression).items()}
    precision, cache = settings.get("precision", ""), settings.get("kv_cache", "bfloat16")
    form, routing = settings.get("form", ""), settings.get("routing", "").replace("_", "-")
    is_known = precision in _PRECISIONS and cache in _CACHES and form in _FORMS and routing in ("", *VARIANTS)
    if settings.get("source") != "aiconfigurator" or not is_known:
        return None
    dtype, quantisation = _PRECISIONS[precision]
    return dtype, variant_of(quantisation, _CACHES[cache], _FORMS[form], "ungated" if is_ungated else "", routing)
