"""The jobs that are timed side by side, between two calibrations."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness.job import Job
from kernelindex_runner.harness.judge import judge
from kernelindex_runner.harness.request import Request
from kernelindex_runner.harness.result import JobEnded
from kernelindex_runner.harness.turns import Turns, has_taken_turn, take_turns
from kernelindex_runner.wire import Json

# How a job can end for no other cause than that another holds the device or its memory.
CROWDED_OUT = ("resource_exceeded", "runtime_error", "runner_fault")


class Contest:
    """A job for each request, and one for the reference if they need its time and none of them is it."""

    def __init__(self, requests: Sequence[Request], new_job: Callable[[Request], Job]) -> None:
        self.jobs = [new_job(request) for request in requests]
        self.reference = next((job for job in self.jobs if job.request.is_eager), None)
        self.timed_jobs = list(self.jobs)
        self.interleaved = False
        self.crowded_out: list[Job] = []
        if not self.reference and any(request.time_reference for request in requests):
            self.reference = new_job(replace(requests[0], candidate=None, compile_mode=None))
            self.timed_jobs.append(self.reference)

    def close(self) -> None:
        for job in self.timed_jobs:
            job.close()

    def time(self, interleaved: bool) -> None:
        self.interleaved = interleaved
        before = self._calibrate()
        sides = [self._turns_of(job) for job in self.timed_jobs]
        for group in [sides] if interleaved else [[side] for side in sides]:
            take_turns(group)
        if any(job.calls for job in self.jobs) and before and (after := self._calibrate()):
            for job in self.jobs:
                job.result.fields["calibration"] = {"beforeNs": before, "afterNs": after}

    def excuse_the_crowded_out(self) -> None:
        """Where there is no time to find out whether they also fail alone."""
        for job in self.crowded_out:
            if job.ending and job.ending.status == "runtime_error":
                cause = f"It failed while it shared the device, with no time left to try it alone. {job.ending.cause}"
                job.ending = JobEnded("resource_exceeded", cause)

    def results(self) -> list[Json]:
        for job in self.jobs:
            job.check()
            if self.reference and job is not self.reference and job.request.time_reference and not job.ending:
                # Where the reference could not be timed, the result stands and only lacks its speed-up.
                job.result.fields["referenceSamplesNs"] = self.reference.result.fields["samplesNs"]
                if self.interleaved and self.reference.calls:
                    job.result.fields["referenceInterleaved"] = True
        return [job.outcome() for job in self.jobs]

    def _turns_of(self, job: Job) -> Turns:
        is_wanted, has_company = job in self.jobs, self.interleaved and len(self.timed_jobs) > 1
        with closing(job.turns(is_checked=is_wanted, has_company=has_company)) as turns:
            while (is_wanted or self._has_jobs_left()) and has_taken_turn(turns):
                yield
        others_were_there = any(other.has_started for other in self.timed_jobs if other is not job)
        if job.ending and job.ending.status in CROWDED_OUT and others_were_there:
            self.crowded_out.append(job)

    def _has_jobs_left(self) -> bool:
        return not all(job.ending for job in self.jobs)

    def _calibrate(self) -> int | None:
        first = self.jobs[0]
        if not first.request.calibrate:
            return None
        first.progress("Calibrating")
        try:
            return calibrate(first.request.device, first.budget.should_stop)
        except RunnerError as error:
            for job in self.jobs:
                job.end_for(error)
            return None


def calibrate(device: str, should_stop: Callable[[], bool]) -> int:
    return int(judge.ask("calibrate", should_stop, kind=device)["ns"])
