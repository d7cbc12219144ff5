"""The samples and the environment of a runner's result, as pages show them."""

import math

from kernelindex.lib.web.charts import Axis, Plot
from runs.display.facts import Facts
from runs.display.formatting import format_latency
from runs.display.timers import describe_timer
from runs.manifests.runner_result import Result

_POINTS_SHOWN = 200


def plot(samples: list[int], claimed: int | None, band_percent: int) -> Plot | None:
    """The samples in the order taken, and the published figure within its band."""
    if not any(samples):
        return None
    claim = claimed or 0
    band = (claim * (100 - band_percent) / 100, claim * (100 + band_percent) / 100)
    # One slow sample must not flatten the rest. It is drawn at the top edge.
    typical = sorted(samples)[len(samples) // 2] or max(samples)
    top = max(1.15 * min(max(samples), 3 * typical), 1.05 * band[1])
    step = math.ceil(len(samples) / _POINTS_SHOWN)
    return Plot(
        x=Axis.linear("samples, in the order taken", len(samples) + 1, [1, len(samples)]),
        y=Axis.linear("latency", top, [0, claim or typical], format_latency),
        specks=[(number, min(sample, top)) for number, sample in enumerate(samples, 1)][::step],
        y_rule=claim or None,
        band=band if claim else None,
    )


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
        and ("agrees with the samples" if supervisor.confirms_samples else "the calls are too short for it to check"),
    }
    return [(name, str(value)) for name, value in facts.items() if value]
