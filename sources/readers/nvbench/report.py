"""The parts of the file that we read, in both layouts. `meta.argv` is not among them: it names paths."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, AliasPath, BaseModel, BeforeValidator, FailFast, Field, StrictBool, ValidationError

from runs.manifests.fields import MAX_SAFE_INTEGER
from runs.manifests.run import Latency, Measurement, Timing
from runs.vocabulary.gpus import hardware_named
from sources.kit import build
from sources.kit.files import check_result_count, naming, read_json
from sources.kit.privacy import public
from sources.kit.reader import BadResult, ReadError, checked
from sources.kit.sweeps import Value, nanoseconds

_TIME = "nv/cold/time/gpu"
_SAMPLES = "nv/cold/sample_size"
_TAGS_OF_2021 = {
    "Average GPU Time (Cold)": f"{_TIME}/mean",
    "GPU Relative Standard Deviation (Cold)": f"{_TIME}/stdev/relative",
    "Number of Samples (Cold)": _SAMPLES,
}
_FURTHER = {"median": "median", "minimum": "min", "maximum": "max"}
# The tags that are read, each with the hint that NVBench gives it.
_KINDS = {f"{_TIME}/{tag}": "duration" for tag in ("mean", *_FURTHER.values())} | {
    f"{_TIME}/stdev/relative": "percentage",
    _SAMPLES: "sample_size",
}


def _as_list(value: object) -> object:
    """The layout of 2021 has an object keyed by name wherever later ones have a list."""
    if isinstance(value, dict):
        return [{"name": name} | item if isinstance(item, dict) else item for name, item in value.items()]
    return [] if value is None else value


def _as_name(text: str) -> str:
    if not 0 < len(name := public(text)) <= 200:
        raise ValueError("should be a name of 1 to 200 characters")
    return name


Listed = BeforeValidator(_as_list)
Name = Annotated[str, AfterValidator(_as_name)]


class AxisValue(BaseModel):
    name: Name
    type: str
    value: str | int | float


class Datum(BaseModel):
    name: str
    value: Any = None


class Summary(BaseModel):
    tag: str | None = None
    name: str | None = None
    # What kind of figure it is. The layout of 2021 has an object here.
    hint: Any = None
    data: Annotated[list[Datum], FailFast(), Listed] = []
    # Where the layout of 2021 has it.
    own_value: Any = Field(None, validation_alias=AliasPath("value", "value"))

    @property
    def value(self) -> Any:
        return next((datum.value for datum in self.data if datum.name == "value"), self.own_value)

    @property
    def kind(self) -> object:
        return self.hint.get("value") if isinstance(self.hint, dict) else self.hint


class State(BaseModel):
    device: int | None = None
    axis_values: Annotated[list[AxisValue], FailFast(), Listed] = []
    summaries: Annotated[list[Summary], FailFast(), Listed] = []
    is_skipped: StrictBool = False
    skip_reason: str | None = None


class Benchmark(BaseModel):
    name: Name
    # Each is checked by itself, so that one bad state does not cost the others.
    states: Annotated[list[Any], Listed]

    @cached_property
    def swept_axis(self) -> str | None:
        """The integer axis with the most values."""
        seen = defaultdict(set)
        for document in self.states:
            with suppress(ValidationError, AttributeError):
                for axis in State(axis_values=document.get("axis_values")).axis_values:
                    if axis.type == "int64":
                        seen[axis.name].add(axis.value)
        return max(sorted(seen), key=lambda name: len(seen[name]), default=None)


class Device(BaseModel):
    id: int
    name: Name


class Report(BaseModel):
    devices: Annotated[list[Device], Field(max_length=1000, fail_fast=True), Listed]
    benchmarks: Annotated[list[Benchmark], FailFast()]
    layout: int = Field(0, validation_alias=AliasPath("meta", "version", "json", "major"))
    version: Name | None = Field(None, validation_alias=AliasPath("meta", "version", "nvbench", "string"))

    def states(self) -> Iterator[tuple[str, str, Benchmark, object]]:
        """Each with its place by name, its place by number, and its benchmark."""
        for index, benchmark in enumerate(self.benchmarks, 1):
            for number, document in enumerate(benchmark.states, 1):
                given = document.get("name") if isinstance(document, dict) else None
                name = given if isinstance(given, str) else f"state {number}"
                yield f"{benchmark.name}, {name}", f"benchmark {index}, state {number}", benchmark, document

    def cards(self) -> dict[int | None, tuple[str, int]]:
        """By each device's id: its name, and how many of that model come before it."""
        models = [hardware_named(device.name).name for device in self.devices]
        return {device.id: (device.name, models[:at].count(models[at])) for at, device in enumerate(self.devices)}


def read_report(path: Path) -> Report:
    document = read_json(path)
    if not isinstance(document, dict) or not isinstance(document.get("benchmarks"), list) or "devices" not in document:
        raise ReadError(f"{path}: this is not NVBench's JSON, which has devices and benchmarks")
    check_result_count(len(document["benchmarks"]), path)
    with naming(path):
        report = checked(Report, document)
    if report.layout > 1:
        raise ReadError(f"{path}: this is version {report.layout} of NVBench's JSON, and only version 1 is known")
    if len({device.id for device in report.devices}) < len(report.devices):
        raise ReadError(f"{path}: devices: two of them have one id")
    if not any(benchmark.states for benchmark in report.benchmarks):
        raise ReadError(f"{path}: its benchmarks have no states, so nothing was measured")
    return report


def values_of(state: State) -> dict[str, Value]:
    values = {axis.name: _value(axis) for axis in state.axis_values}
    if len(values) < len(state.axis_values):
        raise BadResult("it has two axes of one name")
    return values


def _value(axis: AxisValue) -> Value:
    text = str(axis.value).strip()
    if axis.type == "int64":
        if not re.fullmatch(r"-?[0-9]{1,19}", text):
            raise BadResult(f"its axis {axis.name} is {text[:40]!r}, which is no integer")
        return int(text) if abs(int(text)) <= MAX_SAFE_INTEGER else text
    if axis.type == "float64":
        if (number := _number(text)) is None:
            raise BadResult(f"its axis {axis.name} is {text[:40]!r}, which is no number")
        # A range of steps gives 0.00030000000000000003.
        return float(f"{number:.14g}")
    return public(text)


def figures_of(state: State) -> tuple[Timing, list[Measurement]]:
    if state.is_skipped:
        raise BadResult(f"NVBench skipped it: {state.skip_reason or 'no reason is given'}")
    given = _cold_figures(state)
    if given.get(f"{_TIME}/mean") is None:
        raise BadResult("it has no cold GPU time; batch and CPU times are taken differently, and are not read")
    if (seconds := _number(given[f"{_TIME}/mean"])) is None:
        raise BadResult(f"its cold GPU time is {str(given[f'{_TIME}/mean'])[:40]!r}, which is no number")
    mean = nanoseconds(Decimal(str(seconds)), "s")
    count, noise = _number(given.get(_SAMPLES)), _number(given.get(f"{_TIME}/stdev/relative"))
    samples = int(count) if count and count.is_integer() and 1 <= count <= MAX_SAFE_INTEGER else None
    # With too few samples NVBench gives infinite noise.
    std = noise * mean if noise is not None and 0 <= noise * mean <= 10**15 else None
    interval = None
    if std is not None and samples and samples > 1:
        half = 1.96 * std / math.sqrt(samples)
        interval = (max(0, round(mean - half)), round(mean + half))
    latency = Latency(mean=mean, confidence95=interval)
    with suppress(BadResult, ValidationError):
        found = {field: _number(given.get(f"{_TIME}/{tag}")) for field, tag in _FURTHER.items()}
        further = {field: nanoseconds(Decimal(str(value)), "s") for field, value in found.items() if value}
        if interval and "minimum" in further:
            interval = (max(interval[0], further["minimum"]), interval[1])
        latency = Latency.model_validate({"mean": mean, "confidence95": interval, **further})
    spread = [] if std is None else [build.latency_figure("std", round(std))]
    return Timing(primary_statistic="mean", samples=samples, latency_ns=latency), spread


def _cold_figures(state: State) -> dict[str, Any]:
    """By their tags. A benchmark may add summaries of its own, under any tag."""
    given: dict[str, Any] = {}
    for summary in state.summaries:
        tag = summary.tag or _TAGS_OF_2021.get(summary.name or "", "")
        if tag not in _KINDS:
            continue
        if summary.kind not in (None, "", _KINDS[tag]):
            raise BadResult(f"its {tag} is marked as {str(summary.kind)[:40]!r}, and not as {_KINDS[tag]}")
        if given.setdefault(tag, summary.value) != summary.value:
            raise BadResult(f"it has two different figures for {tag}")
    return given


def _number(value: object) -> float | None:
    with suppress(ValueError):
        if isinstance(value, str | int | float) and math.isfinite(number := float(str(value))):
            return number
    return None
