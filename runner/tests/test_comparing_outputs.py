"""The comparison of two files, against the rule applied to one value at a time."""

import math
import random
import struct

import pytest

from kernelindex_runner.harness.judge import judge

FORMATS = {"fp64": "d", "fp32": "f", "fp16": "e"}
TOLERANCE = 0.01


def compare(folder, actual, expected, dtype):
    for name, values in (("actual", actual), ("expected", expected)):
        (folder / name).write_bytes(struct.pack(f"{len(values)}{FORMATS[dtype]}", *values))
    paths = {"actual_path": str(folder / "actual"), "expected_path": str(folder / "expected")}
    return judge.ask("compare", **paths, outputs=[{"shape": [len(actual)], "dtype": dtype}], tolerances=[TOLERANCE])


def needed(actual, expected, mean):
    if actual == expected or (math.isnan(actual) and math.isnan(expected)):
        return 0
    scale = abs(expected) + mean
    return abs(actual - expected) / scale if math.isfinite(actual - expected) and scale else math.inf


@pytest.mark.usefixtures("measuring_host")
def test_random_outputs_are_judged_as_the_rule_says(tmp_path):
    for seed in range(40):
        draw = random.Random(seed)
        pool = draw.choice([[0.0], [0.0, -0.0, 1.0, -300.0], [1.0, 2.0, math.nan], [5.0, math.inf, -math.inf]])
        expected = draw.choices(pool, k=draw.choice([1, 7, 50]))
        changes = [0.0, 0.5, 1.001953125, math.nan, math.inf]
        actual = [draw.choice(changes) if draw.random() < seed % 4 / 8 else value for value in expected]
        finite = [abs(value) for value in expected if math.isfinite(value)]
        pairs = list(zip(actual, expected, strict=True))
        needs = [needed(*pair, sum(finite) / max(len(finite), 1)) for pair in pairs]
        found = compare(tmp_path, actual, expected, draw.choice(list(FORMATS)))
        assert found["wrong"] == sum(each > TOLERANCE for each in needs), seed
        assert found["needed"] == [pytest.approx(max(needs))], seed
        assert found["nonFinite"] == sum(math.isfinite(theirs) and not math.isfinite(ours) for ours, theirs in pairs)
        assert found["referenceHasNan"] == any(map(math.isnan, expected)), seed
        assert found["zerosPass"] == (not any(expected)), seed
