"""One measurement from start to end: the implementation in one sandbox, then the reference in another."""

import errno
import secrets
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness.child import Child
from kernelindex_runner.harness.correctness import CorrectnessCheck
from kernelindex_runner.harness.environment import describe_environment
from kernelindex_runner.harness.job_folder import job_folder
from kernelindex_runner.harness.judge import judge
from kernelindex_runner.harness.limits import Budget, default_memory_limit
from kernelindex_runner.harness.request import Request
from kernelindex_runner.harness.result import JobEnded, ResultBuilder
from kernelindex_runner.harness.sampling import Progress, make_empty_calls, take_samples, time_reference
from kernelindex_runner.harness.sandbox import sandbox_command, sandbox_problem
from kernelindex_runner.harness.session import Call, make_call, new_seed, tensor_list
from kernelindex_runner.harness.timing_checks import check_physical_bound, check_supervisor_clock
from kernelindex_runner.wire import Json


def measure(
    request: Request, progress: Progress = lambda message: None, should_stop: Callable[[], bool] = lambda: False
) -> Json:
    """A result for every outcome. Raises only Stopped, or RunnerError for want of a sandbox, PyTorch or the device."""
    progress("Looking at the machine")
    environment = describe_environment(request.device, should_stop)
    problem = sandbox_problem()
    if problem and not request.allow_unsandboxed:
        raise RunnerError(f"No sandbox: {problem}. To run code that you trust without one, add --allow-unsandboxed.")
    result = ResultBuilder(request, environment, sandboxed=not problem)
    budget = Budget(request.time_limit_seconds, request.memory_limit_bytes or default_memory_limit(), should_stop)
    try:
        with job_folder() as folder:
            Job(request, result, budget, folder, progress).run()
    except JobEnded as ending:
        return result.ended(ending)
    except (OSError, RunnerError) as error:
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM)
        return result.ended(JobEnded("resource_exceeded" if full else "runner_fault", f"The runner failed: {error}"))
    return result.finished()


class Job:
    def __init__(
        self, request: Request, result: ResultBuilder, budget: Budget, folder: Path, progress: Progress
    ) -> None:
        self.request, self.result, self.budget, self.folder, self.progress = request, result, budget, folder, progress
        self.weight_seed = secrets.randbits(63)

    def run(self) -> None:
        try:
            saved = self._time_implementation()
        except JobEnded as ending:
            if ending.status in ("compile_error", "runtime_error"):
                self._blame_the_problem_if_it_fails_too()
            raise
        self.progress("Starting the reference")
        with self._sandbox() as reference:
            reference.ask("build", candidate=None, compile_mode=None, seed=self.weight_seed)
            CorrectnessCheck(self.request, self.result, reference, self.folder).run(saved, self.progress)
            self.result.passed("limits", "It stayed within the limits on time, memory and processes.")
            if self.request.time_reference and not self.request.is_eager:
                # If the time runs out here, the result stands and only lacks its speed-up.
                with suppress(JobEnded):
                    self.result.fields["referenceSamplesNs"] = time_reference(reference, self.request, self.progress)

    def _time_implementation(self) -> dict[Path, Call]:
        request, result = self.request, self.result
        before = self._calibrate()
        self.progress("Starting the sandbox")
        with self._sandbox() as child:
            # All that the supervisor has to take on trust is learnt before the candidate is loaded.
            empty_calls, inputs = make_empty_calls(child, request.samples)
            result.fields["inputs"] = tensor_list(inputs.get("inputs"))
            if type(inputs.get("bytes")) is not int or not 0 <= inputs["bytes"] < 2**63:
                raise JobEnded("invalid_reference", "The problem misreported the size of its inputs.")
            result.fields["emptySampleNs"] = statistics.median_low(call.sample_ns for call in empty_calls)
            self.progress("Building the model")
            child.blame = "compile_error" if request.candidate else "invalid_reference"
            candidate = asdict(request.candidate) if request.candidate else None
            child.ask("build", candidate=candidate, compile_mode=request.compile_mode, seed=self.weight_seed)
            calls, saved = take_samples(child, request, result, self.folder, self.progress)
        result.fields["samplesNs"] = [call.sample_ns for call in calls]
        result.fields["calibration"] = {"beforeNs": before, "afterNs": self._calibrate()}
        check_supervisor_clock(result, calls, [call.supervisor_ns for call in empty_calls])
        check_physical_bound(result, request, result.fields["samplesNs"], inputs["bytes"])
        return saved

    def _blame_the_problem_if_it_fails_too(self) -> None:
        self.progress("Trying the reference alone")
        try:
            with self._sandbox() as reference:
                reference.ask("build", candidate=None, compile_mode=None, seed=self.weight_seed)
                make_call(reference, new_seed())
        except JobEnded as ending:
            if ending.status == "invalid_reference":
                raise

    def _calibrate(self) -> int:
        self.progress("Calibrating")
        return int(judge.ask("calibrate", self.budget.should_stop, kind=self.request.device)["ns"])

    @contextmanager
    def _sandbox(self) -> Iterator[Child]:
        """A fresh process, with the problem loaded."""
        request, protocol = self.request, self.result.fields["protocol"]
        command = []
        if protocol["sandbox"] != "none":
            command = sandbox_command(request.device, self.budget.memory_bytes, [*request.hidden_paths, self.folder])
        with closing(Child(command, Path(tempfile.mkdtemp(dir=self.folder)), self.budget)) as child:
            child.ask("start", kind=request.device, protocol=protocol)
            child.blame = "invalid_reference"
            try:
                child.ask("load_problem", source=asdict(request.problem), cast_to=request.cast_to)
                yield child
            except JobEnded as ending:
                misbehaved = ending.status in ("policy_violation", "suspected_reward_hack")
                if misbehaved and (child.blame == "invalid_reference" or not request.candidate):
                    raise JobEnded("invalid_reference", f"The problem cannot be measured. {ending.cause}") from ending
                if ending.status == "timeout" and not request.candidate:
                    # Autotuning on one compile thread can outlast any limit, through no fault of the run.
                    raise JobEnded("resource_exceeded", ending.cause) from ending
                raise
