"""Why a score may not mean what it seems to."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from django.template.defaultfilters import pluralize

from runs.manifests.entry import Skipped
from runs.vocabulary.gpus import hardware_named, model_key
from sources.kit.reader import KnownProblem
from sources.readers.kernelbench.own_files.documents import LEVEL_SIZES
from sources.readers.kernelbench.own_files.problems import is_another_problem
from sources.readers.kernelbench.own_files.samples import Sample
from sources.scoring.baselines import Baseline
from sources.scoring.scores import IMPLAUSIBLE, Row

_MOST_NAMED = 20
# As in gemini_level2_run and codex_l2.
_LEVEL_IN_NAME = re.compile(r"(?<![a-z0-9])(?:level[ _-]?|l)([1-4])(?![a-z0-9])", re.IGNORECASE)
# These can put a whole score in doubt, so a page never folds them away, and a printed table has them under it.
_GRAVE = {"other_gpu", "other_host", "other_precision", "other_revision", "other_level", "beyond_level"}


@dataclass(frozen=True)
class Doubt:
    code: str
    message: str
    # Those that it singles out.
    problems: Sequence[int] = ()

    @property
    def is_grave(self) -> bool:
        return self.code in _GRAVE

    def __str__(self) -> str:
        if not self.problems:
            return self.message
        more = f" and {len(self.problems) - _MOST_NAMED:,} more" if len(self.problems) > _MOST_NAMED else ""
        numbers = ", ".join(map(str, self.problems[:_MOST_NAMED]))
        return f"{self.message} Problem{pluralize(self.problems)} {numbers}{more}."


def about_conditions(rows: Sequence[Row], baseline: Baseline, dtype: str) -> Iterator[Doubt]:
    pairs = [(row.problem, row.sample, row.reference) for row in rows if row.sample and row.reference]
    gpus = {(sample.gpu, reference.gpu) for _, sample, reference in pairs if sample.gpu and reference.gpu}
    if apart := [pair for pair in gpus if len({model_key(hardware_named(name)) for name in pair}) > 1]:
        ours, theirs = (_listed(names) for names in zip(*apart, strict=True))
        message = f"The kernels ran on {ours} and the baseline on {theirs}, so the speed-ups also compare the GPUs."
        yield Doubt("other_gpu", message)
    elif any(sample.runtime_ms and not (sample.gpu and reference.gpu) for _, sample, reference in pairs):
        yield Doubt("gpu_unknown", "Some timings name no GPU, so the baseline may be from another.")
    if baseline.host:
        yield Doubt(
            "other_host",
            f"The baseline was timed on another host ({baseline.host}). Hosts differ even with the same GPU; "
            "time the baseline on your own machine for a score to quote.",
        )
    else:
        message = "Neither file names its host. The speed-ups hold only if both are from one machine."
        yield Doubt("host_unknown", message)
    if not dtype or not any(reference.dtype for reference in baseline.references.values()):
        message = "The files record no precision. State both, so that they can be checked to match."
        if baseline.host:
            usual = [reference.dtype for reference in baseline.references.values()]
            message = f"The file records no precision. The baseline is in {max(usual, key=usual.count) or 'its own'}."
        yield Doubt("precision_unknown", message)
    elif others := {number: ref.dtype for number, _, ref in pairs if ref.dtype not in ("", dtype)}:
        message = f"The kernels ran in {dtype} and the baseline in {_listed(others.values())}."
        yield Doubt("other_precision", message, list(others) if len(others) < len(pairs) / 2 else [])


def about_problems(
    level: int, rows: Sequence[Row], baseline: Baseline, known: Mapping[int, KnownProblem]
) -> Iterator[Doubt]:
    tried = [row for row in rows if row.sample]
    if baseline.host:
        changed, since = baseline.changed, "since the baseline was timed"
    else:
        # A file has no date, so any problem that upstream is known to have edited is in doubt.
        changed = frozenset(number for number, problem in known.items() if problem.has_changed)
        since = "at some time, perhaps between your two files"
    if problems := [row.problem for row in tried if row.problem in changed]:
        message = f"Upstream has changed problems {since}, so the two may have done different work."
        yield Doubt("problem_changed", message, problems)
    if baseline.is_from_before_resizing(level):
        yield Doubt(
            "other_revision",
            "The baseline's names are from before KernelBench resized its problems in July 2025. "
            "The speed-ups hold only if the evaluation is of that version too.",
        )
    titles = {row.problem: row.reference.title for row in tried if row.reference}
    usual = {number: problem.operation.title for number, problem in known.items()}
    if problems := [n for n, title in titles.items() if is_another_problem(level, n, title, usual.get(n))]:
        message = (
            "Under one number, the baseline has a different problem from today's KernelBench. "
            "Its speed-up holds only if the evaluation ran that problem too."
        )
        yield Doubt("other_name", message, problems)
    if problems := [row.problem for row in rows if row.sample and row.sample.runtime_ms and not row.runtime_ms]:
        message = "No GPU launches a kernel in so short a time. It gives no speed-up, and misses every fast_p."
        yield Doubt("faster_than_possible", message, problems)
    if problems := [row.problem for row in tried if row.is_implausible]:
        message = (
            f"A speed-up above {IMPLAUSIBLE}×, here or by KernelBench's own check, often means that the kernel "
            "skips work. It is counted; read the kernel."
        )
        yield Doubt("implausible", message, problems)
    if problems := [row.problem for row in rows if not row.reference]:
        message = "Problems without a usable baseline are left out of fast_p and the geometric mean."
        cause = f" In the timing file, {baseline.left_out}." if baseline.left_out else ""
        yield Doubt("no_baseline", message + cause, problems)
    if problems := [row.problem for row in rows if row.sample and row.sample.is_correct and not row.sample.runtime_ms]:
        yield Doubt("not_timed", "A correct kernel without a time has no speed-up, and misses every fast_p.", problems)


def about_level(level: int, samples: Sequence[Sample], file_name: str) -> Iterator[Doubt]:
    """A file does not state its level, so its name and its last problem are the only signs of a wrong one."""
    size, present = LEVEL_SIZES[level], {sample.problem for sample in samples}
    if beyond := sorted(number for number in present if number > size):
        message = f"This level has {size} problems, and results beyond them are left out. Is the level right?"
        yield Doubt("beyond_level", message, beyond)
    named = [int(digit) for digit in _LEVEL_IN_NAME.findall(file_name)]
    smaller = [other for other, its_size in LEVEL_SIZES.items() if its_size == max(present) < size]
    question = f"but it was scored as level {level}. Is the level right?"
    if named and level not in named:
        yield Doubt("other_level", f"The name of the file or its folder suggests level {named[0]}, {question}")
    elif smaller and not named:
        yield Doubt("other_level", f"The file ends at problem {max(present)}, as level {smaller[0]} does, {question}")


def about_file(rows: Sequence[Row], samples: Sequence[Sample], skipped: Sequence[Skipped]) -> Iterator[Doubt]:
    present = {sample.problem for sample in samples}
    if later := [row.problem for row in rows if not row.sample and row.problem in present]:
        yield Doubt("no_first_sample", "A problem without a sample 0 counts as missing.", later)
    for result in skipped[:_MOST_NAMED]:
        yield Doubt("unreadable", f"Left out {result.item}: {result.reason}.")
    if len(skipped) > _MOST_NAMED:
        yield Doubt("unreadable", f"Left out {len(skipped) - _MOST_NAMED:,} more results that cannot be read.")


def _listed(names: Iterable[str]) -> str:
    return " and ".join(sorted(set(names))[:4])
