"""`kernelbench-timing`: the reference modules, as they ran on a user's own machine."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from runs.manifests.base import Metadata
from runs.manifests.entry import Entry
from runs.manifests.identity import make_name
from runs.manifests.implementation import (
    BASELINE_LABELS,
    EntryPoint,
    ImplementationBody,
    ImplementationRevision,
    Licensing,
    OperationRef,
    ProjectRevision,
    SourceFile,
    Support,
)
from runs.manifests.provenance import SourceInfo
from sources.kit import answers
from sources.readers.base import Question, Reader, ReadError, Reading, ReadRequest
from sources.readers.files import file_at
from sources.readers.kernelbench.modes import EAGER, Mode, mode_named
from sources.readers.kernelbench.own_files.baselines import Timed, read_baselines
from sources.readers.kernelbench.problem_manifests import PYTORCH
from sources.readers.kernelbench.upstream import MODULES_FOLDER, TIMINGS_FOLDER
from sources.readers.kernelbench_files.entries import Machine, converted
from sources.readers.kernelbench_files.subjects import PROBLEMS, Subject, Subjects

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
    machine, subjects = Machine(request, SOURCE), Subjects(request, {timed.problem.level for timed in timings})

    def convert(timed: Timed) -> Entry:
        problem = timed.problem
        subject = subjects.of(problem.level, problem.number, problem.title)
        return machine.entry(
            subject,
            _implementation(subject, mode),
            what=f"{mode.key}/level{problem.level}/{problem.number}",
            gpu=timed.figures.gpu,
            figures=timed.figures,
            project=PYTORCH,
        )

    return Reading(results=converted(results, convert), total=len(results))


def _mode_in_name(path: Path) -> str | None:
    match = _FILE_NAME.fullmatch(path.name.lower())
    return match[1] if match and match[1] in _MODES else None


def _questions(path: Path, timings: Sequence[Timed]) -> list[Question]:
    mode = [] if _mode_in_name(path) else [MODE]
    gpu = [] if all(timed.figures.gpu for timed in timings) else [answers.GPU]
    return [*mode, answers.DTYPE, answers.MACHINE, *gpu, PROBLEMS, answers.OBSERVED]


def _implementation(subject: Subject, mode: Mode) -> ImplementationRevision:
    module = subject.operation.reference_file
    return ImplementationRevision(
        metadata=Metadata(
            name=make_name(subject.operation.metadata.name, mode.key),
            title=mode.title,
            labels=BASELINE_LABELS if mode == EAGER else None,
        ),
        spec=ImplementationBody(
            project_revision=ProjectRevision(),
            operation=OperationRef(spec_digest=subject.operation.digest),
            callable=EntryPoint(language="python", symbol="Model.forward", interface=mode.interface),
            support=Support(hardware_architectures=[], dtypes=[]),
            source=SourceFile(content_digest=module.digest) if module else None,
            licensing=Licensing(declared="MIT", concluded="MIT"),
        ),
    )


READER = Reader(
    read=read,
    ask=ask,
    title="KernelBench baseline timings",
    settings=("dtype", "gpu", "machine", "mode", "observed", "problems"),
)
