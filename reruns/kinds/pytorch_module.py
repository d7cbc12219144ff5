"""KernelBench's convention: a PyTorch module, run eagerly or compiled, or a candidate with `ModelNew`."""

import shlex
from typing import cast, get_args

from django.db.models import Q

from reruns.kinds.base import Kind, Plan, device_for, must_read_all_inputs
from runs.display.install_commands import is_safe_to_paste
from runs.manifests.runner_result import FIRST_KIND, CompileMode, Precision
from runs.models import Run
from runs.queries.lookup import upstream_problems
from sources.kit.pytorch import CANDIDATE_INTERFACE
from sources.readers.runner_result.entries import cast_in
from sources.readers.runner_result.subjects import mode_of

COMPILE_MODES: dict[str, CompileMode | None] = {mode_of(m).interface: m for m in (None, *get_args(CompileMode))}
INTERFACES = [*COMPILE_MODES, CANDIDATE_INTERFACE]


class PyTorchModule(Kind):
    name = FIRST_KIND
    description = "a PyTorch module with Model, get_inputs and get_init_inputs"
    may_match = Q(implementation__interface__in=INTERFACES)

    def plan_for(self, run: Run) -> Plan | None:
        problem, implementation = run.group.workload.revision.reference_file_id, run.implementation
        is_candidate = implementation.interface == CANDIDATE_INTERFACE
        if not (problem and implementation.source_file_id and implementation.interface in INTERFACES):
            return None
        if not is_candidate and implementation.source_file_id != problem:
            return None
        return Plan(
            kind=self,
            problem=problem,
            candidate=implementation.source_file_id if is_candidate else None,
            compile_mode=COMPILE_MODES.get(implementation.interface),
            cast_to=_cast_for(run),
        )

    def has_upstream_problem(self, run: Run, plan: Plan) -> bool:
        return bool(upstream_problems(plan.problem))

    def commands_without_source(self, run: Run, plan: Plan) -> str:
        """The file gets a fixed name, since its own is somebody's text."""
        reference = run.group.workload.revision.manifest.reference_file
        address = reference.uri if reference else ""
        if plan.candidate or not (address.startswith("https://github.com/") and is_safe_to_paste(address)):
            return ""
        measure = ["kernelindex-runner", "measure", "problem.py", "--device", device_for(run)]
        if plan.compile_mode:
            measure += ["--compile", plan.compile_mode]
        if plan.cast_to:
            measure += ["--cast", plan.cast_to]
        if not must_read_all_inputs(run):
            measure.append("--partial-reads")
        download = ["curl", "-fsSLo", "problem.py", f"{address}?raw=true"]
        return f"{shlex.join(download)}\n{shlex.join(measure)}"


def _cast_for(run: Run) -> Precision | None:
    if run.group.is_strict:
        # Its inputs cannot tell: they may be integers, or narrower than its weights.
        return cast_in(run.group.protocol.manifest)
    # Upstream's problems are written in fp32 unless they say otherwise.
    dtypes = run.group.workload.manifest.spec.dtypes
    return cast(Precision, dtypes[0]) if dtypes in (["fp16"], ["bf16"]) else None
