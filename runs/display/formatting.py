"""Figures and workloads as people read them, the same on pages, in citations and in the API."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from runs.manifests.identity import canonical_json
from runs.manifests.suite import AnyWorkloadBody, SuiteBody
from runs.manifests.workload import OPAQUE

NO_INPUTS = "no published inputs"
_SCALES = ((10**9, "s"), (10**6, "ms"), (10**3, "µs"), (1, "ns"))


def latency_parts(nanoseconds: float) -> tuple[str, str]:
    """The number and the unit: two decimals below 10, one above."""
    divisor, unit = _scale(nanoseconds)
    if unit == "ns":
        return _fixed(nanoseconds, 0), unit
    places = 2 if nanoseconds < 10 * divisor else 1
    return _fixed(nanoseconds / divisor, places), unit


@lru_cache(256)
def format_latency(nanoseconds: float) -> str:
    return " ".join(latency_parts(nanoseconds))


def rate_number(rate: float) -> str:
    """Three digits or more."""
    return f"{rate:.3g}" if rate < 1 else _fixed(rate, 2 if rate < 10 else 1)


def format_half_interval(latency_ns: int, low_ns: int, high_ns: int) -> str:
    """The ± beside a figure, in that figure's unit."""
    return "±" + _fixed((high_ns - low_ns) / 2 / _scale(latency_ns)[0], 2)


def format_ratio(ratio: float) -> str:
    return (f"{ratio:#.2g}" if ratio < 0.1 else _fixed(ratio, 2)) + "×"


def format_value(value: object) -> str:
    """A manifest's value as its JSON spells it: 1.3, 100, true."""
    return value if isinstance(value, str) else canonical_json(value)


def in_display_order(names: Iterable[str], first: Sequence[str] = ()) -> list[str]:
    """Then short names, as published KernelIndex pages have them. Canonical JSON keeps no order of its own."""
    return sorted(names, key=lambda name: (first.index(name) if name in first else len(first), len(name), name))


def workload_label(
    workload: AnyWorkloadBody, dtypes: list[str], variant: str | None = None, axis_order: Sequence[str] = ()
) -> str:
    if isinstance(workload, SuiteBody):
        count = len(workload.cases)
        sizes = "suite of 1 case" if count == 1 else f"suite of {count:,} cases"
    else:
        # Without axes, only the shapes tell two workloads apart.
        sizes = axes_label(workload.axes, axis_order) or shapes_label(workload)
    return " · ".join(filter(None, [variant, sizes, "/".join(dtypes)])) or NO_INPUTS


def axes_label(axes: dict[str, int], order: Sequence[str] = ()) -> str:
    return " · ".join(f"{name} = {axes[name]}" for name in in_display_order(axes, order))


def shapes_label(workload: AnyWorkloadBody) -> str:
    shapes = ["×".join(map(str, t.shape)) for _, t in sorted(workload.tensors.items()) if t.dtype != OPAQUE]
    return ", ".join([*shapes[:3], "…"] if len(shapes) > 3 else shapes)


def _scale(nanoseconds: float) -> tuple[int, str]:
    for divisor, unit in _SCALES:
        if abs(nanoseconds) >= divisor:
            return divisor, unit
    return _SCALES[-1]


def _fixed(number: float, places: int) -> str:
    if abs(number) >= 1e15:
        return f"{number:.3g}"
    # Halves round up, as on the pages that people have already cited; Python's own format rounds them to even.
    is_exactly_halfway = number * 2 ** (places + 1) % 2 == 1
    if is_exactly_halfway:
        return str(Decimal(number).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP))
    return f"{number:.{places}f}"
