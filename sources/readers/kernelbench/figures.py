"""The figures of one entry, checked against each other."""

import json
import math
from dataclasses import dataclass
from typing import Any

from runs.manifests.fields import MAX_SAFE_INTEGER, to_nanoseconds
from runs.manifests.run import Latency, Measurement, Timing
from sources.kit import build
from sources.kit.reader import BadResult

SHORTEST_MS, LONGEST_MS = 1e-6, 1e9
# Upstream rounds each figure to three significant digits.
_ROUNDING = 0.01


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Times are in milliseconds. What the entry leaves out is None."""

    mean: float
    std: float | None = None
    minimum: float | None = None
    maximum: float | None = None
    trials: int | None = None
    gpu: str

    def timing(self) -> Timing:
        minimum, maximum = (to_nanoseconds(ms, "ms") if ms else None for ms in (self.minimum, self.maximum))
        interval = None
        if self.std is not None and self.trials:
            margin = 1.96 * self.std / math.sqrt(self.trials)
            low, high = to_nanoseconds(self.mean - margin, "ms"), to_nanoseconds(self.mean + margin, "ms")
            interval = max(minimum or 0, low), high
        latency = Latency(mean=to_nanoseconds(self.mean, "ms"), minimum=minimum, maximum=maximum, confidence95=interval)
        return Timing(primary_statistic="mean", samples=self.trials, latency_ns=latency)

    def spread(self) -> list[Measurement]:
        return [] if self.std is None else [build.latency_figure("std", to_nanoseconds(self.std, "ms"))]

    def metrics(self) -> dict[str, float]:
        named = {"mean_ms": self.mean, "std_ms": self.std, "min_ms": self.minimum, "max_ms": self.maximum}
        return {name: figure for name, figure in named.items() if figure is not None}


def read_figures(entry: Any, stated_gpu: str | None = None, *, may_be_partial: bool = False) -> Figures:
    """A partial entry needs only its mean. Whatever else it has is checked all the same."""
    if entry is None:
        raise BadResult("the entry is null, which is how KernelBench records a failed timing")
    if not isinstance(entry, dict):
        raise BadResult(f"the entry is {_shown(entry)}, not an object with mean, std, min and max")

    def is_read(name: str) -> bool:
        return not may_be_partial or entry.get(name) is not None

    figures = Figures(
        mean=_duration(entry, "mean"),
        minimum=_duration(entry, "min") if is_read("min") else None,
        maximum=_duration(entry, "max") if is_read("max") else None,
        std=_deviation(entry) if is_read("std") else None,
        trials=_trials(entry) if is_read("num_trials") else None,
        gpu=_gpu(entry.get("hardware"), stated_gpu),
    )
    if contradiction := _contradiction(figures):
        raise BadResult(f"it contradicts itself: {contradiction}")
    return figures


def _contradiction(figures: Figures) -> str | None:
    mean, std, minimum, maximum = figures.mean, figures.std, figures.minimum, figures.maximum
    if minimum and mean < minimum:
        return f"mean {mean} is below min {minimum}"
    if maximum and mean > maximum:
        return f"mean {mean} is above max {maximum}"
    if std and minimum and maximum and std > maximum - minimum + _ROUNDING * maximum:
        return f"std {std} is wider than min {minimum} to max {maximum}"
    if figures.trials == 1 and minimum and maximum and minimum != maximum:
        return f"one trial cannot have both min {minimum} and max {maximum}"
    return None


def _deviation(entry: dict[str, Any]) -> float:
    std = _number(entry, "std")
    if std < 0:
        raise BadResult(f"std is negative ({std})")
    if std > LONGEST_MS:
        raise BadResult(f"std is {std} ms, which is over a million seconds")
    return std


def _trials(entry: dict[str, Any]) -> int:
    trials = _number(entry, "num_trials")
    if not isinstance(trials, int) or not 0 < trials <= MAX_SAFE_INTEGER:
        raise BadResult(f"num_trials is {trials}, not a positive whole number")
    return trials


def _number(entry: dict[str, Any], name: str) -> float:
    if name not in entry:
        raise BadResult(f"{name} is missing")
    value: object = entry[name]
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise BadResult(f"{name} is {_shown(value)}, not a finite number")
    return value


def _duration(entry: dict[str, Any], name: str) -> float:
    value = _number(entry, name)
    if value <= 0:
        raise BadResult(f"{name} is negative ({value})" if value else f"{name} is zero")
    if not SHORTEST_MS <= value <= LONGEST_MS:
        raise BadResult(f"{name} is {value} ms, which is not between a nanosecond and a million seconds")
    return value


def _gpu(named: Any, stated: str | None) -> str:
    if named is not None and not (isinstance(named, str) and " ".join(named.split()).isprintable()):
        raise BadResult(f"hardware is {_shown(named)}, not the name of a GPU")
    if gpu := (named or "").strip() or stated:
        return gpu
    raise BadResult("the entry names no hardware; state it with --set gpu=NAME")


def _shown(value: Any) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    return json.dumps(value)[:60]
