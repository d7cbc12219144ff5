"""BenchmarkRun: one result."""

from datetime import datetime
from functools import cached_property
from typing import Literal, Self, get_args
from uuid import UUID

from pydantic import model_validator

from runs.manifests.base import Manifest
from runs.manifests.fields import (
    ArtifactRef,
    CommitHash,
    Digest,
    Duration,
    Instant,
    Magnitude,
    Number,
    Part,
    PositiveCount,
    Ratio,
    Slug,
    Text200,
    Text500,
    Text2000,
    Token,
)
from runs.manifests.identity import digest_of_bytes, run_id
from runs.manifests.metrics import LARGEST_FIGURE, LATENCY, SCORE, SMALLEST_FIGURE, Metric

Status = Literal[
    "passed",
    "incorrect_shape",
    "incorrect_dtype",
    "incorrect_numerical",
    "compile_error",
    "runtime_error",
    "timeout",
    "resource_exceeded",
    "invalid_reference",
    "policy_violation",
    "suspected_reward_hack",
    "incomplete_evidence",
    "revoked",
]
STATUSES: tuple[str, ...] = get_args(Status)
_FIELD_OF_STATISTIC = {
    **{name: name for name in ("median", "mean", "p05", "p95", "minimum", "maximum", "mad")},
    "min": "minimum",
    "max": "maximum",
}


class Correctness(Part):
    comparator: Token
    maximum_absolute_error: Magnitude | None = None
    maximum_relative_error: Magnitude | None = None
    matched_ratio: Ratio | None = None


class Latency(Part):
    median: Duration | None = None
    mean: Duration | None = None
    p05: Duration | None = None
    p95: Duration | None = None
    minimum: Duration | None = None
    maximum: Duration | None = None
    mad: Duration | None = None
    confidence95: tuple[Duration, Duration] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        centres = [value for value in (self.median, self.mean) if value is not None]
        if self.confidence95 and self.confidence95[0] > self.confidence95[1]:
            raise ValueError("confidence95 ends below its start")
        if self.minimum is not None and any(centre < self.minimum for centre in centres):
            raise ValueError("the mean or median is below the minimum")
        if self.maximum is not None and any(centre > self.maximum for centre in centres):
            raise ValueError("the mean or median is above the maximum")
        return self

    def statistics(self) -> dict[str, int]:
        """Each single figure that is present, under the name that measurements use for it."""
        named = {
            "mad": self.mad,
            "max": self.maximum,
            "mean": self.mean,
            "median": self.median,
            "min": self.minimum,
            "p05": self.p05,
            "p95": self.p95,
        }
        return {name: value for name, value in named.items() if value is not None}


class Timing(Part):
    primary_statistic: Token
    samples: PositiveCount | None = None
    latency_ns: Latency
    raw_samples: ArtifactRef | None = None

    @property
    def primary_ns(self) -> int | None:
        field = _FIELD_OF_STATISTIC.get(self.primary_statistic)
        return getattr(self.latency_ns, field) if field else None


class Measurement(Part):
    metric: Token
    unit: Token
    statistic: Token
    value: Number
    sample_count: PositiveCount | None = None


class SourceNative(Part):
    source: Slug
    benchmark: Text200 | None = None
    external_id: Text500 | None = None
    metrics: dict[Token, Number] | None = None


class HarnessRevision(Part):
    repository: Text2000
    commit: CommitHash


class Evidence(Part):
    logs: ArtifactRef | None = None
    raw_samples: ArtifactRef | None = None
    harness: HarnessRevision | None = None


_NO_EVIDENCE = Evidence()


class RunBody(Part):
    implementation_digest: Digest
    workload_digest: Digest
    protocol_digest: Digest
    environment_digest: Digest
    status: Status
    correctness: Correctness | None = None
    timing: Timing | None = None
    measurements: list[Measurement] | None = None
    source_native: SourceNative | None = None
    evidence: Evidence | None = None
    observed_at: Instant

    @property
    def score_or_rate(self) -> Measurement | None:
        """A run without a timing is ranked by its first measurement, if that is one of these."""
        if self.timing or not self.measurements:
            return None
        first = self.measurements[0]
        metric = Metric(first.metric, first.unit)
        return first if metric == SCORE or metric.is_rate else None

    @property
    def metric(self) -> Metric:
        measurement = self.score_or_rate
        return Metric(measurement.metric, measurement.unit) if measurement else LATENCY

    @property
    def figure(self) -> float | None:
        """The primary measurement, in the metric's unit."""
        if measurement := self.score_or_rate:
            return measurement.value if SMALLEST_FIGURE <= measurement.value <= LARGEST_FIGURE else None
        return self.timing.primary_ns if self.timing else None

    @property
    def peak_memory_bytes(self) -> float | None:
        """The first that is given. Percentiles may follow it."""
        for item in self.measurements or ():
            if (item.metric, item.unit) == ("peak_memory", "bytes"):
                return item.value
        return None

    def latency_statistics(self) -> dict[str, float]:
        """Every latency figure in nanoseconds, from the timing and from the further measurements."""
        further = {
            item.statistic: item.value
            for item in self.measurements or ()
            if item.metric == "latency" and item.unit == "ns"
        }
        return further | (self.timing.latency_ns.statistics() if self.timing else {})

    def artifacts(self) -> dict[str, ArtifactRef]:
        """The files that this run names, by role."""
        evidence, timing = self.evidence or _NO_EVIDENCE, self.timing
        files = {}
        if samples := evidence.raw_samples or (timing.raw_samples if timing else None):
            files["raw_samples"] = samples
        if evidence.logs:
            files["logs"] = evidence.logs
        return files


class BenchmarkRun(Manifest):
    kind: Literal["BenchmarkRun"] = "BenchmarkRun"
    spec: RunBody

    @property
    def observed_at(self) -> datetime:
        return datetime.fromisoformat(self.spec.observed_at)

    @cached_property
    def id(self) -> UUID:
        return run_id(self.observed_at, self.digest)

    @cached_property
    def undated_digest(self) -> str:
        """The digest of its spec alone, with null for the date."""
        spec = self.identity.partition('"spec":')[2].removesuffix("}")
        # Only the date itself can match, since canonical JSON escapes each quote within a text.
        undated = spec.replace(f'"observedAt":"{self.spec.observed_at}"', '"observedAt":null')
        return digest_of_bytes(undated.encode())

    @property
    def external_id(self) -> str:
        native = self.spec.source_native
        return native.external_id if native and native.external_id else ""
