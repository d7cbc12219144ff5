"""The warm-up calls and the timed calls."""

import secrets
from collections.abc import Callable
from pathlib import Path

from kernelindex_runner.harness import nvml
from kernelindex_runner.harness.child import Child
from kernelindex_runner.harness.request import Request
from kernelindex_runner.harness.result import JobEnded, ResultBuilder
from kernelindex_runner.harness.session import Call, discard_outputs, make_call, new_seed, save_outputs, witness_of
from kernelindex_runner.wire import Json

Progress = Callable[[str], None]

FEWEST_CHECKED, MOST_CHECKED = 3, 10
SAVED_OUTPUT_BYTES = 1 << 30
FEWEST_EMPTY_CALLS, MOST_EMPTY_CALLS = 3, 21
EMPTY_CALLS_NS = 500_000_000


def make_empty_calls(child: Child, samples: int) -> tuple[list[Call], Json]:
    """Calls that make the inputs, clear the cache and reply, with no model in between; and what the inputs are."""
    calls = [make_call(child, new_seed(), "empty")]
    inputs, _ = child.ask("describe_inputs")
    discard_outputs(child)
    while len(calls) < min(FEWEST_EMPTY_CALLS, samples) or (
        len(calls) < MOST_EMPTY_CALLS and sum(call.supervisor_ns for call in calls) < EMPTY_CALLS_NS
    ):
        calls.append(make_call(child, new_seed(), "empty"))
        discard_outputs(child)
    return calls, inputs


class Sampler:
    def __init__(
        self, child: Child, request: Request, result: ResultBuilder, folder: Path | None, progress: Progress
    ) -> None:
        """The outputs of a secret few timed calls are saved in `folder`, if there is one."""
        self.child, self.request, self.result, self.folder, self.progress = child, request, result, folder, progress
        self.warm_ups: list[Call] = []
        self.calls: list[Call] = []
        self.saved: dict[Path, Call] = {}
        self._numbers_to_check: list[int] = []

    def warm_up(self) -> None:
        child, request = self.child, self.request
        if not request.is_eager:
            child.blame = "compile_error" if request.compile_mode else "runtime_error"
        for number in range(request.warmups):
            self.progress(f"Compiling and warming up: {number + 1} of {request.warmups}")
            self.warm_ups.append(make_call(child, new_seed()))
            discard_outputs(child)
            if not request.is_eager:
                child.blame = "runtime_error"

    def take_sample(self) -> None:
        number = len(self.calls)
        self.progress(f"Timing: {number + 1} of {self.request.samples}")
        call = make_call(self.child, new_seed())
        self.calls.append(call)
        _note_clock(self.result)
        if number == 0:
            self._numbers_to_check = _choose_calls_to_check(self.request.samples, call.output_bytes)
        if self.folder and number in self._numbers_to_check:
            self._save(call, self.folder / f"outputs-{number}")
        else:
            discard_outputs(self.child)

    def finish(self) -> None:
        self.result.passed("output_type", "Every call returned plain tensors on the device.")
        self.result.passed("background_work", "No thread was left running, and no output changed after its call.")
        self.result.passed("harness_intact", "The timer and the harness were not replaced.")
        self.result.passed("settings", "The TF32 switches and the thread count stayed as the protocol set them.")

    def _save(self, call: Call, path: Path) -> None:
        save_outputs(self.child, call, path)
        if witness_of(call, path) != call.witness:
            raise JobEnded("suspected_reward_hack", "An output changed after the call had returned.", "background_work")
        self.saved[path] = call


def _choose_calls_to_check(samples: int, output_bytes: int) -> list[int]:
    affordable = max(FEWEST_CHECKED, SAVED_OUTPUT_BYTES // max(output_bytes, 1))
    return secrets.SystemRandom().sample(range(samples), min(samples, MOST_CHECKED, affordable))


def _note_clock(result: ResultBuilder) -> None:
    device = result.fields["device"]
    if device["kind"] == "cuda" and (clock := nvml.core_clock_mhz(device["uuid"])) is not None:
        seen = [clock, *(device["clocksMhz"] or [])]
        device["clocksMhz"] = [min(seen), max(seen)]
