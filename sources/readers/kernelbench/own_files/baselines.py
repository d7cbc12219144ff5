"""`baseline_time_<mode>.json`: by level and then by the problem's file name, its figures or null."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from runs.manifests.entry import Skipped
from sources.kit.files import check_result_count
from sources.kit.reader import BadResult, ReadError
from sources.readers.kernelbench.figures import Figures, read_figures
from sources.readers.kernelbench.own_files.documents import gpu_named, read_document, shown
from sources.readers.kernelbench.own_files.problems import is_from_before_resizing
from sources.readers.kernelbench.timings import Problem, problem_named


@dataclass(frozen=True)
class Timed:
    problem: Problem
    # Their GPU is empty where the entry names none.
    figures: Figures

    @property
    def place(self) -> str:
        return f"level{self.problem.level}/{shown(self.problem.file_name)}"

    @property
    def is_from_before_resizing(self) -> bool:
        return is_from_before_resizing(self.problem.level, self.problem.number, self.problem.title)


def read_baselines(path: Path) -> list[Timed | Skipped]:
    document = read_document(path)
    if not isinstance(document, dict) or not any(key.strip().startswith("level") for key in document):
        is_evaluation = isinstance(document, dict) and any(key.isdecimal() for key in document)
        hint = "; this looks like an eval_results.json" if is_evaluation else ""
        raise ReadError(f'{path}: should be an object of levels, like {{"level1": {{...}}}}{hint}')
    check_result_count(sum(len(level) if isinstance(level, dict) else 1 for level in document.values()), path)
    found: list[Timed | Skipped] = []
    seen: set[tuple[int, int]] = set()
    for level, entries in document.items():
        name = shown(level)
        if not isinstance(entries, dict):
            found.append(Skipped(name, "it is no level: a level is an object of entries by file name"))
            continue
        for file_name, entry in entries.items():
            try:
                timed = Timed(problem_named(level.strip(), file_name.strip()), checked_figures(entry))
                if (key := (timed.problem.level, timed.problem.number)) in seen:
                    raise BadResult(f"it repeats problem {timed.problem.number} of its level")
                seen.add(key)
                found.append(timed)
            except BadResult as error:
                found.append(Skipped(f"{name}/{shown(file_name)}", shown(str(error))))
    if not found:
        raise ReadError(f"{path}: its levels hold no entries")
    return found


def checked_figures(entry: Any) -> Figures:
    """Unlike upstream's own files, a user's may give only a mean, and leave the GPU to be asked for."""
    gpu = gpu_named(entry.get("hardware")) if isinstance(entry, dict) else ""
    return replace(read_figures(entry, "unnamed", may_be_partial=True), gpu=gpu)
