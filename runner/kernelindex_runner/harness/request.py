import base64
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.wire import KINDS, Json, digest_of

DEVICES = ("cpu", "cuda")
COMPILE_MODES = ("default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs")
CASTS = ("fp32", "fp16", "bf16")
DEFAULT_TOLERANCES = {"fp32": 1e-4, "fp16": 1e-2, "bf16": 1e-2}
MAX_CALLS = 10_000
IMPORTS_TRITON = re.compile(r"^[ \t]*(from |import (.*, *)?)triton\b", re.MULTILINE)


@dataclass(frozen=True)
class SourceFile:
    file_name: str
    text: str

    @property
    def digest(self) -> str:
        return digest_of(self.text.encode())


@dataclass(frozen=True)
class Request:
    problem: SourceFile
    device: str = "cpu"
    candidate: SourceFile | None = None
    compile_mode: str | None = None
    cast_to: str | None = None
    tolerances: Mapping[str, float] = field(default_factory=DEFAULT_TOLERANCES.copy)
    tf32_matmul: bool = False
    tf32_cudnn: bool = True
    warmups: int = 10
    samples: int = 100
    # For all that the problem and the implementation do. Starting Python and PyTorch is not counted.
    time_limit_seconds: float = 1800
    memory_limit_bytes: int | None = None
    peak_bytes_per_second: float | None = None
    # False exempts a problem, such as a gather, from the physical bound.
    reads_all_inputs: bool = True
    time_reference: bool = False
    allow_unsandboxed: bool = False
    hidden_paths: Sequence[str | Path] = ()
    # False where only the checks matter, not the time.
    calibrate: bool = True
    # From a site, for a problem that does not make its own inputs. result.schema.json has its form.
    setup: Json | None = None
    # The raw values of the recorded inputs that the setup names, by digest.
    tensors: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        _require_choice("device", self.device, DEVICES)
        if self.kind not in KINDS:
            raise RunnerError(f"This runner does not know runs of the kind {self.kind!r}. Install a newer one.")
        if self.compile_mode is not None:
            _require_choice("compile mode", self.compile_mode, COMPILE_MODES)
        if self.cast_to is not None:
            _require_choice("cast", self.cast_to, CASTS)
        if self.candidate and self.compile_mode:
            raise RunnerError("Give a candidate or a compile mode, not both.")
        if not 1 <= self.samples <= MAX_CALLS:
            raise RunnerError(f"The number of samples must be from 1 to {MAX_CALLS:,}.")
        if not 0 <= self.warmups <= MAX_CALLS:
            raise RunnerError(f"The number of warm-up calls must be from 0 to {MAX_CALLS:,}.")
        _require_positive("time limit", self.time_limit_seconds)
        _require_positive("memory limit", self.memory_limit_bytes)
        _require_positive("peak bandwidth", self.peak_bytes_per_second)
        if not all(0 <= value < math.inf for value in self.tolerances.values()):
            raise RunnerError("A tolerance must be zero or more.")

    @property
    def is_eager(self) -> bool:
        return self.candidate is None and self.compile_mode is None

    @property
    def kind(self) -> str:
        return str(self.setup["kind"]) if self.setup else KINDS[0]

    @property
    def is_interpreted(self) -> bool:
        """On a CPU, only Triton's interpreter can run a Triton kernel. It shows whether that is right, not how fast."""
        return bool(
            self.setup and self.device == "cpu" and self.candidate and IMPORTS_TRITON.search(self.candidate.text)
        )

    def problem_for_child(self) -> Json:
        return {
            "kind": self.kind,
            "source": asdict(self.problem),
            "cast_to": self.cast_to,
            "setup": self.setup or {},
            "tensors": {digest: base64.b64encode(content).decode() for digest, content in self.tensors.items()},
            "is_interpreted": self.is_interpreted,
        }

    def tolerance_for(self, dtype: str) -> float:
        if dtype.startswith(("int", "uint", "bool")):
            return 0.0
        known = {**DEFAULT_TOLERANCES, **self.tolerances}
        own = known.get(dtype, known["bf16" if dtype.startswith("fp8") else "fp32"])
        # An output is no more exact than the inputs that it came from.
        return max(own, known[self.cast_to]) if self.cast_to else own


def _require_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise RunnerError(f"The {name} must be one of {', '.join(choices)}.")


def _require_positive(name: str, value: float | None) -> None:
    if value is not None and not 0 < value < math.inf:
        raise RunnerError(f"The {name} must be above zero.")
