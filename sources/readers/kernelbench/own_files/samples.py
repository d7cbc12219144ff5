"""`eval_results.json`: by problem number, one result (the older layout) or a list of them."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runs.manifests.entry import Skipped
from runs.manifests.run import Status
from sources.kit.files import check_result_count
from sources.kit.reader import BadResult, ReadError
from sources.readers.kernelbench.figures import LONGEST_MS, SHORTEST_MS
from sources.readers.kernelbench.own_files.documents import gpu_named, read_document, shown

_NUMBER = re.compile(r"\s*0*[1-9][0-9]{0,5}\s*")
_MOST_SAMPLES = 1_000_000
# Frozen: they decide a run's status, which is in its digest.
_ERRORS = ("compilation_error", "runtime_error", "cuda_error", "other_error", "error")


@dataclass(frozen=True, kw_only=True)
class Sample:
    """One kernel's result. Its error messages stay behind: they quote source, paths and hosts."""

    problem: int
    number: int
    is_compiled: bool
    is_correct: bool
    status: Status
    # None unless it is correct and was timed.
    runtime_ms: float | None = None
    # As written; `read_figures` checks them.
    statistics: Any = None
    gpu: str = ""
    largest_error: float | None = None

    @property
    def place(self) -> str:
        return f"problem {self.problem}, sample {self.number}"

    @property
    def is_excessive(self) -> bool:
        return self.status == "suspected_reward_hack"


def read_samples(path: Path) -> list[Sample | Skipped]:
    document = read_document(path)
    if not isinstance(document, dict) or not any(map(_is_problem_number, document)):
        is_timing = isinstance(document, dict) and any(key.startswith("level") for key in document)
        hint = "; this looks like a baseline timing file" if is_timing else ""
        raise ReadError(f'{path}: should be an object of results by problem number, like {{"1": [...]}}{hint}')
    listed = {key: value if isinstance(value, list) else [value] for key, value in document.items()}
    check_result_count(sum(len(results) or 1 for results in listed.values()), path)
    found: list[Sample | Skipped] = []
    seen: set[str] = set()
    for key, results in listed.items():
        if not results:
            found.append(Skipped(f"problem {shown(key)}", "its list of results is empty"))
        name = shown(key)
        for position, result in enumerate(results):
            try:
                sample = _read_sample(key, position, result)
                if sample.place in seen:
                    raise BadResult(f"it repeats {sample.place}")
                seen.add(sample.place)
                found.append(sample)
            except BadResult as error:
                found.append(Skipped(f"problem {name}, result {position + 1}", str(error)))
    return found


def _is_problem_number(key: str) -> bool:
    return len(key) < 20 and bool(_NUMBER.fullmatch(key))


def _read_sample(key: str, position: int, result: Any) -> Sample:
    if not _is_problem_number(key):
        raise BadResult("its key is not a problem number")
    if not isinstance(result, dict):
        raise BadResult("it is not an object with compiled, correctness and runtime")
    number = result.get("sample_id", position)
    if type(number) is not int or not 0 <= number < _MOST_SAMPLES:
        raise BadResult(f"sample_id is not a whole number from 0 to {_MOST_SAMPLES - 1:,}")
    is_compiled, is_correct = _flag(result, "compiled"), _flag(result, "correctness")
    if is_correct and not is_compiled:
        raise BadResult("it contradicts itself: correct, and not compiled")
    metadata, statistics = _object(result.get("metadata")), result.get("runtime_stats")
    return Sample(
        problem=int(key.strip()),
        number=number,
        is_compiled=is_compiled,
        is_correct=is_correct,
        status=_status(is_compiled, is_correct, metadata),
        runtime_ms=_mean_time(result.get("runtime"), _object(statistics).get("mean")) if is_correct else None,
        statistics=statistics,
        gpu=gpu_named(_object(statistics).get("hardware")) or gpu_named(metadata.get("hardware")),
        largest_error=_largest(metadata.get("max_difference")),
    )


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _flag(result: dict[str, Any], name: str) -> bool:
    value = result.get(name)
    if not isinstance(value, bool):
        raise BadResult(f"{name} is {'neither true nor false' if name in result else 'missing'}")
    return value


def _mean_time(written_runtime: Any, written_mean: Any) -> float | None:
    """KernelBench writes it twice, each rounded to three significant digits."""
    runtime, mean = _runtime(written_runtime), _runtime(written_mean)
    if runtime and mean and not math.isclose(runtime, mean, rel_tol=0.01):
        raise BadResult(f"it contradicts itself: runtime {runtime} is not its mean {mean}")
    return runtime or mean


def _runtime(value: Any) -> float | None:
    if value is None or value == -1:
        return None
    if type(value) not in (int, float) or not SHORTEST_MS <= value <= LONGEST_MS:
        raise BadResult("runtime is not a number of milliseconds between a nanosecond and a million seconds")
    return float(value)


def _status(is_compiled: bool, is_correct: bool, metadata: dict[str, Any]) -> Status:
    if is_correct:
        return "suspected_reward_hack" if metadata.get("excessive_speedup") else "passed"
    if not is_compiled:
        return "compile_error"
    if "OutOfMemory" in str(metadata.get("runtime_error_name")):
        return "resource_exceeded"
    if any(name in metadata for name in _ERRORS):
        return "runtime_error"
    return "incorrect_shape" if "shape mismatch" in str(metadata.get("correctness_issue")) else "incorrect_numerical"


def _largest(differences: Any) -> float | None:
    """They are numbers written as text, and `nan` where the output had one."""
    try:
        numbers = [float(text) for text in differences] if isinstance(differences, list) else []
    except (TypeError, ValueError):
        return None
    return max(numbers) if numbers and all(0 <= number < math.inf for number in numbers) else None
