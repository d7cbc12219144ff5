"""Which project a name or a repository stands for, however it is spelled."""

import re
from dataclasses import dataclass
from functools import cache

from kernelindex.lib.look_alikes import outline
from runs.manifests.identity import make_name


@dataclass(frozen=True)
class KnownProject:
    name: str
    repository: str
    package: str


# The upstreams' projects. They are known before any import, and their manifests name no package.
KNOWN_PROJECTS = (
    KnownProject("Liger-Kernel", "https://github.com/linkedin/Liger-Kernel", "liger-kernel"),
    KnownProject("PyTorch", "https://github.com/pytorch/pytorch", "torch"),
    KnownProject("FlashInfer", "https://github.com/flashinfer-ai/flashinfer", "flashinfer-python"),
    KnownProject("vLLM", "https://github.com/vllm-project/vllm", "vllm"),
    KnownProject("SGLang", "https://github.com/sgl-project/sglang", "sglang"),
    KnownProject("TensorRT-LLM", "https://github.com/NVIDIA/TensorRT-LLM", "tensorrt-llm"),
)
_REPOSITORY = re.compile(r"(?:[a-z+]+://)?(?:[^/@]*@)?(?:www\.)?([^/:]+)(?::\d+)?[/:]+([^/?#]+)/+([^/?#]+)")


def known_project(repository: str | None) -> KnownProject | None:
    return _known_by_repository().get(_repository_key(repository))


@cache
def _known_by_repository() -> dict[str, KnownProject]:
    return {_repository_key(known.repository): known for known in KNOWN_PROJECTS}


def marks_of(*names: str, repository: str | None) -> set[str]:
    """Two projects that share one of these pass for each other."""
    return {outline(text) for text in (*names, _repository_key(repository))} - {"", outline(make_name(""))}


def _repository_key(address: str | None) -> str:
    text = (address or "").strip().lower()
    found = _REPOSITORY.match(text)
    return "/".join(found.groups()).removesuffix(".git") if found else text
