"""`kernelbench-timing`: the reference modules, as they ran on a user's own machine."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from runs.manifests.entry import Entry
from runs.manifests.identity import make_name
from runs.manifests.implementation import ImplementationRevision, SourceFile
from runs.manifests.provenance import SourceInfo
from sources.kit import answers
from sources.kit.folders import file_at
from sources.kit.pytorch import PYTORCH, Mode, mode_named, model_implementation
from sources.kit.reader import Question, Reader, ReadError, Reading, ReadRequest
from sources.readers.kernelbench.own_files.baselines import Timed, read_baselines
from sources.readers.kernelbench.own_files.entries import Machine
from sources.readers.kernelbench.own_files.subjects import PROBLEMS, Subject, Subjects
from sources.readers.kernelbench.upstream import MODULES_FOLDER, TIMINGS_FOLDER

SOURCE = SourceInfo(slug="kernelbench-timing", name="KernelBench baselines from users' machines", kind="file")
_INDUCTOR = ("default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs")
_NAMES = ("torch", *(f"torch_compile_inductor_{option}" for option in _INDUCTOR), "torch_compile_cudagraphs")
# Only what upstream's script writes: anything else in a name, such as a host's, is no mode.
_MODES = {name: mode for name in _NAMES if (mode := mode_named(name))}
MODE = Question(
    "mode",
    "How the problems were run",
    "The file's name does not tell.",
    choices=tuple((name, mode.title) for name, mode in _MODES.items()),
)
_LEVELS = re.compile(r'\{\s*"level\d+"\s*:\s*\{')
# A browser numbers a second download of the same name.
_FILE_NAME = re.compile(r"baseline_time_(.+?)(?: ?\(\d+\))?\.json(?:\.gz|\.zst)?")


def is_own_timing_file(location: str, settings: Mapping[str, str]) -> bool:
    """A file in a KernelBench tree is read with that tree's modules and history, unless a machine is named."""
    try:
        path = Path(location).expanduser().resolve()
        if not (".json" in path.name.lower() and path.is_file()):
            return False
        roots = (root for root in path.parents if path.parent.parent == root / TIMINGS_FOLDER)
        return answers.MACHINE.key in settings or not any((root / MODULES_FOLDER).is_dir() for root in roots)
    except (OSError, RuntimeError, ValueError):
        return False


def ask(request: ReadRequest) -> list[Question]:
    path = file_at(request.location)
    return _questions(path, [found for found in read_baselines(path) if isinstance(found, Timed)])


def read(request: ReadRequest) -> Reading:
    path = file_at(request.location)
    results = read_baselines(path)
    timings = [found for found in results if isinstance(found, Timed)]
    answers.require(request, _questions(path, timings))
    if request.attachments:
        raise ReadError(f"{path}: a timing file measures KernelBench's own modules, so it takes no kernel source")
    named, stated = _mode_in_name(path), answers.stated(request, MODE.key)
    if named and stated and stated != named:
        raise ReadError(f"--set mode: the file's name says {named}, and not {stated!r}")
    mode = _MODES[named or stated]
    machine, levels = Machine(request, SOURCE), {timed.problem.level for timed in timings}
    has_former_names = any(timed.is_from_before_resizing for timed in timings)
    subjects = Subjects(request, levels, machine.observed_at, has_former_names=has_former_names)

    def convert(timed: Timed) -> Entry:
        problem = timed.problem
        subject = subjects.of(problem.level, problem.number, problem.title)
        return machine.entry(
            subject,
            _implementation(subject, mode),
            key=f"{mode.key}/level{problem.level}/{problem.number}",
            gpu=timed.figures.gpu,
            figures=timed.figures,
            project=PYTORCH,
        )

    return machine.reading(((found.place, found) if isinstance(found, Timed) else found for found in results), convert)


def _mode_in_name(path: Path) -> str | None:
    match = _FILE_NAME.fullmatch(path.name.lower())
    return match[1] if match and match[1] in _MODES else None


def _questions(path: Path, timings: Sequence[Timed]) -> list[Question]:
    mode = [] if _mode_in_name(path) else [MODE]
    gpu = [] if all(timed.figures.gpu for timed in timings) else [answers.GPU]
    return [*mode, answers.DTYPE, answers.MACHINE, *gpu, PROBLEMS, answers.OBSERVED]


def _implementation(subject: Subject, mode: Mode) -> ImplementationRevision:
    module = subject.operation.reference_file
    source = SourceFile(content_digest=module.digest) if module else None
    name = make_name(subject.operation.metadata.name, mode.key)
    return model_implementation(name, subject.operation, mode, source, licence="MIT")


READER = Reader(
    read=read,
    ask=ask,
    title="KernelBench baseline timings",
    settings=("dtype", "gpu", "machine", "mode", "observed", "problems"),
    recognises=lambda start: bool(_LEVELS.match(start.text)),
)
