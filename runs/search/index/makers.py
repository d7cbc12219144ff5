"""Who made an implementation, and of what: the `by:` terms under which its runs are found."""

import re
from functools import lru_cache

# Each has its label, and a pattern for how people and titles write it, in which a space is any separator or none.
PROJECTS = {
    "torchcompile": ("torch.compile", "(?:py)?torch compiled?|(?:torch )?inductor|compiled?"),
    "eager": ("PyTorch eager", "(?:(?:py)?torch )?eager(?: mode)?(?: (?:py)?torch)?"),
    "trtllm": ("TensorRT-LLM", "tensor rt(?: llm)?|trt(?: llm)?"),
    "vllm": ("vLLM", "vllm"),
    "sglang": ("SGLang", "sg lang|sgl"),
    "huggingface": ("Hugging Face", "(?:hugging face|hf)(?: transformers)?|(?<!vision\\s)(?<!swin\\s)transformers"),
    "deepspeed": ("DeepSpeed", "deep speed"),
    "pytorch": ("PyTorch", "(?:py)?torch"),
    "unsloth": ("Unsloth", "unsloth"),
    "llamacpp": ("llama.cpp", "llama cpp|ggml"),
}
# Libraries and languages, which a project's kernel may be made of.
PARTS = {
    **{
        f"fa{version}": (f"FlashAttention-{version}", f"(?:flash (?:attention|attn)|fa) v?{version}")
        for version in range(1, 6)
    },
    "flashmla": ("FlashMLA", "flash mla"),
    "flashattention": ("FlashAttention", "flash (?:attention|attn)"),
    "deepgemm": ("DeepGEMM", "deep gemm"),
    "triton": ("Triton", "triton"),
    "cutlass": ("CUTLASS", "cutlass"),
    "cutile": ("cuTile", "cu tile"),
    "cutedsl": ("CuTe DSL", "cute dsl|cute"),
    "marlin": ("Marlin", "marlin"),
    "cublas": ("cuBLAS", "cublas(?:lt)?"),
    "cudnn": ("cuDNN", "cudnn"),
    "xformers": ("xFormers", "xformers"),
    "thunderkittens": ("ThunderKittens", "thunder kittens"),
    "tilelang": ("TileLang", "tile lang"),
    "llm": ("language models", "(?:llm|ai|model|agent)s? (?:written|generated)|(?:written|generated) by (?:llm|ai)s?"),
}
# By itself each is the source of that name, and beside another maker it is one too.
ALSO_SOURCES = {"liger": ("Liger-Kernel", "liger"), "flashinfer": ("FlashInfer", "flash infer")}
KNOWN = PROJECTS | PARTS | ALSO_SOURCES
# Language models that write kernels, with their version. gpt-oss is a model to serve.
LANGUAGE_MODEL = (
    r"(?:(?:open ai |chat )?gpt(?! oss)(?: o?[0-9](?:\.[0-9])?o?)?|o[134]"
    r"|(?:claude(?: opus| sonnet| haiku)?|opus|sonnet)(?: [0-9](?:[-.][0-9])?)?"
    r"|gemini(?: [0-9](?:\.[0-9])?)?(?: pro| flash)?)"
)
_ATTENTION_LIBRARIES = {"flashattention", *(f"fa{version}" for version in range(1, 6))}
_LONGEST_KEY = 100


def pattern_of(spellings: str) -> str:
    return "(?:" + spellings.replace(" ", "[-_. ]?") + ")"


_IN_A_TITLE = {key: re.compile(pattern_of(spellings)) for key, (_, spellings) in (PARTS | ALSO_SOURCES).items()}
_WHOLE_NAME = {key: re.compile(pattern_of(spellings)) for key, (_, spellings) in PROJECTS.items()}


def key_of(name: str) -> str:
    """`gau.nernst`, `Gau Nernst` and `gaunernst` are one name."""
    return "".join(filter(str.isalnum, name.lower()))[:_LONGEST_KEY]


def label_of(key: str) -> str | None:
    return KNOWN[key][0] if key in KNOWN else None


def is_attention_library(key: str) -> bool:
    return key in _ATTENTION_LIBRARIES


def maker_terms(maker: str, title: str, language_model: str) -> frozenset[str]:
    # A contest's entry is titled with its entrant's name, which says nothing of its code.
    return _terms(maker, "" if " · submission " in title else title, language_model)


@lru_cache(4096)
def _terms(maker: str, title: str, language_model: str) -> frozenset[str]:
    name, _, kernel = title.partition(" · ")
    keys = {key for key, pattern in _WHOLE_NAME.items() if pattern.fullmatch(maker.lower())} or {key_of(maker)}
    # "vLLM 0.24.0" is also found as vllm 0.24.
    if version := re.search(r" ([0-9]+\.[0-9]+)(\.[0-9]+)?", name):
        keys |= {key_of(key + number) for key in keys & PROJECTS.keys() for number in (version[1], version[0])}
    keys |= {key for key, pattern in _IN_A_TITLE.items() if pattern.search(title.lower())} | {key_of(kernel or name)}
    if keys & {"pytorch", "eager", "torchcompile"}:
        keys |= {"pytorch", "torchcompile" if "compile" in title else "eager"}
    if keys & _ATTENTION_LIBRARIES:
        keys.add("flashattention")
    # Liger-Kernel names only the kernels that are not its usual Triton ones.
    if "liger" in keys and not keys & {"cutile", "cutedsl"}:
        keys.add("triton")
    if language_model:
        keys |= {"llm", *_shorter_names(language_model)}
    return frozenset(f"by:{key}" for key in keys if key)


def _shorter_names(language_model: str) -> set[str]:
    """claude-opus-4-1 is also claude, claude-opus, opus and opus-4-1."""
    parts = language_model.split("-")[:8]
    starts = [start for start, part in enumerate(parts[:2]) if part[:1].isalpha()]
    return {key_of("".join(parts[start:end])) for start in starts for end in range(start + 1, len(parts) + 1)}
