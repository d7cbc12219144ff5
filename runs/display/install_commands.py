"""How to get an implementation. A command is built from parts that we quote, never taken from a manifest."""

import re
import shlex
from dataclasses import dataclass

from runs.models import Implementation

# Projects whose manifests name no package, by their repository.
_PYPI_NAMES = {
    "https://github.com/linkedin/Liger-Kernel": "liger-kernel",
    "https://github.com/pytorch/pytorch": "torch",
    "https://github.com/flashinfer-ai/flashinfer": "flashinfer-python",
}
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]*")


@dataclass(frozen=True)
class Install:
    kind: str
    command: str


def install_command(implementation: Implementation) -> Install | None:
    spec, project = implementation.manifest.spec, implementation.project
    for variant in spec.build_variants or ():
        if variant.install.kind == "pip" and variant.install.package:
            return _pip(variant.install.package, variant.install.version)
        if variant.install.kind == "git" and (variant.install.repository or "").startswith("https://"):
            return Install("git", shlex.join(["git", "clone", variant.install.repository or ""]))
    package = project and _PYPI_NAMES.get(project.manifest.spec.repository or "")
    return _pip(package, spec.project_revision.version) if package else None


def _pip(package: str, version: str | None) -> Install | None:
    pinned = f"{package}=={version}" if version and _NAME.fullmatch(version) else package
    return Install("pip", f"pip install {pinned}") if _NAME.fullmatch(package) else None
