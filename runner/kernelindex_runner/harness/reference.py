"""The reference's answer to one of the implementation's calls."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from kernelindex_runner.harness.child import Child
from kernelindex_runner.harness.judge import judge
from kernelindex_runner.harness.request import Request
from kernelindex_runner.harness.session import Call, discard_outputs, make_call, save_outputs
from kernelindex_runner.wire import Json

# Sums in a varying order differ from call to call too. State must move the output this many times as far.
STATE_FACTOR = 4
# Some state shows only after many calls. A quick reference makes them all.
LOOK_FOR_STATE_NS = 2_000_000_000


class Reference:
    def __init__(self, child: Child, request: Request, seeds: Sequence[int], progress: Callable[[str], None]) -> None:
        """`seeds` are those of the implementation's warm-up calls and timed calls, in order."""
        self.child, self.request, self.seeds, self.progress = child, request, seeds, progress
        self.keeps_state = self.has_made_every_call = False
        # For a reference with state: how it has been called since it was built, and how often.
        self.variant, self.calls_made = "", 0

    def answer(self, call: Call, path: Path, variant: str = "plain") -> Call:
        if self.keeps_state:
            self._repeat_the_calls_before(call, variant)
        expected = make_call(self.child, call.seed, variant, call.biased)
        save_outputs(self.child, expected, path)
        return expected

    def look_for_state(self, call: Call, answered: Call, answer: Path, spare: Path, in_haste: bool) -> bool:
        """Sets `keeps_state`. Returns whether `answer` was overwritten on the way."""
        spent = 0
        for seed in self.seeds:
            spent += make_call(self.child, seed).supervisor_ns
            discard_outputs(self.child)
            if in_haste and spent > LOOK_FOR_STATE_NS and seed != call.seed:
                break
        else:
            self.has_made_every_call = True
        moved = self._distance(answered, answer, self.answer(call, spare), spare)
        if moved:
            self.child.ask("rebuild")
            first = self.answer(call, spare)
            self.child.ask("rebuild")
            noise = self._distance(first, spare, self.answer(call, answer), answer)
            self.keeps_state = moved > STATE_FACTOR * noise
        return bool(moved)

    def compare(self, outputs: list[Json], actual: Path, expected: Path, tolerances: list[float]) -> Json:
        paths = {"actual_path": str(actual), "expected_path": str(expected)}
        return judge.ask("compare", self.child.budget.should_stop, **paths, outputs=outputs, tolerances=tolerances)

    def _distance(self, one: Call, one_path: Path, other: Call, other_path: Path) -> float:
        if one.outputs != other.outputs:
            return math.inf
        tolerances = [self.request.tolerance_for(output["dtype"]) for output in one.outputs]
        return float(self.compare(one.outputs, one_path, other_path, tolerances)["maxError"])

    def _repeat_the_calls_before(self, call: Call, variant: str) -> None:
        position = len(self.seeds) if call.biased else self.seeds.index(call.seed)
        if variant != self.variant or self.calls_made > position:
            self.child.ask("rebuild")
            self.variant, self.calls_made = variant, 0
        for number in range(self.calls_made, position):
            self.progress(f"The reference keeps state. Repeating call {number + 1} of {len(self.seeds)}")
            make_call(self.child, self.seeds[number], variant)
            discard_outputs(self.child)
        self.calls_made = position + 1
