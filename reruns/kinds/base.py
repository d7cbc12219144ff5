"""What every kind of rerun provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

from django.db.models import Q

from runs.manifests.runner_result import CompileMode, Precision, Setup
from runs.models import Run
from runs.policy.bandwidth import reads_all_inputs

# Of all the recorded inputs of one workload. Runners take no more.
MAX_RECORDED_BYTES = 128 * 2**20


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How a run would be measured again, as far as its manifests tell."""

    kind: "Kind"
    # Digests.
    problem: str
    candidate: str | None
    compile_mode: CompileMode | None = None
    cast_to: Precision | None = None
    # No output is held to a tighter tolerance than this precision's.
    accurate_to: Precision = "fp32"
    # The inputs whose values were recorded, by name.
    recorded_inputs: tuple[str, ...] = ()

    @property
    def files(self) -> set[str]:
        return {self.problem, self.candidate or self.problem}


class Kind(ABC):
    # As runners know it.
    name: ClassVar[str]
    # Completes "The runner measures …".
    description: ClassVar[str]
    # Narrows a query to the runs that may be of this kind.
    may_match: ClassVar[Q]

    @abstractmethod
    def plan_for(self, run: Run) -> Plan | None:
        """None for a run of another kind. Like `obstacle`, it makes no query."""

    def why_no_plan(self, run: Run) -> str:
        """For a run that would be of this kind, had all its code come with it. Empty for any other."""
        return ""

    def obstacle(self, run: Run) -> str:
        """Why a run of this kind cannot be rerun; empty if it can."""
        return ""

    def setup_for(self, run: Run, tensors: Mapping[str, str]) -> Setup | None:
        """What a runner needs beside the two files. `tensors` has the digest of each recorded input."""
        return None

    @abstractmethod
    def has_upstream_problem(self, run: Run, plan: Plan) -> bool:
        """Whether an upstream source has published all that the run is checked against."""

    def commands_without_source(self, run: Run, plan: Plan) -> str:
        """For a shell: how to fetch it from upstream and `measure` it. Empty if there is no way."""
        return ""


def device_for(run: Run) -> Literal["cpu", "cuda"]:
    return "cpu" if run.environment.spec.hardware.is_cpu else "cuda"


def must_read_all_inputs(run: Run) -> bool:
    workload = run.group.workload
    return reads_all_inputs(workload.revision.manifest.spec.family, workload.manifest.spec)
