"""The one wording of a share of the floor, a throughput and a peak memory."""

from runs.display.formatting import rate_number
from runs.policy.roofline import Roofline

FITS_IN_CACHE = "fits in cache"
BEATS_THE_ESTIMATE = "beats the estimate"
MEMORY_UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
# Peak memories that differ by less are called the same.
_SAME_MEMORY = 1.02


def share_number(share: float) -> str:
    """In percent, with decimals only where a whole number would say too little."""
    percent = 100 * share
    if percent < 0.095:
        return f"{percent:.2f}"
    return f"{percent:.1f}" if percent < 9.95 else f"{percent:.0f}"


def format_share(share: float) -> str:
    return f"{share_number(share)}%"


def share_remark(share: float, fits_cache: bool) -> str:
    """Why this share is no distance from a limit, if it is not."""
    if fits_cache:
        return FITS_IN_CACHE
    return BEATS_THE_ESTIMATE if share > 1 else ""


def share_in_words(share: float, fits_cache: bool) -> str:
    """Such as "84% of the floor" or "130% of the floor (fits in cache)"."""
    remark = share_remark(share, fits_cache)
    return f"{format_share(share)} of the floor" + (f" ({remark})" if remark else "")


def format_flop_rate(per_second: float) -> str:
    if per_second < 1e12:
        return f"{_rate(per_second / 1e9)} GFLOP/s"
    return f"{_rate(per_second / 1e12)} TFLOP/s"


def format_byte_rate(per_second: float) -> str:
    return f"{_rate(per_second / 1e9)} GB/s"


def _rate(rate: float) -> str:
    return f"{rate:,.0f}" if rate >= 999.95 else rate_number(rate)


def format_throughput(roofline: Roofline) -> str:
    """The rate of whatever sets its floor."""
    if roofline.floor.bound == "compute":
        return format_flop_rate(roofline.flops_per_second)
    return format_byte_rate(roofline.bytes_per_second)


def memory_parts(size: float) -> tuple[str, str]:
    """The number and the unit."""
    unit = next((name for name, step in reversed(MEMORY_UNITS.items()) if size >= step), "KiB")
    number = size / MEMORY_UNITS[unit]
    return f"{number:.2f}" if number < 10 else f"{number:.1f}", unit


def format_memory(size: float) -> str:
    return " ".join(memory_parts(size))


def memory_against(size: int | None, other: int | None, whose: str) -> str:
    """Such as "31% of the baseline's", or how many times as much. Empty unless both are known."""
    if not (size and other):
        return ""
    if size * _SAME_MEMORY < other:
        return f"{format_share(size / other)} of {whose}"
    return f"{size / other:.2f}× {whose}" if size > other * _SAME_MEMORY else f"the same as {whose}"
