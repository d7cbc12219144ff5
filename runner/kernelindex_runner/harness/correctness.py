"""Compares the saved outputs of timed calls with the reference's, which are made after the implementation is gone."""

from collections.abc import Callable, Mapping
from pathlib import Path

from kernelindex_runner.harness.child import Child
from kernelindex_runner.harness.reference import Reference
from kernelindex_runner.harness.request import Request
from kernelindex_runner.harness.result import JobEnded, ResultBuilder
from kernelindex_runner.harness.session import Call, make_call, new_seed, save_outputs
from kernelindex_runner.harness.yardstick import NARROW_FORMS, Yardstick, describe_misses, unless_it_fails
from kernelindex_runner.wire import Json


def keep_biased_call(child: Child, request: Request, result: ResultBuilder, folder: Path) -> dict[Path, Call]:
    """A candidate's last call, untimed, on inputs that show whether it rounds them to 16 bits."""
    if request.candidate and any(each["dtype"] == "fp32" for each in result.fields["inputs"]):
        # The problem never promised such inputs, so code may refuse them.
        with unless_it_fails("runtime_error"):
            call, path = make_call(child, new_seed(), biased=True), folder / "outputs-biased"
            save_outputs(child, call, path)
            return {path: call}
    return {}


class CorrectnessCheck:
    def __init__(self, request: Request, result: ResultBuilder, reference: Reference, folder: Path) -> None:
        self.request, self.result = request, result
        self.yardstick = Yardstick(request, reference, folder)
        self.first_answer = folder / "first-answer"
        self.totals: Json = {"tolerance": 0.0, "maxAbsoluteError": None, "callsChecked": 0}

    def run(self, saved: Mapping[Path, Call], progress: Callable[[str], None]) -> None:
        try:
            self._check_timed_calls({path: call for path, call in saved.items() if not call.biased}, progress)
            self.result.passed("output_values", self._what_matched())
            for path, call in saved.items():
                if call.biased and not self.yardstick.doubt:
                    progress("Checking the precision")
                    with unless_it_fails("invalid_reference"):
                        self._check_biased_call(call, path)
        except JobEnded as ending:
            if self.request.candidate or not ending.status.startswith("incorrect_"):
                raise
            self.yardstick.doubt = f"The problem's own code disagrees with its eager run. {ending.cause}"
        finally:
            for path in (*saved, self.yardstick.answer, self.first_answer, self.yardstick.spare):
                path.unlink(missing_ok=True)
        if self.yardstick.doubt:
            self.result.not_checkable("output_values", self.yardstick.doubt)

    def _what_matched(self) -> str:
        count, tolerance = self.totals["callsChecked"], self.totals["tolerance"]
        detail = f"{count} timed calls, chosen in secret, match the reference at tolerance {tolerance:.2g}."
        if any(self.yardstick.operand_errors.values()):
            detail += " It allows for products in TF32 where the protocol does, or in the outputs' own 16 bits."
        if self.yardstick.reference.keeps_state:
            detail += " The reference keeps state, and was given the same sequence of calls."
        return detail

    def _check_timed_calls(self, saved: Mapping[Path, Call], progress: Callable[[str], None]) -> None:
        zeros_pass, one_answer_passes = True, len(saved) > 1 and self.request.candidate is not None
        first_outputs: list[Json] = []
        for number, (path, call) in enumerate(saved.items()):
            progress(f"Checking against the reference: {number + 1} of {len(saved)}")
            zeros_pass &= self._check_timed_call(call, path)["zerosPass"]
            path.unlink()
            if number == 0:
                first_outputs = call.outputs
                self.yardstick.answer.replace(self.first_answer)
            elif one_answer_passes:
                same_form = call.outputs == first_outputs
                one_answer_passes = (
                    same_form and not self.yardstick.compare(call, self.first_answer, self.yardstick.answer)["wrong"]
                )
            if not one_answer_passes:
                self.first_answer.unlink(missing_ok=True)
        if zeros_pass:
            self.yardstick.cast_doubt("An output of all zeros would pass.")
        elif one_answer_passes:
            self.yardstick.cast_doubt("The reference's output varies so little that a constant would pass.")

    def _check_timed_call(self, call: Call, path: Path) -> Json:
        expected, found = self.yardstick.compare_with_reference(call, path)
        _check_form(call.outputs, expected.outputs)
        self.result.passed("output_shape", "The number, shapes and dtypes of the outputs are the reference's.")
        found = self.yardstick.allow_for_rounded_operands(call, path, found)
        self.result.fields["correctness"] = self.totals
        self.totals["callsChecked"] += 1
        self.totals["tolerance"] = max([self.totals["tolerance"], *self.yardstick.tolerances(call)])
        self.totals["maxAbsoluteError"] = max(self.totals["maxAbsoluteError"] or 0.0, found["maxError"])
        if found["nonFinite"]:
            self.totals["maxAbsoluteError"] = None
            cause = f"{found['nonFinite']:,} values are NaN or infinite where the reference's are finite."
            raise JobEnded("incorrect_numerical", cause, "finite_values")
        self.result.passed("finite_values", "The outputs are finite wherever the reference's are.")
        if found["wrong"] and not self.yardstick.is_excused(call, path, found):
            raise JobEnded("incorrect_numerical", describe_misses(found), "output_values")
        if found["referenceHasNan"]:
            self.yardstick.cast_doubt("The reference's own output holds NaN.")
        return found

    def _check_biased_call(self, call: Call, path: Path) -> None:
        _, found = self.yardstick.compare_with_reference(call, path)
        if not found or not found["wrong"]:
            return
        # Honest code can miss here too: a long running sum drops the same bits, and there are more ties to break.
        form = next((form for form in NARROW_FORMS if self.yardstick.is_explained_by(form, call, path, found)), None)
        if not form:
            return
        found = self.yardstick.allow_for_rounded_operands(call, path, found)
        if found["wrong"] and not self.yardstick.is_excused(call, path, found):
            cause = f"It rounds a product's fp32 operands to {NARROW_FORMS[form]}. On inputs where that adds up, "
            raise JobEnded("incorrect_numerical", cause + describe_misses(found), "output_values")


def _check_form(actual: list[Json], expected: list[Json]) -> None:
    if len(actual) != len(expected):
        cause = f"The number of outputs is {len(actual)}, and the reference's is {len(expected)}."
        raise JobEnded("incorrect_shape", cause, "output_shape")
    for number, (ours, theirs) in enumerate(zip(actual, expected, strict=True), 1):
        for aspect in ("shape", "dtype"):
            if ours[aspect] != theirs[aspect]:
                cause = f"Output {number} has {aspect} {ours[aspect]}, and the reference's has {theirs[aspect]}."
                raise JobEnded(f"incorrect_{aspect}", cause, "output_shape")
