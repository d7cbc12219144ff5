"""GPUs by their names, from two tables.

`hardware_named` and `model_key` feed digests and verdicts, so they read a frozen table. `find_gpu` reads gpus.toml,
which may grow, and is only for what is derived or shown.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.resources import files
from typing import Any

from runs.manifests.environment import CPU, Hardware

MIB = 2**20
# The slug of the device that is shown where nobody has chosen one.
DEFAULT_GPU = "nvidia-h100-80gb-hbm3"


@dataclass(frozen=True)
class Peak:
    """The most arithmetic that a GPU can do in one dtype, without sparsity."""

    dtype: str
    teraflops: float
    source: str


@dataclass(frozen=True)
class Gpu:
    hardware: Hardware
    # As PyTorch, nvidia-smi and benchmark tools print it.
    spellings: tuple[str, ...]
    # Each figure has the URL of a page that states it. Where we know of no such page, both are None.
    peak_gigabytes_per_second: int | None = None
    bandwidth_from: str | None = None
    l2_bytes: int | None = None
    l2_from: str | None = None
    # AMD's Infinity Cache, which `l2_from` states too.
    l3_bytes: int | None = None
    peaks: tuple[Peak, ...] = ()
    note: str | None = None
    memory_bytes: int | None = None
    memory_from: str | None = None

    @cached_property
    def teraflops_by_dtype(self) -> dict[str, float]:
        return {peak.dtype: peak.teraflops for peak in self.peaks}

    @property
    def cache_bytes(self) -> int | None:
        """The largest cache in front of its memory."""
        return self.l3_bytes or self.l2_bytes


def _gpu(
    hardware: dict[str, Any],
    spellings: list[str],
    memory_mebibytes: int | None = None,
    l2_mebibytes: float | None = None,
    l3_mebibytes: float | None = None,
    rates: Sequence[dict[str, Any]] = (),
    **figures: Any,
) -> Gpu:
    return Gpu(
        Hardware(**hardware),
        tuple(spellings),
        memory_bytes=memory_mebibytes * MIB if memory_mebibytes else None,
        l2_bytes=round(l2_mebibytes * MIB) if l2_mebibytes else None,
        l3_bytes=round(l3_mebibytes * MIB) if l3_mebibytes else None,
        peaks=tuple(
            Peak(dtype, teraflops, each["from"])
            for each in rates
            for dtype, teraflops in each["dense_teraflops"].items()
        ),
        **figures,
    )


def _read_table(file_name: str) -> tuple[Gpu, ...]:
    text = files("runs.vocabulary").joinpath(file_name).read_text(encoding="utf-8")
    return tuple(_gpu(**row) for row in tomllib.loads(text)["gpu"])


@lru_cache(256)
def _spelling_key(name: str) -> str:
    words = name.lower().replace("_", " ").replace("-", " ").split()
    return " ".join(words[1:] if words[:1] == ["nvidia"] else words)


def _by_spelling(gpus: tuple[Gpu, ...]) -> dict[str, Gpu]:
    return {_spelling_key(name): gpu for gpu in gpus for name in (*gpu.spellings, gpu.hardware.name)}


GPUS = _read_table("gpus.toml")
_KNOWN = _by_spelling(GPUS)
_FROZEN = _by_spelling(_read_table("gpus_in_manifests.toml"))


def find_gpu(name: str) -> Gpu | None:
    return _KNOWN.get(_spelling_key(name))


def hardware_named(name: str) -> Hardware:
    """What a manifest says for the device that a tool names so. One that the frozen table lacks keeps that name."""
    if gpu := _FROZEN.get(_spelling_key(name)):
        return gpu.hardware
    words = name.split()
    vendor = next((word.lower() for word in words if word.lower() in ("nvidia", "amd", "intel")), "unknown")
    return Hardware(vendor=vendor, product=" ".join(words), architecture="unknown")


def cpu_named(name: str) -> Hardware:
    product = " ".join(name.split())
    vendor = next((maker for maker in ("intel", "amd", "apple") if maker in product.lower()), "unknown")
    return Hardware(vendor=vendor, product=product, architecture=CPU)


def model_key(hardware: Hardware) -> str:
    """The same for two devices exactly when vendor, product and form factor are, however they are spelled."""
    if not hardware.is_cpu and (gpu := _FROZEN.get(_spelling_key(hardware.name))):
        hardware = gpu.hardware
    return f"{'cpu' if hardware.is_cpu else 'gpu'}/{hardware.vendor}/{_spelling_key(hardware.name)}"
