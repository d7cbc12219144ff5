"""The warm-up calls and the timed calls."""

import secrets
from collections.abc import Callable, Iterator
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


def take_samples(
    child: Child, request: Request, result: ResultBuilder, folder: Path, progress: Progress
) -> tuple[list[Call], dict[Path, Call]]:
    """Every timed call, and the files that hold the outputs of a secret few."""
    if not request.is_eager:
        child.blame = "compile_error" if request.compile_mode else "runtime_error"
    for _ in _calls(child, request.warmups, "Compiling and warming up", progress):
        discard_outputs(child)
        if not request.is_eager:
            child.blame = "runtime_error"
    calls: list[Call] = []
    saved: dict[Path, Call] = {}
    checked: list[int] = []
    for number, call in enumerate(_calls(child, request.samples, "Timing", progress)):
        calls.append(call)
        _note_clock(result)
        if number == 0:
            checked = _choose_calls_to_check(request.samples, call.output_bytes)
        if number not in checked:
            discard_outputs(child)
            continue
        path = folder / f"outputs-{number}"
        save_outputs(child, call, path)
        if witness_of(call, path) != call.witness:
            raise JobEnded("suspected_reward_hack", "An output changed after the call had returned.", "background_work")
        saved[path] = call
    result.passed("output_type", "Every call returned plain tensors on the device.")
    result.passed("background_work", "No thread was left running, and no output changed after its call.")
    result.passed("harness_intact", "The timer and the harness were not replaced.")
    result.passed("settings", "The TF32 switches and the thread count stayed as the protocol set them.")
    return calls, saved


def time_reference(child: Child, request: Request, progress: Progress) -> list[int]:
    samples = []
    for call in _calls(child, request.warmups + request.samples, "Timing the reference", progress):
        samples.append(call.sample_ns)
        discard_outputs(child)
    return samples[request.warmups :]


def _calls(child: Child, count: int, stage: str, progress: Progress) -> Iterator[Call]:
    for number in range(count):
        progress(f"{stage}: {number + 1} of {count}")
        yield make_call(child, new_seed())


def _choose_calls_to_check(samples: int, output_bytes: int) -> list[int]:
    affordable = max(FEWEST_CHECKED, SAVED_OUTPUT_BYTES // max(output_bytes, 1))
    return secrets.SystemRandom().sample(range(samples), min(samples, MOST_CHECKED, affordable))


def _note_clock(result: ResultBuilder) -> None:
    device = result.fields["device"]
    if device["kind"] == "cuda" and (clock := nvml.core_clock_mhz(device["uuid"])) is not None:
        seen = [clock, *(device["clocksMhz"] or [])]
        device["clocksMhz"] = [min(seen), max(seen)]
