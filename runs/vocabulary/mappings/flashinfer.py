"""FlashInfer-Bench's definitions, by their names, whoever traced them or passed them on."""

import re
from collections.abc import Callable, Mapping

from runs.manifests.operation import OperationSpec
from runs.manifests.workload import WorkloadCase
from runs.vocabulary.mappings.reading import only_dtype, settings_of
from runs.vocabulary.primitives import PrimitiveCase, variant_of

Sizes = Mapping[str, int]
# A recorded batch has sequences of uneven length, and its mean stands for them. From here on, rounding that mean
# moves the work by 0.2% at most.
_SHORTEST_MEAN_CONTEXT = 256


def _gemm(sizes: Sizes, dtype: str, name: re.Match[str]) -> PrimitiveCase:
    return PrimitiveCase("gemm", {"m": sizes["m"], "n": sizes["n"], "k": sizes["k"]}, dtype)


def _norm(sizes: Sizes, dtype: str, name: re.Match[str]) -> PrimitiveCase:
    """Its fused definition returns only the normalised sum, and not the sum itself."""
    primitive, variant = ("fused-add-rmsnorm", "no-residual-output") if name["add"] else ("rmsnorm", "")
    return PrimitiveCase(
        primitive, {"tokens": sizes["batch_size"], "hidden": sizes["hidden_size"]}, dtype, variant=variant
    )


def _decode(sizes: Sizes, dtype: str, name: re.Match[str]) -> PrimitiveCase | None:
    batch = sizes["batch_size"]
    context = round(sizes["num_kv_indices"] / max(batch, 1))
    if batch > 1 and context < _SHORTEST_MEAN_CONTEXT:
        return None
    axes = {"batch": batch, "context": context} | _heads(sizes, name)
    primitive = "mla-decode" if name["kind"] == "mla" else "attention-decode"
    return PrimitiveCase(primitive, axes, dtype, variant="uneven" if batch > 1 else "")


def _prefill(sizes: Sizes, dtype: str, name: re.Match[str]) -> PrimitiveCase | None:
    """Only one whole prompt. The work of several depends on each one's length, which the trace does not give."""
    is_paged = name["layout"] == "paged"
    if sizes["len_indptr"] != 2 or sizes["total_q"] != sizes["num_kv_indices" if is_paged else "total_kv"]:
        return None
    axes = {"batch": 1, "context": sizes["total_q"]} | _heads(sizes, name)
    if name["kind"] == "mla":
        return PrimitiveCase("mla-prefill", axes, dtype, variant="absorbed" if is_paged else "")
    return PrimitiveCase("attention-prefill", axes, dtype)


def _heads(sizes: Sizes, name: re.Match[str]) -> dict[str, int]:
    heads = {"heads": sizes["num_qo_heads"]}
    if name["kind"] == "mla":
        return heads
    return heads | {"kv_heads": sizes["num_kv_heads"], "head_dim": sizes["head_dim"], "window": 0}


def _moe(sizes: Sizes, dtype: str, name: re.Match[str]) -> PrimitiveCase:
    axes = {
        "tokens": sizes["seq_len"],
        "hidden": sizes["hidden_size"],
        "intermediate": sizes["intermediate_size"],
        "experts": sizes["num_experts"],
        "top_k": int(name["top_k"]),
        "tp": 1,
        "ep": sizes["num_experts"] // max(sizes["num_local_experts"], 1),
    }
    return PrimitiveCase("moe", axes, "fp8", variant=variant_of("block-scales", "with-router"))


# With pages of more than one token, a trace does not say how full the last page is. So only `ps1` maps.
_DEFINITIONS: dict[str, Callable[[Sizes, str, re.Match[str]], PrimitiveCase | None]] = {
    r"gemm_n\d+_k\d+": _gemm,
    r"(?P<add>fused_add_)?rmsnorm_h\d+": _norm,
    r"(?P<kind>gqa)_paged_decode_h\d+_kv\d+_d\d+_ps1": _decode,
    r"(?P<kind>mla)_paged_decode_h\d+_ckv512_kpe64_ps1": _decode,
    r"(?P<kind>gqa)_(?P<layout>paged)_prefill_causal_h\d+_kv\d+_d\d+_ps1": _prefill,
    r"(?P<kind>gqa)_(?P<layout>ragged)_prefill_causal_h\d+_kv\d+_d\d+": _prefill,
    r"(?P<kind>mla)_(?P<layout>paged)_prefill_causal_h\d+_ckv512_kpe64_ps1": _prefill,
    r"(?P<kind>mla)_(?P<layout>ragged)_prefill_causal_h\d+_qk192_vo128": _prefill,
    r"moe_fp8_block_scale_(ds_routing|renorm)_topk(?P<top_k>\d{1,3})_\w+": _moe,
}


def case_of(workload: WorkloadCase, operation: OperationSpec) -> PrimitiveCase | None:
    # Someone's own traces have the name inside a JSON object, which keeps them off upstream's pages. The TypeScript
    # site's export has it only as the title, and the constant sizes only in the operation.
    definition = str(settings_of(operation).get("definition") or operation.spec.semantics.expression or operation.title)
    for pattern, case_from in _DEFINITIONS.items():
        if name := re.fullmatch(pattern, definition, re.ASCII):
            try:
                return case_from(_constants(operation) | workload.spec.axes, only_dtype(workload), name)
            except KeyError:
                # Someone else's definition, under a name like upstream's.
                return None
    return None


def _constants(operation: OperationSpec) -> dict[str, int]:
    return {name: axis.value for name, axis in operation.spec.axes.items() if axis.value is not None}
