"""How a model is run."""

from dataclasses import dataclass
from typing import Literal

from runs.vocabulary.models.sizes import Weights

Phase = Literal["decode", "prefill", "training"]
PHASES: dict[Phase, str] = {"decode": "Decode", "prefill": "Prefill", "training": "Training"}
DEFAULT_BATCHES: dict[Phase, int] = {"decode": 64, "prefill": 1, "training": 1}
DEFAULT_LENGTH = 4096
LARGEST_BATCH = 65_536
LARGEST_LENGTH = 2**24
MOST_GPUS = 256

WEIGHTS: dict[Weights, str] = {
    "bf16": "bf16",
    "fp16": "fp16",
    "fp32": "fp32",
    "fp8": "FP8",
    "fp8-block": "FP8 with block scales",
    "nvfp4": "NVFP4",
    "mxfp4": "MXFP4, weights only",
    "int4": "INT4, weights only",
}
KvCache = Literal["", "16-bit", "fp8"]


@dataclass(frozen=True, kw_only=True)
class Setting:
    phase: Phase = "decode"
    batch: int = DEFAULT_BATCHES["decode"]
    # The tokens of each prompt, or in each sequence's cache while decoding.
    length: int = DEFAULT_LENGTH
    # The GPUs that share each layer.
    tp: int = 1
    # Into how many sets of whole experts those GPUs are divided.
    ep: int = 1
    # Empty for as released.
    weights: Weights | Literal[""] = ""
    kv_cache: KvCache = ""

    @property
    def tokens(self) -> int:
        """Those that go through the layers in one pass."""
        return self.batch if self.phase == "decode" else self.batch * self.length


class BadSetting(ValueError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name}: {cause}")
        self.name, self.cause = name, cause
