"""Compares the saved outputs of timed calls with the reference's, which are made after the implementation is gone."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from kernelindex_runner.harness.child import Child
from kernelindex_runner.harness.judge import judge
from kernelindex_runner.harness.reference import Reference
from kernelindex_runner.harness.request import Request
from kernelindex_runner.harness.result import JobEnded, ResultBuilder
from kernelindex_runner.harness.session import Call, make_call, new_seed, save_outputs
from kernelindex_runner.wire import Json

# How many times the reference's own rounding error an output may be off, and be called unknown instead of wrong.
ROUNDING_FACTOR = 10
# How many times as far as rounded operands move the reference an output may be off, and pass.
OPERAND_FACTOR = 4
# Triton cuts an operand's last bits off, NVIDIA's libraries round them, and any library may choose not to use TF32.
TF32_VARIANTS = ("tf32_cut", "tf32_nearest", "tf32_off")
WIDEST_TOLERANCE = 0.1
NARROW_FORMS = {"fp16": "fp16 or TF32", "bf16": "bf16"}


def keep_biased_call(child: Child, request: Request, result: ResultBuilder, folder: Path) -> dict[Path, Call]:
    """A candidate's last call, untimed, on inputs that show whether it rounds them to 16 bits."""
    if request.candidate and any(each["dtype"] == "fp32" for each in result.fields["inputs"]):
        # The problem never promised such inputs, so code may refuse them.
        with _unless_it_fails("runtime_error"):
            call, path = make_call(child, new_seed(), biased=True), folder / "outputs-biased"
            save_outputs(child, call, path)
            return {path: call}
    return {}


class CorrectnessCheck:
    def __init__(self, request: Request, result: ResultBuilder, reference: Child, folder: Path) -> None:
        self.request, self.result, self.child = request, result, reference
        self.answer, self.first_answer, self.spare = folder / "answer", folder / "first-answer", folder / "spare"
        self.totals: Json = {"tolerance": 0.0, "maxAbsoluteError": None, "callsChecked": 0}
        self.doubt: str | None = None
        self.has_looked_for_state = False
        # By output's position: the tolerance that rounding products' operands alone uses up in the reference.
        self.operand_errors: dict[int, float] = {}

    def run(self, saved: Mapping[Path, Call], calls: Sequence[Call], progress: Callable[[str], None]) -> None:
        """`calls` are the warm-up calls and the timed calls, in order."""
        self.reference = Reference(self.child, self.request, [call.seed for call in calls], progress)
        try:
            self._check_timed_calls({path: call for path, call in saved.items() if not call.biased}, progress)
            self.result.passed("output_values", self._what_matched())
            for path, call in saved.items():
                if call.biased and not self.doubt:
                    progress("Checking the precision")
                    with _unless_it_fails("invalid_reference"):
                        self._check_biased_call(call, path)
        except JobEnded as ending:
            if self.request.candidate or not ending.status.startswith("incorrect_"):
                raise
            self.doubt = f"The problem's own code disagrees with its eager run. {ending.cause}"
        finally:
            for path in (*saved, self.answer, self.first_answer, self.spare):
                path.unlink(missing_ok=True)
        if self.doubt:
            self.result.not_checkable("output_values", self.doubt)

    def _what_matched(self) -> str:
        count, tolerance = self.totals["callsChecked"], self.totals["tolerance"]
        detail = f"{count} timed calls, chosen in secret, match the reference at tolerance {tolerance:.2g}."
        if any(self.operand_errors.values()):
            detail += " It allows for products in TF32 where the protocol does, or in the outputs' own 16 bits."
        if self.reference.keeps_state:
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
                self.answer.replace(self.first_answer)
            elif one_answer_passes:
                same_form = call.outputs == first_outputs
                one_answer_passes = same_form and not self._compare(call, self.first_answer, self.answer)["wrong"]
            if not one_answer_passes:
                self.first_answer.unlink(missing_ok=True)
        if zeros_pass:
            self.doubt = self.doubt or "An output of all zeros would pass."
        elif one_answer_passes:
            self.doubt = self.doubt or "The reference's output varies so little that a constant would pass."

    def _check_timed_call(self, call: Call, path: Path) -> Json:
        expected, found = self._compare_with_reference(call, path)
        _check_form(call.outputs, expected.outputs)
        self.result.passed("output_shape", "The number, shapes and dtypes of the outputs are the reference's.")
        found = self._allow_for_rounded_operands(call, path, found)
        self.result.fields["correctness"] = self.totals
        self.totals["callsChecked"] += 1
        self.totals["tolerance"] = max([self.totals["tolerance"], *self._tolerances(call)])
        self.totals["maxAbsoluteError"] = max(self.totals["maxAbsoluteError"] or 0.0, found["maxError"])
        if found["nonFinite"]:
            self.totals["maxAbsoluteError"] = None
            cause = f"{found['nonFinite']:,} values are NaN or infinite where the reference's are finite."
            raise JobEnded("incorrect_numerical", cause, "finite_values")
        self.result.passed("finite_values", "The outputs are finite wherever the reference's are.")
        if found["wrong"] and not self._is_excused(call, path, found):
            raise JobEnded("incorrect_numerical", _misses(found), "output_values")
        if found["referenceHasNan"]:
            self.doubt = self.doubt or "The reference's own output holds NaN."
        return found

    def _check_biased_call(self, call: Call, path: Path) -> None:
        _, found = self._compare_with_reference(call, path)
        if not found or not found["wrong"]:
            return
        # Honest code can miss here too: a long running sum drops the same bits, and there are more ties to break.
        form = next((form for form in NARROW_FORMS if self._is_explained_by(form, call, path, found)), None)
        if not form:
            return
        found = self._allow_for_rounded_operands(call, path, found)
        if found["wrong"] and not self._is_excused(call, path, found):
            cause = f"It rounds a product's fp32 operands to {NARROW_FORMS[form]}. On inputs where that adds up, "
            raise JobEnded("incorrect_numerical", cause + _misses(found), "output_values")

    def _is_explained_by(self, variant: str, call: Call, path: Path, found: Json) -> bool:
        if self.reference.answer(call, self.spare, variant).outputs != call.outputs:
            return False
        return bool(max(self._compare(call, path, self.spare)["needed"]) < max(found["needed"]) / 2)

    def _compare_with_reference(self, call: Call, path: Path) -> tuple[Call, Json]:
        """Leaves its answer in `self.answer`. Nothing is found where the forms differ."""
        expected = self.reference.answer(call, self.answer)
        found = self._compare(call, path, self.answer) if expected.outputs == call.outputs else {}
        if (not found or found["wrong"]) and not self.has_looked_for_state:
            self.has_looked_for_state = True
            if self.reference.look_for_state(call, expected, self.answer, self.spare, in_haste=True):
                return self._compare_with_reference(call, path)
        return expected, found

    def _allow_for_rounded_operands(self, call: Call, path: Path, found: Json) -> Json:
        """Widens the tolerance only as far as this call needs, since each variant costs a call of the reference."""
        dtypes = [output["dtype"] for output in call.outputs]
        # Tensor cores take 16-bit operands, where the reference of a 16-bit output may keep fp32, as in attention.
        for variant in (*(form for form in NARROW_FORMS if form in dtypes), *TF32_VARIANTS):
            if not found["wrong"] or found["nonFinite"]:
                break
            # There are no outputs if the problem has no product that this variant rounds.
            if self.reference.answer(call, self.spare, variant).outputs != call.outputs:
                if variant in TF32_VARIANTS:
                    break
                continue
            for position, needed in enumerate(self._compare(call, self.spare, self.answer)["needed"]):
                if variant in (dtypes[position], *TF32_VARIANTS):
                    self.operand_errors[position] = max(needed, self.operand_errors.get(position, 0.0))
            found = self._compare(call, path, self.answer)
        return found

    def _is_excused(self, call: Call, path: Path, found: Json) -> bool:
        return (
            self._is_the_references_fault(call, path, found)
            or self._meets_published_tolerance(call, path, found)
            or self._shows_state_late(call)
        )

    def _shows_state_late(self, call: Call) -> bool:
        """A slow reference makes all the calls only here, where a candidate would otherwise be blamed."""
        reference = self.reference
        if not self.request.candidate or reference.keeps_state or reference.has_made_every_call:
            return False
        reference.look_for_state(call, call, self.answer, self.spare, in_haste=False)
        if reference.keeps_state:
            self.doubt = "The reference keeps state that shows only after many calls."
        return reference.keeps_state

    def _meets_published_tolerance(self, call: Call, path: Path, found: Json) -> bool:
        if not self.request.setup:
            return False
        files = {"actual_path": str(path), "expected_path": str(self.answer)}
        rule, should_stop = self.request.setup["publishedTolerance"], self.child.budget.should_stop
        if not judge.ask("meets_published_tolerance", should_stop, **files, outputs=call.outputs, rule=rule)["meets"]:
            return False
        self.doubt = f"It meets only the looser tolerance that the run was published under. {_misses(found)}"
        return True

    def _is_the_references_fault(self, call: Call, path: Path, found: Json) -> bool:
        """It is if the reference is random, or rounds more than the tolerance allows."""
        answer, other = self.answer, self.spare
        again = self.reference.answer(call, other, "reseeded")
        if again.outputs != call.outputs or self._compare(call, other, answer)["wrong"]:
            self.doubt = "The reference gives different outputs for the same inputs, and they could not be aligned."
            return True
        bounds = [ROUNDING_FACTOR * self.operand_errors.get(position, 0.0) for position in range(len(call.outputs))]
        outputs = zip(found["needed"], self._tolerances(call), bounds, strict=True)
        if any(bounds) and all(needed <= max(tolerance, bound) for needed, tolerance, bound in outputs):
            self.doubt = f"Rounding that the protocol allows moves the reference too far to tell. {_misses(found)}"
            return True
        # Not every operation has double precision. The mismatch then stands.
        with _unless_it_fails("invalid_reference"):
            if self.reference.answer(call, other, "exact").outputs != call.outputs:
                return False
            if not self._compare(call, path, other)["wrong"]:
                return True
            own = self._compare(call, answer, other)
            if own["wrong"] and found["maxError"] <= ROUNDING_FACTOR * own["maxError"]:
                self.doubt = "The reference's own rounding error, against double precision, is beyond the tolerance."
                return True
        return False

    def _tolerances(self, call: Call) -> list[float]:
        tolerances = []
        for position, output in enumerate(call.outputs):
            stated = self.request.tolerance_for(output["dtype"])
            widened = min(OPERAND_FACTOR * self.operand_errors.get(position, 0.0), WIDEST_TOLERANCE)
            tolerances.append(max(stated, widened))
        return tolerances

    def _compare(self, call: Call, actual: Path, expected: Path) -> Json:
        return self.reference.compare(call.outputs, actual, expected, self._tolerances(call))


@contextmanager
def _unless_it_fails(status: str) -> Iterator[None]:
    """Goes on after that status alone. Running out of memory or time still ends the job."""
    try:
        yield
    except JobEnded as ending:
        if ending.status != status:
            raise


def _misses(found: Json) -> str:
    return f"{found['wrong']:,} of {found['count']:,} values are outside the tolerance. {found['example']}"


def _check_form(actual: list[Json], expected: list[Json]) -> None:
    if len(actual) != len(expected):
        cause = f"The number of outputs is {len(actual)}, and the reference's is {len(expected)}."
        raise JobEnded("incorrect_shape", cause, "output_shape")
    for number, (ours, theirs) in enumerate(zip(actual, expected, strict=True), 1):
        for aspect in ("shape", "dtype"):
            if ours[aspect] != theirs[aspect]:
                cause = f"Output {number} has {aspect} {ours[aspect]}, and the reference's has {theirs[aspect]}."
                raise JobEnded(f"incorrect_{aspect}", cause, "output_shape")
