"""The architectures that can be planned, by the `model_type` of their config.json, with what no config says of them."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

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
    # What the transformers library assumes for a field that a config leaves out, as it does when it saves a nested one.
    defaults: dict[str, object] = field(default_factory=dict)
    # Small differences from the primitives, which a plan ignores and names.
    ignored: str = ""

    def assuming(self, **defaults: object) -> Self:
        return replace(self, defaults=self.defaults | defaults)


_LLAMA = Architecture()
_LLAMA_WITH_EXPERTS = Architecture(has_experts=True)
_MISTRAL = _LLAMA.assuming(num_key_value_heads=8, sliding_window=4096)
_QWEN2_VL = _LLAMA.assuming(num_key_value_heads=8)
_QWEN3 = Architecture(qk_norm="each-head").assuming(head_dim=128)
_QWEN3_MOE = Architecture(qk_norm="each-head", has_experts=True)
_QWEN3_5 = Architecture(
    qk_norm="each-head", has_output_gate=True, has_linear_attention=True, full_attention_interval=4
).assuming(head_dim=256, num_key_value_heads=4, partial_rotary_factor=0.25)
_QWEN3_5_MOE = replace(_QWEN3_5, has_experts=True).assuming(
    num_key_value_heads=2, moe_intermediate_size=512, shared_expert_intermediate_size=512
)
_GEMMA = Architecture(activation="geglu").assuming(head_dim=256, tie_word_embeddings=True)
_GEMMA2 = replace(_GEMMA, norms_per_layer=4).assuming(num_key_value_heads=4, sliding_window=4096)
_GEMMA3 = replace(_GEMMA2, qk_norm="each-head", full_attention_interval=6)
_OLMO2 = Architecture(qk_norm="all-heads")
_DEEPSEEK = Architecture(has_experts=True, has_latent_attention=True)
_DEEPSEEK_V3 = _DEEPSEEK.assuming(
    q_lora_rank=1536, first_k_dense_replace=3, moe_intermediate_size=2048, n_shared_experts=1
)
_SPARSE_DEEPSEEK = replace(_DEEPSEEK_V3, has_sparse_attention=True)

ARCHITECTURES = {
    "llama": _LLAMA,
    "granite": _LLAMA,
    "mimo": _LLAMA,
    "phi3": _LLAMA,
    "seed_oss": _LLAMA.assuming(head_dim=128, num_key_value_heads=8),
    "mistral": _MISTRAL,
    "ministral": _MISTRAL,
    "ministral3": _LLAMA.assuming(head_dim=128, num_key_value_heads=8),
    "mixtral": _LLAMA_WITH_EXPERTS.assuming(num_key_value_heads=8),
    "qwen2": _LLAMA,
    "qwen2_vl": _QWEN2_VL,
    "qwen2_5_vl": _QWEN2_VL,
    "qwen2_moe": _LLAMA_WITH_EXPERTS.assuming(moe_intermediate_size=1408, shared_expert_intermediate_size=5632),
    "qwen3": _QWEN3,
    "qwen3_vl": _QWEN3,
    "qwen3_moe": _QWEN3_MOE.assuming(num_key_value_heads=4, moe_intermediate_size=768),
    "qwen3_vl_moe": _QWEN3_MOE.assuming(moe_intermediate_size=1408),
    "qwen3_next": _QWEN3_5_MOE,
    "qwen3_5": _QWEN3_5,
    "qwen3_5_moe": _QWEN3_5_MOE,
    "gemma": _GEMMA,
    "gemma2": replace(_GEMMA2, full_attention_interval=2, ignored="the soft cap on attention scores"),
    "gemma3": _GEMMA3.assuming(vocab_size=262208, num_attention_heads=8),
    "gemma4": replace(
        _GEMMA3, has_experts=True, may_lack_experts=True, ignored="the norms on values and around the experts"
    ).assuming(sliding_window=512, global_head_dim=512),
    "olmo2": _OLMO2,
    "olmo3": replace(_OLMO2, full_attention_interval=4).assuming(sliding_window=4096),
    "olmoe": replace(_OLMO2, has_experts=True),
    "llama4": Architecture(
        qk_norm="each-head", has_experts=True, has_chunked_attention=True, full_attention_interval=4
    ).assuming(num_key_value_heads=8, attention_chunk_size=8192),
    "gpt_oss": Architecture(has_experts=True, full_attention_interval=2, ignored="attention sinks").assuming(
        head_dim=64, num_key_value_heads=8
    ),
    "glm4_moe": Architecture(qk_norm="each-head", has_experts=True).assuming(
        use_qk_norm=False, partial_rotary_factor=0.5
    ),
    "minimax_m2": Architecture(qk_norm="all-heads", has_experts=True).assuming(head_dim=128, num_key_value_heads=8),
    "deepseek_v2": _DEEPSEEK,
    "deepseek_v3": _DEEPSEEK_V3,
    "kimi_k2": _DEEPSEEK,
    "deepseek_v32": _SPARSE_DEEPSEEK,
    "glm_moe_dsa": _SPARSE_DEEPSEEK.assuming(q_lora_rank=2048),
}
