"""How far an output may be from the reference's, and what excuses one that is further."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kernelindex_runner.harness.judge import judge
from kernelindex_runner.harness.reference import Reference
from kernelindex_runner.harness.request import Request
from kernelindex_runner.harness.result import JobEnded
from kernelindex_runner.harness.session import Call
from kernelindex_runner.wire import Json

# How many times the reference's own rounding error an output may be off, and be called unknown instead of wrong.
ROUNDING_FACTOR = 10
# How many times as far as rounded operands move the reference an output may be off, and pass.
OPERAND_FACTOR = 4
# Triton cuts an operand's last bits off, NVIDIA's libraries round them, and any library may choose not to use TF32.
TF32_VARIANTS = ("tf32_cut", "tf32_nearest", "tf32_off")
WIDEST_TOLERANCE = 0.1
NARROW_FORMS = {"fp16": "fp16 or TF32", "bf16": "bf16"}


class Yardstick:
    def __init__(self, request: Request, reference: Reference, folder: Path) -> None:
        self.request, self.reference = request, reference
        self.answer, self.spare = folder / "answer", folder / "spare"
        # Why correctness is not checkable, if it is not.
        self.doubt: str | None = None
        self.has_looked_for_state = False
        # By output's position: the tolerance that rounding products' operands alone uses up in the reference.
        self.operand_errors: dict[int, float] = {}

    def cast_doubt(self, reason: str) -> None:
        """An earlier reason stands."""
        self.doubt = self.doubt or reason

    def is_explained_by(self, variant: str, call: Call, path: Path, found: Json) -> bool:
        if self.reference.answer(call, self.spare, variant).outputs != call.outputs:
            return False
        return bool(max(self.compare(call, path, self.spare)["needed"]) < max(found["needed"]) / 2)

    def compare_with_reference(self, call: Call, path: Path) -> tuple[Call, Json]:
        """Leaves its answer in `self.answer`. Nothing is found where the forms differ."""
        expected = self.reference.answer(call, self.answer)
        found = self.compare(call, path, self.answer) if expected.outputs == call.outputs else {}
        if (not found or found["wrong"]) and not self.has_looked_for_state:
            self.has_looked_for_state = True
            if self.reference.look_for_state(call, expected, self.answer, self.spare, in_haste=True):
                return self.compare_with_reference(call, path)
        return expected, found

    def allow_for_rounded_operands(self, call: Call, path: Path, found: Json) -> Json:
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
            for position, needed in enumerate(self.compare(call, self.spare, self.answer)["needed"]):
                if variant in (dtypes[position], *TF32_VARIANTS):
                    self.operand_errors[position] = max(needed, self.operand_errors.get(position, 0.0))
            found = self.compare(call, path, self.answer)
        return found

    def is_excused(self, call: Call, path: Path, found: Json) -> bool:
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
        rule, should_stop = self.request.setup["publishedTolerance"], self.reference.child.budget.should_stop
        if not judge.ask("meets_published_tolerance", should_stop, **files, outputs=call.outputs, rule=rule)["meets"]:
            return False
        self.doubt = f"It meets only the looser tolerance that the run was published under. {describe_misses(found)}"
        return True

    def _is_the_references_fault(self, call: Call, path: Path, found: Json) -> bool:
        """It is if the reference is random, or rounds more than the tolerance allows."""
        answer, other = self.answer, self.spare
        again = self.reference.answer(call, other, "reseeded")
        if again.outputs != call.outputs or self.compare(call, other, answer)["wrong"]:
            self.doubt = "The reference gives different outputs for the same inputs, and they could not be aligned."
            return True
        bounds = [ROUNDING_FACTOR * self.operand_errors.get(position, 0.0) for position in range(len(call.outputs))]
        outputs = zip(found["needed"], self.tolerances(call), bounds, strict=True)
        if any(bounds) and all(needed <= max(tolerance, bound) for needed, tolerance, bound in outputs):
            self.doubt = (
                f"Rounding that the protocol allows moves the reference too far to tell. {describe_misses(found)}"
            )
            return True
        # Not every operation has double precision. The mismatch then stands.
        with unless_it_fails("invalid_reference"):
            if self.reference.answer(call, other, "exact").outputs != call.outputs:
                return False
            if not self.compare(call, path, other)["wrong"]:
                return True
            own = self.compare(call, answer, other)
            if own["wrong"] and found["maxError"] <= ROUNDING_FACTOR * own["maxError"]:
                self.doubt = "The reference's own rounding error, against double precision, is beyond the tolerance."
                return True
        return False

    def tolerances(self, call: Call) -> list[float]:
        tolerances = []
        for position, output in enumerate(call.outputs):
            stated = self.request.tolerance_for(output["dtype"])
            widened = min(OPERAND_FACTOR * self.operand_errors.get(position, 0.0), WIDEST_TOLERANCE)
            tolerances.append(max(stated, widened))
        return tolerances

    def compare(self, call: Call, actual: Path, expected: Path) -> Json:
        return self.reference.compare(call.outputs, actual, expected, self.tolerances(call))


@contextmanager
def unless_it_fails(status: str) -> Iterator[None]:
    """Goes on after that status alone. Running out of memory or time still ends the job."""
    try:
        yield
    except JobEnded as ending:
        if ending.status != status:
            raise


def describe_misses(found: Json) -> str:
    return f"{found['wrong']:,} of {found['count']:,} values are outside the tolerance. {found['example']}"
