"""Liger-Kernel's benchmarks, as their scripts build the inputs. Its swiglu and geglu are whole feed-forward blocks."""

from dataclasses import dataclass
from math import prod

from runs.manifests.operation import OperationSpec
from runs.manifests.workload import WorkloadCase
from runs.vocabulary.mappings.reading import only_dtype, settings_of, slug_of
from runs.vocabulary.primitives import PRIMITIVES, PrimitiveCase, variant_of


@dataclass(frozen=True)
class _Script:
    primitive: str
    # Upstream has renamed its dimensions over time. Each layout has one term for each of the primitive's axes, and the
    # first that a row has all the names of is its own: newer rows also carry a seq_len that the sweep overrides.
    layouts: tuple[str, ...]
    # Where the table has none, but every revision of the script uses the same.
    dtype: str = ""
    variant: str = ""


_ROWS = ("bt hidden_size", "t hidden_size", "m h", "m n")
_MLP = ("b*t hidden_size intermediate_size", "bsz*t hidden_size intermediate_size")
_ROPE = (
    "t num_attention_heads num_key_value_heads hidden_size",
    "t num_q_heads num_kv_heads hidden_size",
    "seq_len num_q_heads num_kv_heads h",
)
_SCRIPTS = {
    "rms_norm": _Script("rmsnorm", _ROWS),
    "megatron_rms_norm": _Script("rmsnorm", ("s*b h",), "bf16"),
    "fused_add_rms_norm": _Script("fused-add-rmsnorm", _ROWS),
    "layer_norm": _Script("layernorm", _ROWS),
    "softmax": _Script("softmax", _ROWS),
    "rope": _Script("rope", _ROPE),
    "megatron_swiglu": _Script("swiglu", ("s*b ffn_local",), "bf16"),
    "swiglu": _Script("swiglu-mlp", _MLP),
    "tiled_swiglu": _Script("swiglu-mlp", _MLP),
    "geglu": _Script("geglu-mlp", _MLP),
    "tiled_geglu": _Script("geglu-mlp", _MLP),
    "cross_entropy": _Script("cross-entropy", ("bt vocab_size", "b*t v", "bsz*seq_len vocab_size"), "fp32"),
    "megatron_cross_entropy": _Script("cross-entropy", ("s*b v",), "bf16"),
    "fused_linear_cross_entropy": _Script("fused-linear-cross-entropy", ("bt v h", "bt vocab_size hidden_size")),
    "fused_moe": _Script("moe", ("t h intermediate_dim e k tp ep",), variant="uniform"),
}
# A sweep over models names one in place of its sizes.
_VOCABULARIES = {
    "llama_2_7b": 32000,
    "llama_3_8b": 128256,
    "qwen2.5_7b": 152064,
    "qwen2.5_14b": 152064,
    "qwen2.5_72b": 152064,
    "deepseek_v2_lite": 102400,
    "deepseek_v3": 129280,
}
_PASSES = {"forward": "forward", "no-grad-forward": "forward", "backward": "backward", "full": "full"}


def case_of(workload: WorkloadCase, operation: OperationSpec) -> PrimitiveCase | None:
    if not slug_of(operation).startswith("liger-"):
        return None
    described = settings_of(operation)
    script, timed_pass = _SCRIPTS.get(str(described.get("kernel"))), str(described.get("pass"))
    sizes = {"tp": 1, "ep": 1, **workload.spec.axes, **_sizes_of_model(described.get("settings"))}
    # With tensor parallelism, a loss also waits for the other GPUs.
    if script is None or timed_pass not in _PASSES or sizes["tp"] != 1:
        return None
    if not (axes := _axes(script, sizes)):
        return None
    variant = variant_of(script.variant, "no-grad" if timed_pass == "no-grad-forward" else "")
    return PrimitiveCase(script.primitive, axes, only_dtype(workload) or script.dtype, _PASSES[timed_pass], variant)


def _sizes_of_model(settings: object) -> dict[str, int]:
    model = str(settings.get("model_config")) if isinstance(settings, dict) else ""
    return {"vocab_size": _VOCABULARIES[model]} if model in _VOCABULARIES else {}


def _axes(script: _Script, sizes: dict[str, int]) -> dict[str, int] | None:
    for layout in script.layouts:
        terms = [term.split("*") for term in layout.split()]
        if all(name in sizes for term in terms for name in term):
            values = [prod(sizes[name] for name in term) for term in terms]
            axes = dict(zip(PRIMITIVES[script.primitive].axes, values, strict=True))
            if script.primitive == "rope" and axes["heads"]:
                # The script gives the width of all heads together.
                axes["head_dim"] //= axes["heads"]
            return axes
    return None
