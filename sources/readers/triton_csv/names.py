"""Newer Triton appends the caption of the y axis to each implementation's name, as in `Triton (GB/s)`."""

import re

LATENCY_UNITS = ("ns", "us", "ms", "s")
OTHER_UNITS = {"MB": "memory", "GB/s": "bandwidth", "TFLOPS": "throughput"}

# The first that fits decides, so GB/s is neither GB nor s.
_UNITS = {
    "GB/s": r"[kmgt]i?b(?:/s(?:ec)?|ps)",
    "TFLOPS": r"[gtp]?flop(?:s|/s)?|tops",
    "MB": r"[kmg]i?b",
    "ns": r"ns|nanoseconds?",
    "us": r"[uµμ]s|microseconds?",
    "ms": r"ms|msec|milliseconds?",
    "s": r"s|secs?|seconds?",
}
_BRACKETED = re.compile(r"(?P<name>.*\S) ?(?:\((?P<round>(?:[^()]|\([^()]*\))*)\)|\[(?P<square>[^][]*)\])")
_QUANTITY = re.compile(r"^\s*$|time|latency|duration|speed|throughput|bandwidth|memory|performance|/s", re.I)


def unit_spelled(text: str) -> str | None:
    return next((unit for unit, spelling in _UNITS.items() if re.fullmatch(spelling, text, re.I)), None)


def split_caption(column: str) -> tuple[str, str | None]:
    """The name and the caption. Brackets that name no quantity, as in `Triton (FP8)`, are part of the name."""
    if match := _BRACKETED.fullmatch(column):
        caption = match["round"] or match["square"] or ""
        if unit_in(caption) or _QUANTITY.search(caption):
            return match["name"], caption
    return column, None


def unit_in(caption: str) -> str | None:
    """A rate that we have no name for, such as tokens/s, is given as it stands."""
    words = re.findall(r"[\w/]+", caption)
    rates = (word for word in words if word.lower().endswith(("/s", "/sec")))
    return next(filter(None, map(unit_spelled, words)), None) or next(rates, None)
