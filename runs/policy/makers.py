"""Who is credited with a lead. Two versions or backends of one maker's kernel are not each other's rivals."""

import re

from runs.manifests.implementation import ImplementationRevision

_USUAL_NAMES = {"PyTorch eager": "PyTorch", "Liger": "Liger-Kernel"}
# FlashInfer-Bench's baselines have a name for each definition, such as flashinfer_wrapper_03f7b0.
_BASELINES = {"FlashInfer": re.compile(r"flashinfer(_\w+)?"), "PyTorch": re.compile(r"torch_matmul_[0-9a-f]{6}")}
# One source writes a model's name both with and without its date, as in gpt-5-2025-08-07.
_RELEASE_DATE = re.compile(r"(?<=.)-20\d\d-?\d\d-?\d\d$")


def maker_of(implementation: ImplementationRevision) -> str:
    """The language model that wrote it, or else the start of its title: "vLLM" for "vLLM 0.24.0 · cutlass"."""
    if model := implementation.label("written_by_model"):
        return _RELEASE_DATE.sub("", model)
    name = re.split(r" · | \(", implementation.title)[0].removesuffix(f" {implementation.revision}")
    for maker, pattern in _BASELINES.items():
        if pattern.fullmatch(name):
            return maker
    return _USUAL_NAMES.get(name, name) or implementation.title


def credited_maker(maker: str, is_submitted: bool) -> str:
    """A submitter chooses their own titles, and must not add to the leads of a project that is not theirs."""
    return f"{maker} (submitted)" if is_submitted else maker
