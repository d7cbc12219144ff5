"""What the table of GPUs says of a card, in words, each figure with its source."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from runs.vocabulary.gpus import MIB, Gpu


@dataclass(frozen=True)
class CitedFigure:
    name: str
    text: str = "unknown"
    source: str | None = None

    @property
    def publisher(self) -> str:
        return publisher_of(self.source or "")


def publisher_of(address: str) -> str:
    """The host, and on GitHub also the owner."""
    parts = urlsplit(address)
    host = parts.netloc.removeprefix("www.")
    return f"{host}/{parts.path.split('/')[1]}" if host == "github.com" else host


def memory_figures(gpu: Gpu | None) -> list[CitedFigure]:
    bandwidth, caches = CitedFigure("peak bandwidth"), [CitedFigure("L2 cache")]
    if gpu and gpu.peak_gigabytes_per_second:
        bandwidth = CitedFigure("peak bandwidth", f"{gpu.peak_gigabytes_per_second:,} GB/s", gpu.bandwidth_from)
    if gpu and gpu.l2_bytes:
        sizes = {"L2 cache": gpu.l2_bytes, "L3 cache": gpu.l3_bytes}
        caches = [CitedFigure(name, f"{size / MIB:g} MiB", gpu.l2_from) for name, size in sizes.items() if size]
    if gpu and gpu.memory_bytes:
        return [CitedFigure("memory", f"{gpu.memory_bytes / 2**30:.0f} GiB", gpu.memory_from), bandwidth, *caches]
    return [bandwidth, *caches]


def arithmetic_figures(gpu: Gpu | None) -> list[CitedFigure]:
    return [
        CitedFigure(peak.dtype, f"{peak.teraflops:,} {'TOP/s' if peak.dtype == 'int8' else 'TFLOP/s'}", peak.source)
        for peak in (gpu.peaks if gpu else ())
    ]
