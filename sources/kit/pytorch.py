"""PyTorch modules in KernelBench's convention, which the runner follows too: a `Model`, and a `ModelNew` to beat it."""

import re
from dataclasses import dataclass

from runs.manifests.base import Metadata
from runs.manifests.implementation import EntryPoint, ImplementationRevision, SourceFile
from runs.manifests.operation import Argument, OperationSpec, TensorType
from runs.manifests.workload import OPAQUE
from sources.kit import build

PYTORCH = build.project("PyTorch", "https://github.com/pytorch/pytorch")
# Frozen: the dtypes that a stated precision replaces in a spec.
FLOATING_DTYPES = frozenset({"fp16", "bf16", "fp32", "fp64"})
UNKNOWN_INPUTS = [Argument(name="input", tensor=TensorType(shape=[1], dtype=OPAQUE))]
UNKNOWN_OUTPUTS = [Argument(name="out", tensor=TensorType(shape=[1], dtype=OPAQUE))]
CANDIDATE_INTERFACE = "kernelbench_candidate"
_COMPILED = re.compile(r"torch_compile_(?!mode_)(aot_eager|[a-z0-9]+)(?:_([a-z0-9]+(?:[_-][a-z0-9]+)*))?")


@dataclass(frozen=True)
class Mode:
    """How a Model was run: eagerly, or through one of torch.compile's backends."""

    # As it appears in an external id.
    key: str
    interface: str
    title: str


EAGER = Mode("torch", "torch_eager", "PyTorch eager")


def mode_named(name: str) -> Mode | None:
    """The mode of a file `baseline_time_<name>.json`."""
    if name == "torch":
        return EAGER
    if not (match := _COMPILED.fullmatch(name)):
        return None
    backend, option = match.groups()
    words = [backend] if option in (None, "default") else [backend, option.replace("_", "-")]
    key = "-".join(["torch-compile", *words]).replace("_", "-")
    return Mode(key, key.replace("-", "_"), f"torch.compile ({', '.join(words)})")


def model_implementation(
    name: str, operation: OperationSpec, mode: Mode, source: SourceFile | None, licence: str | None = None
) -> ImplementationRevision:
    about = Metadata(name=name, title=mode.title)
    forward = EntryPoint(language="python", symbol="Model.forward", interface=mode.interface)
    return build.implementation(about, operation, forward, is_baseline=mode == EAGER, source=source, licence=licence)


def candidate_entry_point(path: str | None = None) -> EntryPoint:
    return EntryPoint(language="python", path=path, symbol="ModelNew.forward", interface=CANDIDATE_INTERFACE)
