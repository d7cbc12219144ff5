"""A result of the runner as a page shows it."""

import math
from dataclasses import dataclass
from typing import Self

from django.db.models import QuerySet

from reruns.display.explanations import explain_verdict
from reruns.models import Rerun
from reruns.results.linking import signed_result_of
from reruns.results.verdicts import CONFIRMED, OPENS_A_REPORT
from runs.display.facts import Facts
from runs.display.formatting import format_latency
from runs.manifests.provenance import RERUN_SOURCE
from runs.manifests.runner_result import Result
from runs.models import Run
from runs.models.run_queries import MANIFEST_RELATIONS

_POINTS_SHOWN = 200


def reruns_around(run: Run) -> QuerySet[Rerun]:
    """Those of this run, newest first, or the one that it is."""
    if run.source_id == RERUN_SOURCE:
        originals = [f"original__{relation}" for relation in MANIFEST_RELATIONS]
        reruns = Rerun.objects.filter(run=run).select_related(*originals)
    else:
        # Django gives each of them this run as its original.
        reruns = run.reruns.all()
    return reruns.select_related("run__logs_file", "runner").order_by("-pk")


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


@dataclass(frozen=True)
class Card:
    # None while it is withheld.
    result: Result | None
    plot: Plot | None
    rerun: Rerun | None = None
    explanation: str | None = None

    @classmethod
    def of_rerun(cls, rerun: Rerun) -> Self:
        file = rerun.run.logs_file
        if not (file and file.is_available and (signed := signed_result_of(rerun.run))):
            return cls(None, None, rerun)
        result, band = signed.contents.result, signed.contents.job.band_percent
        samples = plot(result.samples_ns, rerun.original.latency_ns, band) if result.is_timed else None
        return cls(result, samples, rerun, explain_verdict(rerun, rerun.original.to_entry(), signed.contents))

    @classmethod
    def of_result(cls, text: bytes) -> Self | None:
        try:
            result = Result.model_validate_json(text)
        except ValueError:
            return None
        return cls(result, plot(result.samples_ns, None, 0) if result.is_timed else None)

    @property
    def withdrawal(self) -> str:
        """Why the verdict counts for nothing."""
        assert self.rerun
        runner, retraction = self.rerun.runner, self.rerun.run.retraction
        if retraction:
            return f"It was retracted: {retraction.reason}"
        if runner is None:
            return "Its runner is not enrolled at this site."
        return f"Its runner was revoked: {runner.revocation_reason}" if runner.revoked_at else ""

    @property
    def tone(self) -> str:
        assert self.rerun
        if self.withdrawal:
            return "warn"
        if self.rerun.verdict == CONFIRMED:
            return "good"
        return "bad" if self.rerun.verdict in OPENS_A_REPORT else "warn"

    @property
    def checks_passed(self) -> int:
        return sum(check.outcome == "passed" for check in self.result.checks) if self.result else 0

    @property
    def environment(self) -> Facts:
        assert self.result
        device, procedure, calibration = self.result.device, self.result.protocol, self.result.calibration
        supervisor = self.result.supervisor
        facts = {
            "device": device.name,
            "device id": device.uuid,
            "memory": device.memory_bytes and f"{device.memory_bytes / 2**30:.0f} GiB",
            "power limit": device.power_limit_watts and f"{device.power_limit_watts:g} W",
            "clocks seen": device.clocks_mhz and "{} – {} MHz".format(*device.clocks_mhz),
            **self.result.software.to_json(),
            "timer": procedure.timer.replace("_", " "),
            "cache": procedure.cache_policy.replace("_", " "),
            "TF32 for matmul": "on" if procedure.tf32_matmul else "off",
            "TF32 for cuDNN": "on" if procedure.tf32_cudnn else "off",
            "sandbox": procedure.sandbox,
            "calibration drift": calibration and f"{calibration.drift_percent:.1f}%",
            "outside clock": supervisor
            and ("bears out the samples" if supervisor.confirms_samples else "the calls are too short for it to tell"),
        }
        return [(name, str(value)) for name, value in facts.items() if value]
