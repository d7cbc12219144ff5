"""The models whose shapes the default selection takes."""

from runs.vocabulary.models import MODELS

# They are named, so that listing another model on the site imports nothing more.
_SLUGS = (
    *("llama-3.1-8b", "llama-3.1-70b", "llama-3.1-405b", "llama-4-scout", "llama-4-maverick"),
    *("qwen3-0.6b", "qwen3-1.7b", "qwen3-4b", "qwen3-8b", "qwen3-32b"),
    *("qwen3-30b-a3b", "qwen3-235b-a22b", "qwen3-coder-480b"),
    *("qwen3.5-27b", "qwen3.5-35b-a3b", "qwen3.5-397b-a17b"),
    *("gemma-4-31b", "gemma-4-26b-a4b", "mixtral-8x7b", "mixtral-8x22b", "gpt-oss-20b", "gpt-oss-120b"),
    *("minimax-m2.5", "deepseek-v3", "kimi-k2"),
)
SELECTED_MODELS = tuple(MODELS[slug] for slug in _SLUGS)
