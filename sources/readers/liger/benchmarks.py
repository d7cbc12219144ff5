"""What a row measured: kernel, pass, dimensions and settings."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from runs.manifests.fields import MAX_SAFE_INTEGER
from runs.manifests.identity import canonical_json
from sources.kit.reader import BadResult

PASSES = {
    "forward": "forward pass",
    "backward": "backward pass",
    "full": "forward and backward pass",
    "no-grad-forward": "forward pass without gradients",
}
# Frozen: a dtype that is not listed stays among the settings, which are in digests.
_DTYPES = {
    "bfloat16": "bf16",
    "float16": "fp16",
    "half": "fp16",
    "float32": "fp32",
    "float": "fp32",
    "float64": "fp64",
    "double": "fp64",
    "float8_e4m3fn": "fp8_e4m3",
    "float8_e5m2": "fp8_e5m2",
}
_LONGEST_CONFIG = 1500


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    """Rows of one benchmark on one GPU compete."""

    kernel: str
    pass_name: str
    axes: tuple[tuple[str, int], ...]
    # None where the sweep is over something that is no integer, such as model names.
    swept_axis: str | None
    dtype: str | None
    # Canonical JSON of whatever is neither an axis nor the dtype.
    settings: str

    @property
    def title(self) -> str:
        return self.kernel.replace("_", " ")


def read_benchmark(kernel: str, mode: str, x_name: str, x_value: int | float | str, config_text: str) -> Benchmark:
    pass_name = re.sub(r"[_ ]", "-", mode.lower())
    if pass_name not in PASSES:
        raise BadResult(f"kernel_operation_mode is {mode!r}, which is none of {', '.join(PASSES)}")
    config = _read_config(config_text)
    # Some scripts list the swept dimension among the fixed ones, as null.
    if config.get(x_name) not in (None, x_value):
        raise BadResult(f"it contradicts itself: x_value is {x_value}, but the configuration gives {x_name} another")
    config[x_name] = x_value
    dtype = _dtype(config.get("dtype"))
    if dtype:
        del config["dtype"]
    integers = {name: int(value) for name, value in config.items() if _is_integer(value)}
    axis_of = _axis_names(integers)
    try:
        settings = canonical_json({name: value for name, value in config.items() if name not in integers})
    except ValueError as error:
        raise BadResult(f"extra_benchmark_config_str holds what JSON cannot carry: {error}") from None
    return Benchmark(
        kernel=kernel,
        pass_name=pass_name,
        axes=tuple(sorted((axis_of[name], value) for name, value in integers.items())),
        swept_axis=axis_of.get(x_name),
        dtype=dtype,
        settings=settings,
    )


def _read_config(text: str) -> dict[str, Any]:
    if len(text) > _LONGEST_CONFIG:
        raise BadResult(f"extra_benchmark_config_str has over {_LONGEST_CONFIG:,} characters")
    try:
        config = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise BadResult(f"extra_benchmark_config_str is not JSON: {error.msg} at character {error.pos + 1}") from None
    except RecursionError:
        raise BadResult("extra_benchmark_config_str is nested too deeply") from None
    if not isinstance(config, dict):
        raise BadResult("extra_benchmark_config_str is no JSON object")
    return config


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise BadResult("extra_benchmark_config_str has one key twice")
    return dict(pairs)


def _is_integer(value: object) -> bool:
    return type(value) is int and abs(value) <= MAX_SAFE_INTEGER


def _dtype(value: object) -> str | None:
    name = value.lower().removeprefix("torch.") if isinstance(value, str) else ""
    return name if name in _DTYPES.values() else _DTYPES.get(name)


def _axis_names(integers: Mapping[str, int]) -> dict[str, str]:
    names: dict[str, str] = {}
    for name in integers:
        axis = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
        axis = axis if axis[:1].isalpha() else f"axis_{axis}"
        if names.setdefault(axis, name) != name:
            raise BadResult(f"its dimensions {names[axis]!r} and {name!r} would both be the axis {axis}")
    return {name: axis for axis, name in names.items()}
