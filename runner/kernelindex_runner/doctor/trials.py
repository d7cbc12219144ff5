"""The trials. A machine can take jobs if it passes those that are required; each of the others serves some jobs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Literal

from kernelindex_runner.doctor.remedies import remedy_for
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import Request, known_good, measure
from kernelindex_runner.harness.build_logs import PROBLEM_PACKAGES
from kernelindex_runner.harness.sandbox import sandbox_failure

WITHOUT_SANDBOX = "To run only code that you trust, --allow-unsandboxed does without one."


@dataclass(frozen=True)
class Finding:
    name: str
    outcome: Literal["passed", "failed", "skipped"]
    is_required: bool
    detail: str
    remedy: str = ""


@dataclass(frozen=True)
class Trial:
    name: str
    request: Request
    # For a cause that is not recognised.
    remedy: str
    is_required: bool = False
    needs_gpu: bool = False


def examine(
    device: str,
    *,
    allow_unsandboxed: bool = False,
    memory_limit: int | None = None,
    only_required: bool = False,
    should_stop: Callable[[], bool] = lambda: False,
) -> Iterator[Finding]:
    """Each finding as it is made. With no sandbox the trials go on without one, since they run only our own code."""
    sandbox = _try_sandbox(is_required=not allow_unsandboxed)
    yield sandbox
    eager = known_good.job(device, sandbox.outcome == "failed", memory_limit)
    remedy = "Check that PyTorch can use the device. The sandbox sees /usr, Python, CUDA_HOME and LD_LIBRARY_PATH."
    on_device = _try(Trial("device", eager, remedy, is_required=True), should_stop)
    yield on_device
    if only_required:
        return
    for trial in _optional_trials(eager):
        if trial.needs_gpu and device != "cuda":
            yield Finding(trial.name, "skipped", False, "It needs a GPU.")
        elif on_device.outcome == "failed":
            yield Finding(trial.name, "skipped", False, "It needs the device.")
        else:
            yield _try(trial, should_stop)
    yield _look_for_packages()


def can_take_jobs(findings: Iterable[Finding]) -> bool:
    return all(finding.outcome == "passed" for finding in findings if finding.is_required)


def require_working_machine(device: str, allow_unsandboxed: bool, memory_limit: int | None) -> None:
    for finding in examine(device, allow_unsandboxed=allow_unsandboxed, memory_limit=memory_limit, only_required=True):
        if not can_take_jobs([finding]):
            raise RunnerError(f"this machine cannot take jobs. {finding.detail}\n{finding.remedy}")


def _optional_trials(eager: Request) -> list[Trial]:
    on_gpu = eager.device == "cuda"
    inline = replace(eager, candidate=known_good.inline(with_cuda=on_gpu, with_headers=False))
    compiler = "Check that g++ and Python's headers are installed under /usr or beside Python."
    toolkit = "Check that nvcc, g++ and Ninja are installed, and that the CUDA toolkit matches PyTorch's."
    trials = [
        Trial("torch.compile", replace(eager, compile_mode="default"), compiler),
        Trial("Triton", replace(eager, candidate=known_good.TRITON), compiler, needs_gpu=True),
        Trial("inline CUDA", inline, toolkit, needs_gpu=True),
    ]
    return trials if on_gpu else [*trials, Trial("inline C++", inline, compiler)]


def _try_sandbox(is_required: bool) -> Finding:
    if failure := sandbox_failure():
        detail, remedy = f"No sandbox: {failure.cause}.", f"{failure.remedy}. {WITHOUT_SANDBOX}"
        return Finding("sandbox", "failed", is_required, detail, remedy)
    return Finding("sandbox", "passed", is_required, "Bubblewrap starts.")


def _try(trial: Trial, should_stop: Callable[[], bool]) -> Finding:
    try:
        result = measure(trial.request, should_stop=should_stop)
    except RunnerError as error:
        cause = str(error)
    else:
        if known_good.has_worked(result):
            place = "without a sandbox" if result["protocol"]["sandbox"] == "none" else "in the sandbox"
            detail = f"A job ran on {result['device']['name']}, {place}."
            return Finding(trial.name, "passed", trial.is_required, detail)
        cause = result["cause"]
    remedy = remedy_for(cause, trial.remedy)
    return Finding(trial.name, "failed", trial.is_required, cause, remedy)


def _look_for_packages() -> Finding:
    if missing := [name for name in PROBLEM_PACKAGES if not find_spec(name)]:
        cause = f"No module named {' or '.join(map(repr, missing))}. A few problems import them."
        return Finding("packages", "failed", False, cause, remedy_for(cause, ""))
    return Finding("packages", "passed", False, f"{' and '.join(PROBLEM_PACKAGES)} are installed.")
