"""The `--set` values: what the timing files do not say."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sources.kit.answers import read_instant
from sources.readers.base import ReadError

SETTING_NAMES = ("dtype", "gpu", "observed")

_DTYPE_SPELLINGS = {
    "fp32": ("float32", "float", "f32", "single"),
    "fp16": ("float16", "half", "f16"),
    "bf16": ("bfloat16",),
    "fp64": ("float64", "double", "f64"),
}
_EXAMPLES = {"observed": "observed=YYYY-MM-DD", "dtype": "dtype=" + "|".join(_DTYPE_SPELLINGS)}


@dataclass(frozen=True, kw_only=True)
class Settings:
    dtype: str | None = None
    gpu: str | None = None
    observed: datetime | None = None

    def require_origin(self, why: str) -> None:
        """Without history, nothing else tells when and at what precision the timings were taken."""
        missing = [f"--set {example}" for name, example in _EXAMPLES.items() if not getattr(self, name)]
        if missing:
            raise ReadError(f"{why}, so it needs {' and '.join(missing)}")


def read_settings(given: Mapping[str, str]) -> Settings:
    for name, value in given.items():
        if name not in SETTING_NAMES:
            raise ReadError(f"--set {name}: KernelBench takes only {', '.join(SETTING_NAMES)}")
        if not value.strip() or not value.isprintable():
            raise ReadError(f"--set {name}: {value!r} is empty or has control characters")
    return Settings(
        dtype=_dtype(given["dtype"]) if "dtype" in given else None,
        gpu=given["gpu"].strip() if "gpu" in given else None,
        observed=read_instant(given["observed"]) if "observed" in given else None,
    )


def _dtype(text: str) -> str:
    spelling = text.strip().lower().removeprefix("torch.")
    for dtype, others in _DTYPE_SPELLINGS.items():
        if spelling == dtype or spelling in others:
            return dtype
    raise ReadError(f"--set dtype: {text!r} is none of {', '.join(_DTYPE_SPELLINGS)}")
