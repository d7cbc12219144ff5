"""The samples and the environment of a runner's result, as pages show them."""

import math
from dataclasses import dataclass

from runs.display.facts import Facts
from runs.display.formatting import format_latency
from runs.display.timers import describe_timer
from runs.manifests.runner_result import Result

_POINTS_SHOWN = 200


@dataclass(frozen=True)
class Plot:
    """Samples in the order taken, in a box of 100 by 100 whose bottom is zero."""

    path: str
    top: str
    claim: float | None
    band_top: float
    band_height: float


def plot(samples: list[int], claimed: int | None, band_percent: int) -> Plot | None:
    if not any(samples):
        return None
    step = math.ceil(len(samples) / _POINTS_SHOWN)
    shown, claim = samples[::step], claimed or 0
    # One slow sample must not flatten the rest. It is drawn at the top edge.
    typical = sorted(samples)[len(samples) // 2] or max(samples)
    top = 1.15 * max(min(max(samples), 3 * typical), claim)

    def height(nanoseconds: float) -> float:
        return round(min(100, max(0, 100 - 100 * nanoseconds / top)), 1)

    path = "".join(f"M{100 * (i + 0.5) / len(shown):.1f} {height(ns):g}h0" for i, ns in enumerate(shown))
    upper, lower = (height(claim * (100 + sign * band_percent) / 100) for sign in (1, -1))
    return Plot(path, format_latency(top), height(claim) if claim else None, upper, round(lower - upper, 1))


def environment_facts(result: Result) -> Facts:
    device, procedure, calibration = result.device, result.protocol, result.calibration
    supervisor = result.supervisor
    facts = {
        "device": device.name,
        "device id": device.uuid,
        "memory": device.memory_bytes and f"{device.memory_bytes / 2**30:.0f} GiB",
        "power limit": device.power_limit_watts and f"{device.power_limit_watts:g} W",
        "clocks seen": device.clocks_mhz and "{} – {} MHz".format(*device.clocks_mhz),
        **result.software.to_json(),
        "timer": describe_timer(result),
        "cache": procedure.cache_policy.replace("_", " "),
        "TF32 for matmul": "on" if procedure.tf32_matmul else "off",
        "TF32 for cuDNN": "on" if procedure.tf32_cudnn else "off",
        "sandbox": procedure.sandbox,
        "calibration drift": calibration and f"{calibration.drift_percent:.1f}%",
        "outside clock": supervisor
        and ("bears out the samples" if supervisor.confirms_samples else "the calls are too short for it to tell"),
    }
    return [(name, str(value)) for name, value in facts.items() if value]
