"""A run's manifests as lists of names and values, for the run page, the compare page and the API."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from runs.display.figures import format_figure, known_statistic
from runs.display.formatting import axes_label, format_latency, format_value, in_display_order
from runs.display.timers import timer_note
from runs.manifests.metrics import RATE_UNITS, SCORE, Metric
from runs.manifests.run import RunBody
from runs.manifests.scope import unscoped_notes
from runs.manifests.suite import AnyWorkloadBody, SuiteBody
from runs.manifests.workload import DTYPE_SCALAR, OPAQUE, Scalar, Tensor
from runs.models import ComparisonGroup, Environment, Protocol, Run, Workload
from runs.vocabulary.gpus import MIB

Facts = list[tuple[str, str]]
_NOT_NVIDIAS = re.compile(
    r"\b(amd|radeon|instinct|mi\d{2,3}[a-z]?|gfx\d+\w*|intel|arc|xeon|apple|ascend|[ctnx]pu)\b", re.I
)


@dataclass(frozen=True)
class Figure:
    metric: str
    statistic: str
    value: float
    unit: str
    sample_count: int | None

    @property
    def text(self) -> str:
        if self.unit == "bytes" and self.value >= MIB:
            amount = f"{self.value / MIB:,.1f} MiB"
        elif self.unit == "ns":
            amount = format_latency(self.value)
        elif Metric(self.metric, self.unit) == SCORE:
            amount = format_figure(self.value, SCORE)
        else:
            amount = f"{format_value(self.value)} {RATE_UNITS.get(self.unit, self.unit)}"
        return f"{amount} · n={self.sample_count}" if self.sample_count else amount


def figures(run: RunBody) -> list[Figure]:
    found = [Figure(m.metric, m.statistic, m.value, m.unit, m.sample_count) for m in run.measurements or ()]
    if timing := run.timing:
        found += [
            Figure("latency", name, value, "ns", timing.samples)
            for name, value in timing.latency_ns.statistics().items()
        ]
    return sorted(found, key=lambda figure: (figure.metric, figure.statistic))


def measurement_facts(run: RunBody) -> Facts:
    return [(f"{figure.metric} · {figure.statistic}", figure.text) for figure in figures(run)]


def source_metrics_line(run: RunBody) -> str:
    """Without the source's own copy of a score or a rate, which stands just above it."""
    metrics = (run.source_native and run.source_native.metrics) or {}
    names = [name for name in in_display_order(metrics) if not (run.score_or_rate and metrics[name] == run.figure)]
    return " · ".join(f"{name.replace('_', ' ')} {format_value(metrics[name])}" for name in names)


def correctness_facts(run: RunBody) -> Facts:
    return _present(run.correctness.to_json()) if run.correctness else []


def tensor_facts(workload: Workload) -> Facts:
    """In the order in which the operation takes them."""
    tensors = workload.manifest.spec.tensors
    inputs = workload.revision.manifest.spec.inputs
    if not tensors and any(argument.tensor and argument.tensor.dtype == OPAQUE for argument in inputs):
        return [("tensors", "not published")]
    names = dict.fromkeys([*(argument.name for argument in inputs), *tensors])
    return [(name, _describe_tensor(tensors[name])) for name in names if name in tensors]


def tolerance_facts(workload: AnyWorkloadBody) -> Facts:
    return _present(workload.correctness.to_json())


def suite_facts(workload: AnyWorkloadBody) -> Facts:
    if not isinstance(workload, SuiteBody):
        return []
    metric, statistic = workload.aggregation.metric, known_statistic(workload.aggregation.statistic)
    how = f"their {statistic}" if statistic else "the source does not say how they are combined"
    cases = [
        (f"case {place}", axes_label(case.axes) or "not published") for place, case in enumerate(workload.cases, 1)
    ]
    return [("suite", f"one {metric} for all of these cases: {how}"), *cases]


def workload_facts(stored: Workload) -> Facts:
    workload, axis_order = stored.manifest.spec, stored.manifest.label("axis_order").split()
    scalars = workload.scalars or {}
    return [
        *_present({"variant": stored.revision.variant or None}),
        *((name, str(workload.axes[name])) for name in in_display_order(workload.axes, axis_order)),
        *suite_facts(workload),
        *tensor_facts(stored),
        *((name, _describe_scalar(name, scalars[name])) for name in in_display_order(scalars)),
        *((f"definition {name}", value) for name, value in tolerance_facts(workload)),
    ]


def protocol_facts(run: Run) -> Facts:
    return list(_protocol_facts(run.group.protocol, run.group.environment))


# Rows are equal if their digests are, which cover all that is read here. Thousands of runs share each.
@lru_cache(128)
def _protocol_facts(stored: Protocol, environment: Environment) -> Facts:
    protocol = stored.manifest.spec
    harness, policy = protocol.harness, protocol.correctness
    return _present(
        {
            "harness": f"{harness.name} {harness.version}" if harness.version else harness.name,
            **protocol.measurement.to_json(),
            **({"timer": "unknown"} if _has_misnamed_timer(stored, environment) else {}),
            **(protocol.device_policy.to_json() if protocol.device_policy else {}),
            "correctnessReference": policy and policy.reference,
            "comparabilityFamily": protocol.comparability and protocol.comparability.family,
        }
    )


def protocol_notes(group: ComparisonGroup) -> str:
    if _has_misnamed_timer(group.protocol, group.environment):
        return (
            "How this run was timed is not known. Its manifest names the timer that the harness uses on NVIDIA GPUs, "
            "which this device does not have. The manifest cannot be corrected without breaking citations of the run."
        )
    comparability = group.protocol.manifest.spec.comparability
    return _after_timer_note(group, (comparability and comparability.notes) or "")


def method_of(group: ComparisonGroup) -> str:
    """The notes for a ranking, whose heading names the machine."""
    if _has_misnamed_timer(group.protocol, group.environment):
        return protocol_notes(group)
    return _after_timer_note(group, unscoped_notes(group.protocol.manifest))


def _after_timer_note(group: ComparisonGroup, notes: str) -> str:
    return " ".join(filter(None, [timer_note(group.protocol.manifest), notes]))


def _has_misnamed_timer(protocol: Protocol, environment: Environment) -> bool:
    timer, device = protocol.manifest.spec.measurement.timer, environment.manifest.spec.hardware
    return "cupti" in timer and bool(_NOT_NVIDIAS.search(f"{device.vendor} {device.name}"))


def environment_facts(group: ComparisonGroup) -> Facts:
    return list(_environment_facts(group.environment))


@lru_cache(128)
def _environment_facts(stored: Environment) -> Facts:
    environment = stored.manifest.spec
    hardware, software = environment.hardware, environment.software
    framework = software.framework
    return _present(
        {
            "cpu": hardware.product if hardware.is_cpu else None,
            "gpu": None if hardware.is_cpu else f"{hardware.product} ({hardware.architecture})",
            "formFactor": hardware.form_factor,
            "gpuCount": hardware.count,
            "memoryBytes": hardware.memory_bytes,
            "interconnect": hardware.interconnect,
            **software.to_json(),
            "framework": framework and f"{framework.name} {framework.version}",
            **(environment.settings.to_json() if environment.settings else {}),
            "imageDigest": environment.image_digest,
        }
    )


def _describe_tensor(tensor: Tensor) -> str:
    if tensor.dtype == OPAQUE:
        return "not published"
    strides = f" strides {tensor.strides}" if tensor.strides else ""
    alignment = f" align {tensor.alignment_bytes}" if tensor.alignment_bytes else ""
    return f"{tensor.dtype} {tensor.shape}{strides}{alignment}"


def _describe_scalar(name: str, scalar: Scalar) -> str:
    return scalar.dtype if name == DTYPE_SCALAR else f"{format_value(scalar.value)} ({scalar.dtype})"


def _present(values: dict[str, Any]) -> Facts:
    return [(name, _as_text(value)) for name, value in values.items() if value is not None]


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {item}" for name, item in value.items())
    return format_value(value)
