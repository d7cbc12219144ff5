"""From requests to results: time the implementations turn by turn, then check each against the reference."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness.contest import Contest
from kernelindex_runner.harness.environment import describe_environment
from kernelindex_runner.harness.job import Job
from kernelindex_runner.harness.request import Request
from kernelindex_runner.harness.sampling import FEWEST_CHECKED, Progress
from kernelindex_runner.harness.sandbox import sandbox_problem
from kernelindex_runner.harness.toolchain import with_fair_blame
from kernelindex_runner.wire import Json


def measure(
    request: Request, progress: Progress = lambda message: None, should_stop: Callable[[], bool] = lambda: False
) -> Json:
    """A result for every outcome. Raises only Stopped, or RunnerError for want of a sandbox, PyTorch or the device."""
    return measure_together([request], progress, should_stop)[0]


def measure_together(
    requests: Sequence[Request],
    progress: Progress = lambda message: None,
    should_stop: Callable[[], bool] = lambda: False,
) -> list[Json]:
    """As `measure`, for several implementations of one problem on one device. The results are in the same order."""
    requests = [_checks_only(request) if request.is_interpreted else request for request in requests]

    def measure_control(control: Request) -> Json:
        progress("Building a known-good kernel in the same way")
        return _results([control], lambda message: None, should_stop)[0]

    results = _results(requests, progress, should_stop)
    return [with_fair_blame(*each, measure_control) for each in zip(requests, results, strict=True)]


def _results(requests: Sequence[Request], progress: Progress, should_stop: Callable[[], bool]) -> list[Json]:
    progress("Looking at the machine")
    environment = describe_environment(requests[0].device, should_stop)
    problem = sandbox_problem()
    if problem and not all(request.allow_unsandboxed for request in requests):
        raise RunnerError(f"No sandbox: {problem}. To run code that you trust without one, add --allow-unsandboxed.")

    def new_job(request: Request) -> Job:
        return Job(request, environment, sandboxed=not problem, progress=progress, should_stop=should_stop)

    began = time.monotonic()
    with closing(Contest(requests, new_job)) as contest:
        contest.time(interleaved=True)
        has_time_to_retry = time.monotonic() - began < requests[0].time_limit_seconds / 2
        if not (contest.crowded_out and has_time_to_retry):
            contest.excuse_the_crowded_out()
            return contest.results()
    with closing(Contest(requests, new_job)) as contest:
        contest.time(interleaved=False)
        return contest.results()


def _checks_only(request: Request) -> Request:
    """A call can take minutes under the interpreter, and its time is not kept."""
    return replace(request, warmups=0, samples=FEWEST_CHECKED, time_reference=False, calibrate=False)
