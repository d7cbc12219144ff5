"""The rule by which another benchmark passed a run. It never makes an output pass here."""

from kernelindex_runner.children.compare import saved_outputs
from kernelindex_runner.wire import Json


def meets_published_tolerance(actual_path: str, expected_path: str, outputs: list[Json], rule: Json) -> Json:
    """In each output, the share `matchedRatio` of the values is within `absolute + relative * |expected|`."""
    for ours, theirs in zip(saved_outputs(actual_path, outputs), saved_outputs(expected_path, outputs), strict=True):
        matched = 0
        for (_, actual), (_, expected) in zip(ours.slices(), theirs.slices(), strict=True):
            close = actual.double().isclose(expected.double(), rule["relative"], rule["absolute"], equal_nan=True)
            matched += int(close.sum())
        if matched < rule["matchedRatio"] * ours.count:
            return {"meets": False}
    return {"meets": True}
