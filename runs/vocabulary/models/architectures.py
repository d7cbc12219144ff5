"""The architectures that can be planned, by the `model_type` of their config.json, with what no config says of them."""

from dataclasses import dataclass, field
from typing import Literal

# Whether queries and keys are normalised before attention: one head at a time, or all of a token's heads together.
QkNorm = Literal["", "each-head", "all-heads"]


@dataclass(frozen=True, kw_only=True)
class Architecture:
    activation: Literal["swiglu", "geglu"] = "swiglu"
    norms_per_layer: int = 2
    qk_norm: QkNorm = ""
    # The QKV projection also gives a gate for attention's output, as wide as the queries.
    has_output_gate: bool = False
    has_experts: bool = False
    # Gemma 4's are optional.
    may_lack_experts: bool = False
    has_linear_attention: bool = False
    has_latent_attention: bool = False
    # An indexer picks the tokens that latent attention looks at.
    has_sparse_attention: bool = False
    # Its window is a chunk, which does not slide, and only the layers that have one rotate their queries and keys.
    has_chunked_attention: bool = False
    # Every this many layers one attends in full, where a config has no `layer_types`.
    full_attention_interval: int = 0
    # What the transformers library assumes for a field that a config leaves out.
    defaults: dict[str, object] = field(default_factory=dict)
    # Small differences from the primitives, which a plan ignores and names.
    ignored: str = ""


_LLAMA = Architecture()
_QWEN3 = Architecture(qk_norm="each-head", defaults={"head_dim": 128})
_QWEN3_MOE = Architecture(qk_norm="each-head", has_experts=True)
_QWEN3_5_MOE = Architecture(
    qk_norm="each-head", has_output_gate=True, has_linear_attention=True, has_experts=True, full_attention_interval=4
)
_DEEPSEEK = Architecture(has_experts=True, has_latent_attention=True)
_SPARSE_DEEPSEEK = Architecture(has_experts=True, has_latent_attention=True, has_sparse_attention=True)
_GEMMA_DEFAULTS: dict[str, object] = {"head_dim": 256, "tie_word_embeddings": True}

ARCHITECTURES = {
    "llama": _LLAMA,
    "mistral": _LLAMA,
    "mimo": _LLAMA,
    "phi3": _LLAMA,
    "qwen2": _LLAMA,
    "qwen2_vl": _LLAMA,
    "qwen2_5_vl": _LLAMA,
    "qwen3": _QWEN3,
    "qwen3_vl": _QWEN3,
    "qwen3_5": Architecture(
        qk_norm="each-head", has_output_gate=True, has_linear_attention=True, full_attention_interval=4
    ),
    "gemma": Architecture(activation="geglu", defaults=_GEMMA_DEFAULTS),
    "gemma2": Architecture(
        activation="geglu",
        norms_per_layer=4,
        full_attention_interval=2,
        defaults=_GEMMA_DEFAULTS,
        ignored="the soft cap on attention scores",
    ),
    "gemma3": Architecture(
        activation="geglu",
        norms_per_layer=4,
        qk_norm="each-head",
        full_attention_interval=6,
        defaults={
            **_GEMMA_DEFAULTS,
            "vocab_size": 262208,
            "num_attention_heads": 8,
            "num_key_value_heads": 4,
            "sliding_window": 4096,
        },
    ),
    "gemma4": Architecture(
        activation="geglu",
        norms_per_layer=4,
        qk_norm="each-head",
        has_experts=True,
        may_lack_experts=True,
        full_attention_interval=6,
        defaults=_GEMMA_DEFAULTS,
        ignored="the norms on values and around the experts",
    ),
    "mixtral": Architecture(has_experts=True),
    "qwen2_moe": Architecture(has_experts=True),
    "qwen3_moe": _QWEN3_MOE,
    "qwen3_vl_moe": _QWEN3_MOE,
    "qwen3_next": _QWEN3_5_MOE,
    "qwen3_5_moe": _QWEN3_5_MOE,
    "llama4": Architecture(
        qk_norm="each-head",
        has_experts=True,
        has_chunked_attention=True,
        full_attention_interval=4,
        defaults={"attention_chunk_size": 8192},
    ),
    "gpt_oss": Architecture(has_experts=True, full_attention_interval=2, ignored="attention sinks"),
    "glm4_moe": Architecture(qk_norm="each-head", has_experts=True, defaults={"use_qk_norm": False}),
    "minimax_m2": Architecture(qk_norm="all-heads", has_experts=True),
    "deepseek_v2": _DEEPSEEK,
    "deepseek_v3": _DEEPSEEK,
    "kimi_k2": _DEEPSEEK,
    "deepseek_v32": _SPARSE_DEEPSEEK,
    "glm_moe_dsa": _SPARSE_DEEPSEEK,
}
