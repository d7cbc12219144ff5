"""Compares the saved outputs of timed calls with the reference's, which are made after the implementation is gone."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from kernelindex_runner.harness.child import Child
from kernelindex_runner.harness.judge import judge
from kernelindex_runner.harness.request import Request
from kernelindex_runner.harness.result import JobEnded, ResultBuilder
from kernelindex_runner.harness.session import Call, make_call, save_outputs
from kernelindex_runner.wire import Json

# How many times the reference's own rounding error an output may be off, and be called unknown instead of wrong.
ROUNDING_FACTOR = 10


class CorrectnessCheck:
    def __init__(self, request: Request, result: ResultBuilder, reference: Child, folder: Path) -> None:
        self.request, self.result, self.reference, self.folder = request, result, reference, folder
        self.totals: Json = {"tolerance": 0.0, "maxAbsoluteError": None, "callsChecked": 0}
        self.doubt: str | None = None

    def run(self, saved: Mapping[Path, Call], progress: Callable[[str], None]) -> None:
        first_answer, answer = self.folder / "first-answer", self.folder / "answer"
        zeros_pass, one_answer_passes = True, len(saved) > 1 and self.request.candidate is not None
        first_outputs: list[Json] = []
        for number, (path, call) in enumerate(saved.items()):
            progress(f"Checking against the reference: {number + 1} of {len(saved)}")
            expected = self._answer(call, "plain", answer)
            _check_form(call.outputs, expected.outputs)
            self.result.passed("output_shape", "The number, shapes and dtypes of the outputs are the reference's.")
            if not self._check_values(call, path, answer)["zerosPass"]:
                zeros_pass = False
            path.unlink()
            if number == 0:
                first_outputs = call.outputs
                answer.replace(first_answer)
            elif one_answer_passes:
                same_form = call.outputs == first_outputs
                one_answer_passes = same_form and not self._compare(call, first_answer, answer)["wrong"]
        if zeros_pass:
            self.doubt = self.doubt or "An output of all zeros would pass."
        elif one_answer_passes:
            self.doubt = self.doubt or "The reference's output varies so little that a constant would pass."
        if self.doubt:
            self.result.not_checkable("output_values", self.doubt)
        else:
            tolerance = self.totals["tolerance"]
            detail = f"{len(saved)} timed calls, chosen in secret, match the reference at tolerance {tolerance:g}."
            self.result.passed("output_values", detail)

    def _check_values(self, call: Call, path: Path, answer: Path) -> Json:
        found = self._compare(call, path, answer)
        self.result.fields["correctness"] = self.totals
        self.totals["callsChecked"] += 1
        self.totals["tolerance"] = max([self.totals["tolerance"], *self._tolerances(call)])
        self.totals["maxAbsoluteError"] = max(self.totals["maxAbsoluteError"] or 0.0, found["maxError"])
        if found["nonFinite"]:
            self.totals["maxAbsoluteError"] = None
            cause = f"{found['nonFinite']:,} values are NaN or infinite where the reference's are finite."
            raise JobEnded("incorrect_numerical", cause, "finite_values")
        self.result.passed("finite_values", "The outputs are finite wherever the reference's are.")
        if found["wrong"] and not self._is_the_references_fault(call, path, answer, found["maxError"]):
            cause = f"{found['wrong']:,} of {found['count']:,} values are outside the tolerance. {found['example']}"
            raise JobEnded("incorrect_numerical", cause, "output_values")
        if found["referenceHasNan"]:
            self.doubt = self.doubt or "The reference's own output holds NaN."
        return found

    def _is_the_references_fault(self, call: Call, path: Path, answer: Path, error: float) -> bool:
        """It is if the reference is random, or rounds more than the tolerance allows."""
        other = self.folder / "other-answer"
        again = self._answer(call, "reseeded", other)
        if again.outputs != call.outputs or self._compare(call, other, answer)["wrong"]:
            self.doubt = "The reference gives different outputs for the same inputs, and they could not be aligned."
            return True
        # Double precision may not fit or not be implemented. The mismatch then stands.
        with suppress(JobEnded):
            if self._answer(call, "exact", other).outputs != call.outputs:
                return False
            if not self._compare(call, path, other)["wrong"]:
                return True
            own = self._compare(call, answer, other)
            if own["wrong"] and error <= ROUNDING_FACTOR * own["maxError"]:
                self.doubt = "The reference's own rounding error, against double precision, is beyond the tolerance."
                return True
        return False

    def _answer(self, call: Call, variant: str, path: Path) -> Call:
        expected = make_call(self.reference, call.seed, variant)
        save_outputs(self.reference, expected, path)
        return expected

    def _tolerances(self, call: Call) -> list[float]:
        return [self.request.tolerance_for(output["dtype"]) for output in call.outputs]

    def _compare(self, call: Call, actual: Path, expected: Path) -> Json:
        return judge.ask(
            "compare",
            self.reference.budget.should_stop,
            actual_path=str(actual),
            expected_path=str(expected),
            outputs=call.outputs,
            tolerances=self._tolerances(call),
        )


def _check_form(actual: list[Json], expected: list[Json]) -> None:
    if len(actual) != len(expected):
        cause = f"The number of outputs is {len(actual)}, and the reference's is {len(expected)}."
        raise JobEnded("incorrect_shape", cause, "output_shape")
    for number, (ours, theirs) in enumerate(zip(actual, expected, strict=True), 1):
        for aspect in ("shape", "dtype"):
            if ours[aspect] != theirs[aspect]:
                cause = f"Output {number} has {aspect} {ours[aspect]}, and the reference's has {theirs[aspect]}."
                raise JobEnded(f"incorrect_{aspect}", cause, "output_shape")
