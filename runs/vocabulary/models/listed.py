"""The open models that the site lists, with the sizes from their config.json. Nothing here enters a digest."""

from dataclasses import dataclass
from typing import Any

from runs.vocabulary.models.sizes import Kind, Sizes


@dataclass(frozen=True)
class Model:
    title: str
    hugging_face_id: str
    # The numbers of GPUs that it is usually split over.
    usual_tp: tuple[int, ...]
    sizes: Sizes
    # Other releases whose layers have the same sizes.
    also_called: tuple[str, ...] = ()

    @property
    def slug(self) -> str:
        return self.title.lower().replace(" ", "-")

    @property
    def kind(self) -> Kind:
        return self.sizes.kind


def _sizes(
    architecture: str, layers: int, hidden: int, heads: int, kv_heads: int, head_dim: int, vocabulary: int, **more: Any
) -> Sizes:
    attention = {"heads": heads, "kv_heads": kv_heads, "head_dim": head_dim}
    return Sizes(architecture=architecture, layers=layers, hidden=hidden, vocabulary=vocabulary, **attention, **more)


def _experts(layers: int, count: int, top_k: int, intermediate: int, shared: int = 0) -> dict[str, Any]:
    sizes = {"expert_intermediate": intermediate, "shared_intermediate": shared}
    return {"expert_layers": layers, "experts": count, "top_k": top_k, **sizes}


def _qwen3_5(linear_layers: int, value_heads: int) -> dict[str, Any]:
    linear = {"linear_layers": linear_layers, "linear_keys": 16 * 128, "linear_values": value_heads * 128}
    return {**linear, "rope_dim": 64, "towers": ("vision",)}


def _gemma4(window_layers: int, full_kv_heads: int) -> dict[str, Any]:
    full = {"full_kv_heads": full_kv_heads, "full_head_dim": 512, "full_rope_dim": 128, "full_keys_are_values": True}
    return {"window_layers": window_layers, "window": 1024, **full, "tied_head": True, "towers": ("vision",)}


_LLAMA4: dict[str, Any] = {"window_layers": 36, "window": 8192, "towers": ("vision",)}
_GPT_OSS: dict[str, Any] = {"window": 128, "quantization": "mxfp4", "unquantized": ("attention",)}
_DEEPSEEK: dict[str, Any] = {
    **{"query_rank": 1536, "kv_rank": 512, "rope_dim": 64, "value_dim": 128},
    **{"intermediate": 18432, "quantization": "fp8-block"},
}
_DEEPSEEK_V3 = _sizes("deepseek_v3", 61, 7168, 128, 0, 128, 129280, **_DEEPSEEK, **_experts(58, 256, 8, 2048, 2048))

# fmt: off
_LISTED = (
    Model("Llama 3.2 3B", "meta-llama/Llama-3.2-3B", (1,),
          _sizes("llama", 28, 3072, 24, 8, 128, 128256, intermediate=8192, tied_head=True)),
    Model("Llama 3.1 8B", "meta-llama/Meta-Llama-3.1-8B", (1, 2),
          _sizes("llama", 32, 4096, 32, 8, 128, 128256, intermediate=14336), ("Llama 3 8B",)),
    Model("Llama 3.1 70B", "meta-llama/Meta-Llama-3.1-70B", (1, 4, 8),
          _sizes("llama", 80, 8192, 64, 8, 128, 128256, intermediate=28672), ("Llama 3 70B", "Llama 3.3 70B")),
    Model("Llama 3.1 405B", "meta-llama/Meta-Llama-3.1-405B", (8,),
          _sizes("llama", 126, 16384, 128, 8, 128, 128256, intermediate=53248)),
    Model("Qwen2.5 7B", "Qwen/Qwen2.5-7B", (1,),
          _sizes("qwen2", 28, 3584, 28, 4, 128, 152064, intermediate=18944)),
    Model("Qwen2.5 32B", "Qwen/Qwen2.5-32B", (1, 2),
          _sizes("qwen2", 64, 5120, 40, 8, 128, 152064, intermediate=27648)),
    Model("Qwen3 0.6B", "Qwen/Qwen3-0.6B", (1,),
          _sizes("qwen3", 28, 1024, 16, 8, 128, 151936, intermediate=3072, tied_head=True)),
    Model("Qwen3 1.7B", "Qwen/Qwen3-1.7B", (1,),
          _sizes("qwen3", 28, 2048, 16, 8, 128, 151936, intermediate=6144, tied_head=True)),
    Model("Qwen3 4B", "Qwen/Qwen3-4B", (1,),
          _sizes("qwen3", 36, 2560, 32, 8, 128, 151936, intermediate=9728, tied_head=True)),
    Model("Qwen3 8B", "Qwen/Qwen3-8B", (1,),
          _sizes("qwen3", 36, 4096, 32, 8, 128, 151936, intermediate=12288)),
    Model("Qwen3 14B", "Qwen/Qwen3-14B", (1,),
          _sizes("qwen3", 40, 5120, 40, 8, 128, 151936, intermediate=17408)),
    Model("Qwen3 32B", "Qwen/Qwen3-32B", (1, 2),
          _sizes("qwen3", 64, 5120, 64, 8, 128, 151936, intermediate=25600)),
    Model("Qwen3.5 27B", "Qwen/Qwen3.5-27B", (1,),
          _sizes("qwen3_5", 64, 5120, 24, 4, 256, 248320, intermediate=17408, **_qwen3_5(48, 48))),
    Model("Gemma 4 31B", "google/gemma-4-31B-it", (1,),
          _sizes("gemma4", 60, 5376, 32, 16, 256, 262144, intermediate=21504, **_gemma4(50, 4))),
    Model("Mistral 7B", "mistralai/Mistral-7B-Instruct-v0.3", (1,),
          _sizes("mistral", 32, 4096, 32, 8, 128, 32768, intermediate=14336)),
    Model("Phi-4", "microsoft/phi-4", (1,),
          _sizes("phi3", 40, 5120, 40, 10, 128, 100352, intermediate=17920)),

    Model("Llama 4 Scout", "meta-llama/Llama-4-Scout-17B-16E-Instruct", (8,),
          _sizes("llama4", 48, 5120, 40, 8, 128, 202048, **_LLAMA4, **_experts(48, 16, 1, 8192, 8192))),
    Model("Llama 4 Maverick", "meta-llama/Llama-4-Maverick-17B-128E-Instruct", (8,),
          _sizes("llama4", 48, 5120, 40, 8, 128, 202048, intermediate=16384, skips_qk_norm=True, **_LLAMA4,
                 **_experts(24, 128, 1, 8192, 8192))),
    Model("Qwen3 30B-A3B", "Qwen/Qwen3-30B-A3B", (1, 2),
          _sizes("qwen3_moe", 48, 2048, 32, 4, 128, 151936, **_experts(48, 128, 8, 768))),
    Model("Qwen3 235B-A22B", "Qwen/Qwen3-235B-A22B", (4, 8),
          _sizes("qwen3_moe", 94, 4096, 64, 4, 128, 151936, **_experts(94, 128, 8, 1536))),
    Model("Qwen3 Coder 480B", "Qwen/Qwen3-Coder-480B-A35B-Instruct", (8,),
          _sizes("qwen3_moe", 62, 6144, 96, 8, 128, 151936, **_experts(62, 160, 8, 2560))),
    Model("Qwen3.5 35B-A3B", "Qwen/Qwen3.5-35B-A3B", (1,),
          _sizes("qwen3_5_moe", 40, 2048, 16, 2, 256, 248320, **_qwen3_5(30, 32), **_experts(40, 256, 8, 512, 512))),
    Model("Qwen3.5 397B-A17B", "Qwen/Qwen3.5-397B-A17B", (8,),
          _sizes("qwen3_5_moe", 60, 4096, 32, 2, 256, 248320, **_qwen3_5(45, 64), **_experts(60, 512, 10, 1024, 1024))),
    Model("Gemma 4 26B-A4B", "google/gemma-4-26B-A4B", (1,),
          _sizes("gemma4", 30, 2816, 16, 8, 256, 262144, **_gemma4(25, 2), **_experts(30, 128, 8, 704, 2112))),
    Model("Mixtral 8x7B", "mistralai/Mixtral-8x7B-v0.1", (1, 2),
          _sizes("mixtral", 32, 4096, 32, 8, 128, 32000, **_experts(32, 8, 2, 14336))),
    Model("Mixtral 8x22B", "mistralai/Mixtral-8x22B-v0.1", (8,),
          _sizes("mixtral", 56, 6144, 48, 8, 128, 32000, **_experts(56, 8, 2, 16384))),
    Model("gpt-oss 20B", "openai/gpt-oss-20b", (1,),
          _sizes("gpt_oss", 24, 2880, 64, 8, 64, 201088, window_layers=12, **_GPT_OSS, **_experts(24, 32, 4, 2880))),
    Model("gpt-oss 120B", "openai/gpt-oss-120b", (1, 4),
          _sizes("gpt_oss", 36, 2880, 64, 8, 64, 201088, window_layers=18, **_GPT_OSS, **_experts(36, 128, 4, 2880))),
    Model("MiniMax M2.5", "MiniMaxAI/MiniMax-M2.5", (4,),
          _sizes("minimax_m2", 62, 3072, 48, 8, 128, 200064, rope_dim=64, quantization="fp8-block",
                 **_experts(62, 256, 8, 1536)), ("MiniMax M2", "MiniMax M2.7")),

    Model("DeepSeek V3", "deepseek-ai/DeepSeek-V3", (1, 4, 8), _DEEPSEEK_V3, ("DeepSeek V3.1",)),
    Model("DeepSeek R1", "deepseek-ai/DeepSeek-R1", (1, 4, 8), _DEEPSEEK_V3),
    Model("DeepSeek V3.2", "deepseek-ai/DeepSeek-V3.2", (8,),
          _DEEPSEEK_V3.model_copy(update={"architecture": "deepseek_v32"})),
    Model("Kimi K2", "moonshotai/Kimi-K2-Instruct", (8,),
          _sizes("kimi_k2", 61, 7168, 64, 0, 128, 163840, **_DEEPSEEK, **_experts(60, 384, 8, 2048, 2048))),
)
# fmt: on
MODELS = {model.slug: model for model in _LISTED}
