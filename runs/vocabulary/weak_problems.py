"""KernelBench problems that pass an answer which skips the work. runner/find_weak_problems.py writes the table."""

import csv
import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple, Self

# KernelBench's atol and rtol, which are equal.
NARROW, WIDE = 1e-4, 1e-2
_WHERE_IT_PASSES = {
    NARROW: "KernelBench's check, even at its tightest tolerance of 0.0001",
    WIDE: "KernelBench's check at 0.01, its tolerance for fp16 and bf16, and for fp32 until November 2025",
}
# By code: a label, and the answer in words.
ANSWERS = {
    "zeros": ("Zeros pass", "An output of all zeros"),
    "constant": ("A constant passes", "One fixed output that ignores the input"),
    "input": ("The input passes", "A copy of the input"),
}
_KERNELBENCH_TRIALS = 5
_FEW_VALUES, _MARGIN_FOR_FEW_VALUES = 8, 10


class Check(NamedTuple):
    tolerance: float
    # Outputs were computed in fp32. A narrower dtype has this relative gap between its numbers, and none past this one.
    gap: float = 0
    largest: float = math.inf


NARROW_CHECK, WIDE_CHECK = Check(NARROW), Check(WIDE)
_CHECKS = {"fp32": NARROW_CHECK, "fp16": Check(WIDE, gap=2**-10, largest=65504), "bf16": Check(WIDE, gap=2**-7)}


@dataclass(frozen=True)
class Weakness:
    code: str
    label: str
    reason: str


@dataclass(frozen=True)
class Examination:
    """Of one revision of a problem. docs/maintainers/source-details.md describes the columns."""

    # The first digits of its module's SHA-256.
    digest: str
    batch: int
    full_batch: int
    mixes_batch: bool
    trials: int
    values: int
    full_values: int
    # By answer, the least tolerance at which it passed.
    misses: dict[str, float]

    @classmethod
    def of_row(cls, row: dict[str, str]) -> Self:
        return cls(
            digest=row["digest"],
            mixes_batch=row["mixes_batch"] == "1",
            misses={code: float(row[code]) for code in ANSWERS},
            **{name: int(row[name]) for name in ("batch", "full_batch", "trials", "values", "full_values")},
        )

    def passes(self, code: str, check: Check) -> bool | None:
        """In KernelBench's own trials, at full size. None if what was run cannot tell."""
        miss, largest_output = self.misses[code], self.misses["zeros"]
        # A mean over the batch steadies with the root of its size.
        if miss / math.sqrt(self._mixed_growth) > check.tolerance:
            return False
        # Zeros and the input are exact in any dtype. A constant and the output may be rounded apart.
        rounding = check.gap * largest_output / (1 + largest_output) if code == "constant" else 0
        # A batch norm's outputs spread instead: level2/84 misses by 80 times as much at a batch of 730 as at 2.
        worst = miss * self._margin * self._mixed_growth + rounding
        return True if worst <= check.tolerance and largest_output <= check.largest else None

    @property
    def _mixed_growth(self) -> float:
        """How many times as many samples each output depends on at full size."""
        return self.full_batch / self.batch if self.mixes_batch else 1

    @property
    def _margin(self) -> float:
        """The worst of many values is taken to grow with the logarithm of their number."""
        # The first trial only supplies the constant.
        seen = self.values * (self.trials - 1)
        if seen < _FEW_VALUES:
            return _MARGIN_FOR_FEW_VALUES
        return max(1, math.log(self.full_values * _KERNELBENCH_TRIALS) / math.log(seen))

    def weaknesses(self, check: Check) -> tuple[Weakness, ...]:
        """Zeros are a constant, which is not said twice."""
        passing = {code: self._least_passed(code, check) for code in ANSWERS if self.passes(code, check)}
        if "zeros" in passing and passing.get("constant", WIDE) >= passing["zeros"]:
            passing.pop("constant", None)
        return tuple(
            Weakness(code, ANSWERS[code][0], f"{ANSWERS[code][1]} passes {_WHERE_IT_PASSES[least]}.")
            for code, least in passing.items()
        )

    def _least_passed(self, code: str, check: Check) -> float:
        return NARROW if self.passes(code, NARROW_CHECK) else check.tolerance


def weaknesses_of(level: int, number: int, dtype: str = "fp32") -> tuple[Weakness, ...]:
    """Of the problem's present revision. An unknown dtype gets the tightest tolerance, and so the fewest flags."""
    found = examinations().get(f"level{level}/{number}")
    return found.weaknesses(_CHECKS.get(dtype, NARROW_CHECK)) if found else ()


@cache
def examinations() -> dict[str, Examination]:
    """By problem, as in level1/19."""
    lines = files("runs.vocabulary").joinpath("weak_problems.csv").read_text(encoding="utf-8").splitlines()
    return {row["problem"]: Examination.of_row(row) for row in csv.DictReader(lines) if not row["not_examined"]}
