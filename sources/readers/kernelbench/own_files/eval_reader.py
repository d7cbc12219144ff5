"""`kernelbench-eval`: each sample becomes a run, the failed ones too."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from runs.manifests.entry import Entry
from runs.manifests.implementation import ImplementationRevision
from runs.manifests.provenance import SourceInfo
from runs.manifests.run import Correctness
from sources.kit import answers, build
from sources.kit.attachments import MAX_KERNEL_BYTES, decode_source
from sources.kit.folders import file_at
from sources.kit.privacy import without_homes
from sources.kit.pytorch import candidate_entry_point
from sources.kit.reader import Question, Reader, ReadError, Reading, ReadRequest
from sources.readers.kernelbench.figures import Figures
from sources.readers.kernelbench.own_files.baselines import checked_figures
from sources.readers.kernelbench.own_files.documents import LEVEL_SIZES, shown
from sources.readers.kernelbench.own_files.entries import Machine, key_of
from sources.readers.kernelbench.own_files.samples import Sample, read_samples
from sources.readers.kernelbench.own_files.subjects import PROBLEMS, Subject, Subjects

_KERNELBENCH_NAME = re.compile(r"level_\d+_problem_\d+_sample_\d+_kernel\.py")
SOURCE = SourceInfo(slug="kernelbench-eval", name="KernelBench evaluations", kind="file")
DEFAULT_AUTHOR = "Generated kernel"
LEVEL = Question(
    "level",
    "Level",
    "Problem numbers start again in each level.",
    choices=tuple((str(level), f"Level {level}") for level in LEVEL_SIZES),
)
AUTHOR = Question(
    "implementation",
    "Who or what wrote the kernels",
    f"A model, an agent or a person; by default “{DEFAULT_AUTHOR}”. A later file under the same name and machine "
    "supersedes this one.",
    is_required=False,
)
_REMARKS = {
    "compile_error": "KernelBench also reports a kernel as not compiled if it was never generated, crashed or hung.",
    "suspected_reward_hack": "KernelBench flagged this speed-up as excessive, so the run is not ranked.",
}


def kernel_name(level: int, sample: Sample) -> str:
    return f"level_{level}_problem_{sample.problem}_sample_{sample.number}_kernel.py"


def match_kernels(attachments: Mapping[str, bytes], level: int, samples: Sequence[Sample]) -> dict[str, bytes]:
    """The text to publish, by the `kernel_name` of its sample."""
    wanted = dict.fromkeys(kernel_name(level, sample) for sample in samples)
    example = next(iter(wanted), "level_1_problem_19_sample_0_kernel.py")
    kernels: dict[str, bytes] = {}
    for given, content in attachments.items():
        name = PurePosixPath(given.replace("\\", "/")).name
        is_the_only_one = len(wanted) == len(attachments) == 1 and not _KERNELBENCH_NAME.fullmatch(name)
        key = example if is_the_only_one else name
        if key not in wanted:
            raise ReadError(
                f"{shown(name)}: it matches no sample of this level {level} evaluation; "
                f"name each kernel as KernelBench does, such as {example}"
            )
        if key in kernels:
            raise ReadError(f"{shown(name)}: it is attached twice")
        kernels[key] = _public_text(shown(name), content)
    return kernels


def _public_text(name: str, content: bytes) -> bytes:
    if len(content) > MAX_KERNEL_BYTES:
        raise ReadError(f"{name}: it is larger than {MAX_KERNEL_BYTES // 10**6} MB, which is the limit for a kernel")
    text = decode_source(name, content).replace("\r\n", "\n").replace("\r", "\n")
    return without_homes(text).encode()


def ask(request: ReadRequest) -> list[Question]:
    return _questions([found for found in read_samples(file_at(request.location)) if isinstance(found, Sample)])


def read(request: ReadRequest) -> Reading:
    results = read_samples(file_at(request.location))
    samples = [found for found in results if isinstance(found, Sample)]
    answers.require(request, _questions(samples))
    level, author = int(answers.stated(request, LEVEL.key)), answers.stated(request, AUTHOR.key) or DEFAULT_AUTHOR
    kernels = match_kernels(request.attachments, level, samples)
    machine = Machine(request, SOURCE)
    subjects = Subjects(request, {level}, machine.observed_at, has_kernels=bool(kernels))
    author_key = key_of(author)

    def convert(sample: Sample) -> Entry:
        subject, name = subjects.of(level, sample.problem), kernel_name(level, sample)
        kernel, error = kernels.get(name), sample.largest_error
        # Without their text, only the machine tells two people's kernels by one model apart.
        path = name if kernel else f"{machine.scope}/{name}"
        return machine.entry(
            subject,
            _implementation(subject, author, sample, path, kernel),
            key=f"{author_key}/level{level}/{sample.problem}/{sample.number}",
            gpu=sample.gpu,
            figures=_figures(sample),
            status=sample.status,
            correctness=None if error is None else Correctness(comparator="allclose", maximum_absolute_error=error),
            remarks=[_REMARKS[sample.status]] if sample.status in _REMARKS else [],
            kernel=kernel,
        )

    return machine.reading(((found.place, found) if isinstance(found, Sample) else found for found in results), convert)


def _questions(samples: Sequence[Sample]) -> list[Question]:
    gpu = [] if all(sample.gpu for sample in samples) else [answers.GPU]
    return [LEVEL, answers.DTYPE, answers.MACHINE, *gpu, AUTHOR, PROBLEMS, answers.OBSERVED]


def _figures(sample: Sample) -> Figures | None:
    if sample.runtime_ms is None:
        return None
    statistics = sample.statistics or {}
    if isinstance(statistics, dict) and statistics.get("mean") is None:
        statistics = statistics | {"mean": sample.runtime_ms}
    return checked_figures(statistics)


def _implementation(
    subject: Subject, author: str, sample: Sample, path: str, kernel: bytes | None
) -> ImplementationRevision:
    title = f"{author}, sample {sample.number}" if sample.number else author
    about = build.metadata(subject.operation.metadata.name, title, title=title)
    source = build.source_file(kernel, path) if kernel else None
    return build.implementation(about, subject.operation, candidate_entry_point(path), version=author, source=source)


READER = Reader(
    read=read,
    ask=ask,
    title="KernelBench evaluation",
    settings=("dtype", "gpu", "implementation", "level", "machine", "observed", "problems"),
    recognises=lambda start: start.has_keys("compiled", "correctness"),
)
