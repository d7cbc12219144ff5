"""The manifests that describe a provider: implementation and project."""

import re
from functools import lru_cache

from runs.manifests.base import Metadata
from runs.manifests.identity import make_name
from runs.manifests.implementation import (
    BASELINE_LABELS,
    EntryPoint,
    ImplementationBody,
    ImplementationRevision,
    Licensing,
    OperationRef,
    ProjectBody,
    ProjectRevision,
    SoftwareProject,
    Support,
)
from sources.readers.liger.benchmarks import Case
from sources.readers.liger.kernels import operation_of
from sources.readers.liger.upstream import LICENCE, UPSTREAM


def _project(name: str, repository: str) -> SoftwareProject:
    return SoftwareProject(
        metadata=Metadata(name=make_name(name), title=name),
        spec=ProjectBody(name=name, kind="library", repository=repository),
    )


_LIGER = _project("Liger-Kernel", UPSTREAM)
# By the first word of the provider. `huggingface` has none: the scripts also give that name to plain PyTorch modules.
_PROJECTS = {"liger": _LIGER, "torch": _project("PyTorch", "https://github.com/pytorch/pytorch")}
_TITLES = {
    "liger": "Liger",
    "torch": "PyTorch",
    "torch_compile": "torch.compile",
    "huggingface": "Hugging Face",
    "megatron": "Megatron",
    "deepspeed": "DeepSpeed",
}
# What upstream compares its kernels with. No script times both of them.
_BASELINES = ("torch", "huggingface")


def project_of(provider: str) -> SoftwareProject | None:
    return _PROJECTS.get(_words(provider)[0])


def provider_title(provider: str) -> str:
    maker, *variant = _words(provider)
    if provider in _TITLES or maker not in _TITLES:
        return _TITLES.get(provider, provider)
    return f"{_TITLES[maker]} ({' '.join(variant)})"


@lru_cache(4096)
def implementation_of(case: Case, provider: str, liger_version: str) -> ImplementationRevision:
    # The table gives Liger's version in every row, and never that of a competitor.
    is_liger = project_of(provider) is _LIGER
    return ImplementationRevision(
        metadata=Metadata(
            name=make_name("liger", case.kernel, provider),
            title=provider_title(provider),
            labels=BASELINE_LABELS if provider in _BASELINES else None,
        ),
        spec=ImplementationBody(
            project_revision=ProjectRevision(repository=UPSTREAM, version=liger_version)
            if is_liger
            else ProjectRevision(),
            operation=OperationRef(spec_digest=operation_of(case).digest),
            callable=_entry_point(provider),
            support=Support(hardware_architectures=[], dtypes=[]),
            licensing=Licensing(declared=LICENCE, concluded=LICENCE) if is_liger else Licensing(),
        ),
    )


def _entry_point(provider: str) -> EntryPoint:
    """What tells providers apart in a digest. A name that is no token, such as `megatron-fused`, is kept as it is."""
    if re.fullmatch(r"[a-z][a-z0-9_]*", provider):
        return EntryPoint(language="python", interface=provider)
    return EntryPoint(language="python", symbol=provider)


def _words(provider: str) -> list[str]:
    return re.split(r"[-_ ]", provider)
