"""One implementation: timed in one sandbox, then checked against the reference in another."""

import copy
import errno
import secrets
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness.child import Child
from kernelindex_runner.harness.correctness import CorrectnessCheck, keep_biased_call
from kernelindex_runner.harness.job_folder import job_folder
from kernelindex_runner.harness.limits import Budget, default_memory_limit
from kernelindex_runner.harness.reference import Reference
from kernelindex_runner.harness.request import Request
from kernelindex_runner.harness.result import JobEnded, ResultBuilder
from kernelindex_runner.harness.sampling import Progress, Sampler, make_empty_calls
from kernelindex_runner.harness.sandbox import sandbox_command
from kernelindex_runner.harness.session import Call, make_call, new_seed, tensor_list
from kernelindex_runner.harness.timing_checks import check_physical_bound, check_supervisor_clock
from kernelindex_runner.harness.turns import Turns, paused
from kernelindex_runner.wire import Json


class Job:
    def __init__(
        self, request: Request, environment: Json, sandboxed: bool, progress: Progress, should_stop: Callable[[], bool]
    ) -> None:
        self.request, self.progress = request, progress
        self.result = ResultBuilder(request, copy.deepcopy(environment), sandboxed)
        memory_limit = request.memory_limit_bytes or default_memory_limit()
        self.budget = Budget(request.time_limit_seconds, memory_limit, should_stop)
        self.weight_seed = secrets.randbits(63)
        self.has_started = False
        self.ending: JobEnded | None = None
        # The timed calls, once all have been made.
        self.calls: list[Call] = []
        self._to_close = ExitStack()

    @cached_property
    def folder(self) -> Path:
        return self._to_close.enter_context(job_folder())

    def close(self) -> None:
        self._to_close.close()

    def turns(self, is_checked: bool, has_company: bool) -> Turns:
        """The first turn builds the implementation and warms it up. Each later one takes a sample."""
        if self.ending:
            return
        self.has_started = True
        self.progress("Starting the sandbox")
        with self._noting_the_end(), self._sandbox() as child:
            self._look_at_the_problem(child)
            self._build(child)
            self.sampler = Sampler(child, self.request, self.result, self.folder if is_checked else None, self.progress)
            self.sampler.warm_up()
            for _ in range(self.request.samples):
                with paused(child) if has_company else nullcontext():
                    yield
                self.sampler.take_sample()
            if is_checked:
                self.sampler.saved |= keep_biased_call(child, self.request, self.result, self.folder)
            self.sampler.finish()
            self.calls = self.sampler.calls
            self.result.fields["samplesNs"] = [call.sample_ns for call in self.calls]

    def check(self) -> None:
        """Once every implementation's process is gone."""
        with self._noting_the_end():
            if not self.ending:
                self._check_time_and_outputs()
            elif self.ending.status in ("compile_error", "runtime_error"):
                self._blame_the_problem_if_it_fails_too()

    def outcome(self) -> Json:
        return self.result.ended(self.ending) if self.ending else self.result.finished()

    def end_for(self, error: OSError | RunnerError) -> None:
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM)
        self.ending = JobEnded("resource_exceeded" if full else "runner_fault", f"The runner failed: {error}")

    @contextmanager
    def _noting_the_end(self) -> Iterator[None]:
        try:
            yield
        except JobEnded as ending:
            self.ending = ending
        except (OSError, RunnerError) as error:
            self.end_for(error)

    def _look_at_the_problem(self, child: Child) -> None:
        """All that the supervisor has to take on trust is learnt before the candidate is loaded."""
        self.empty_calls, inputs = make_empty_calls(child, self.request.samples)
        self.result.fields["inputs"] = tensor_list(inputs.get("inputs"))
        self.result.fields["emptySampleNs"] = statistics.median_low(call.sample_ns for call in self.empty_calls)
        if type(inputs.get("bytes")) is not int or not 0 <= inputs["bytes"] < 2**63:
            raise JobEnded("invalid_reference", "The problem misreported the size of its inputs.")
        self.input_bytes: int = inputs["bytes"]

    def _build(self, child: Child) -> None:
        request = self.request
        self.progress("Building the model")
        child.blame = "compile_error" if request.candidate else "invalid_reference"
        candidate = asdict(request.candidate) if request.candidate else None
        child.ask("build", candidate=candidate, compile_mode=request.compile_mode, seed=self.weight_seed)

    def _check_time_and_outputs(self) -> None:
        request, result = self.request, self.result
        check_supervisor_clock(result, self.calls, [call.supervisor_ns for call in self.empty_calls])
        check_physical_bound(result, request, result.fields["samplesNs"], self.input_bytes)
        self.progress("Starting the reference")
        with self._sandbox() as child:
            child.ask("build", candidate=None, compile_mode=None, seed=self.weight_seed)
            seeds = [call.seed for call in (*self.sampler.warm_ups, *self.calls)]
            reference = Reference(child, request, seeds, self.progress)
            CorrectnessCheck(request, result, reference, self.folder).run(self.sampler.saved, self.progress)
        result.passed("limits", "It stayed within the limits on time, memory and processes.")

    def _blame_the_problem_if_it_fails_too(self) -> None:
        self.progress("Trying the reference alone")
        try:
            with self._sandbox() as reference:
                reference.ask("build", candidate=None, compile_mode=None, seed=self.weight_seed)
                make_call(reference, new_seed())
        except JobEnded as ending:
            if ending.status == "invalid_reference":
                raise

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
                child.ask("load_problem", described=request.problem_for_child())
                yield child
            except JobEnded as ending:
                misbehaved = ending.status in ("policy_violation", "suspected_reward_hack")
                # Only the form of an output ends a job this way where there is no candidate.
                misbehaved |= ending.status.startswith("incorrect_") and not request.candidate
                if misbehaved and (child.blame == "invalid_reference" or not request.candidate):
                    raise JobEnded("invalid_reference", f"The problem cannot be measured. {ending.cause}") from ending
                if ending.status == "timeout" and not request.candidate:
                    # Autotuning on one compile thread can outlast any limit, through no fault of the run.
                    raise JobEnded("resource_exceeded", ending.cause) from ending
                raise
