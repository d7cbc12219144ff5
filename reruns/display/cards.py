"""A result of the runner as a page shows it."""

from dataclasses import dataclass
from typing import Self

from django.db.models import Case, Exists, OuterRef, QuerySet, When

from kernelindex.lib.web.charts import Plot
from reruns.display.explanations import explain_speed_ups, explain_verdict
from reruns.models import Rerun
from reruns.results.linking import signed_result_of
from reruns.results.speed_ups import SpeedUps, compare_speed_ups
from reruns.results.verdicts import CONFIRMED, INCONCLUSIVE, OPENS_A_REPORT
from runs.display.facts import Facts
from runs.display.runner_results import environment_facts, plot
from runs.display.timers import describe_timer
from runs.manifests.provenance import RERUN_SOURCE
from runs.manifests.runner_result import Result
from runs.models import Run
from runs.models.run_queries import MANIFEST_RELATIONS
from sources.kit.pytorch import EAGER


def reruns_around(run: Run) -> QuerySet[Rerun]:
    """Those of this run, newest first, or the one that it is."""
    if run.source_id == RERUN_SOURCE:
        originals = [f"original__{relation}" for relation in MANIFEST_RELATIONS]
        reruns = Rerun.objects.filter(run=run).select_related(*originals)
    else:
        # Django gives each of them this run as its original.
        reruns = run.reruns.all()
    # Another baseline, such as a library's kernel, is not what a rerun times beside the run.
    baseline = Run.objects.filter(id=OuterRef("original__group__baseline_id"))
    is_eager = baseline.filter(implementation__interface=EAGER.interface)
    eager_ns = Case(When(Exists(is_eager), then="original__group__baseline_figure"))
    newest_first = reruns.select_related("run__logs_file", "runner").order_by("-pk")
    return newest_first.annotate(eager_ns=eager_ns)  # type: ignore[no-redef]


@dataclass(frozen=True)
class Card:
    # None while it is withheld.
    result: Result | None
    plot: Plot | None
    rerun: Rerun | None = None
    explanation: str | None = None
    speed_ups: SpeedUps | None = None

    @classmethod
    def of_rerun(cls, rerun: Rerun) -> Self:
        """For one of `reruns_around`."""
        file = rerun.run.logs_file
        if not (file and file.is_available and (signed := signed_result_of(rerun.run))):
            return cls(None, None, rerun)
        payload, original = signed.contents, rerun.original.to_entry()
        result, band = payload.result, payload.job.band_percent
        samples = plot(result.samples_ns, rerun.original.latency_ns, band) if result.is_timed else None
        explanation, speed_ups = explain_verdict(rerun, original, payload), None
        if rerun.verdict != INCONCLUSIVE:
            speed_ups = compare_speed_ups(original, payload, rerun.eager_ns)
        if speed_ups and rerun.verdict != CONFIRMED:
            explanation += f" {explain_speed_ups(speed_ups, payload)}"
        return cls(result, samples, rerun, explanation, speed_ups)

    @classmethod
    def of_result(cls, result: Result) -> Self:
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
    def is_speed_up_alone_confirmed(self) -> bool:
        assert self.rerun
        return bool(self.speed_ups and self.speed_ups.holds) and self.rerun.verdict != CONFIRMED

    @property
    def timer(self) -> str:
        assert self.result
        return describe_timer(self.result)

    @property
    def checks_passed(self) -> int:
        return sum(check.outcome == "passed" for check in self.result.checks) if self.result else 0

    @property
    def environment(self) -> Facts:
        assert self.result
        return environment_facts(self.result)
