"""`kernelbench-eval`: each sample becomes a run, the failed ones too."""

import math
from collections.abc import Sequence

from runs.manifests.base import Metadata
from runs.manifests.entry import Entry
from runs.manifests.identity import digest_of_bytes, make_name
from runs.manifests.implementation import (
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
from runs.manifests.run import Correctness
from sources.kit import answers
from sources.readers.base import Question, Reader, Reading, ReadRequest
from sources.readers.files import file_at
from sources.readers.kernelbench.figures import Figures
from sources.readers.kernelbench.own_files.baselines import checked_figures
from sources.readers.kernelbench.own_files.documents import LEVEL_SIZES
from sources.readers.kernelbench.own_files.samples import Sample, read_samples
from sources.readers.kernelbench.upstream import Unusable
from sources.readers.kernelbench_files.entries import Machine, converted, key_of
from sources.readers.kernelbench_files.kernels import kernel_name, match_kernels
from sources.readers.kernelbench_files.subjects import PROBLEMS, Subject, Subjects
from sources.readers.runner_result.subjects import CANDIDATE_INTERFACE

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


def ask(request: ReadRequest) -> list[Question]:
    return _questions([found for found in read_samples(file_at(request.location)) if isinstance(found, Sample)])


def read(request: ReadRequest) -> Reading:
    results = read_samples(file_at(request.location))
    samples = [found for found in results if isinstance(found, Sample)]
    answers.require(request, _questions(samples))
    level, author = int(answers.stated(request, LEVEL.key)), answers.stated(request, AUTHOR.key) or DEFAULT_AUTHOR
    kernels = match_kernels(request.attachments, level, samples)
    machine, subjects = Machine(request, SOURCE), Subjects(request, {level}, has_kernels=bool(kernels))
    scope, author_key = answers.machine_scope(request), key_of(author)

    def convert(sample: Sample) -> Entry:
        subject, name = subjects.of(level, sample.problem), kernel_name(level, sample)
        kernel, error = kernels.get(name), sample.largest_error
        # Without their text, only the machine tells two people's kernels by one model apart.
        path = name if kernel else f"{scope}/{name}"
        return machine.entry(
            subject,
            _implementation(subject, author, sample, path, kernel),
            what=f"{author_key}/level{level}/{sample.problem}/{sample.number}",
            gpu=sample.gpu,
            figures=_figures(sample),
            status=sample.status,
            correctness=None if error is None else Correctness(comparator="allclose", maximum_absolute_error=error),
            remarks=[_REMARKS[sample.status]] if sample.status in _REMARKS else [],
            artifacts=(kernel,) if kernel else (),
        )

    return Reading(results=converted(results, convert), total=len(results))


def _questions(samples: Sequence[Sample]) -> list[Question]:
    gpu = [] if all(sample.gpu for sample in samples) else [answers.GPU]
    return [LEVEL, answers.DTYPE, answers.MACHINE, *gpu, AUTHOR, PROBLEMS, answers.OBSERVED]


def _figures(sample: Sample) -> Figures | float | None:
    if sample.runtime_ms is None or not sample.statistics:
        return sample.runtime_ms
    figures = checked_figures(sample.statistics)
    # Each is rounded to three significant digits.
    if not math.isclose(figures.mean, sample.runtime_ms, rel_tol=0.01):
        raise Unusable(f"it contradicts itself: runtime {sample.runtime_ms} is not its mean {figures.mean}")
    return figures


def _implementation(
    subject: Subject, author: str, sample: Sample, path: str, kernel: bytes | None
) -> ImplementationRevision:
    title = f"{author}, sample {sample.number}" if sample.number else author
    source = (
        SourceFile(content_digest=digest_of_bytes(kernel), file_name=path, size_bytes=len(kernel)) if kernel else None
    )
    return ImplementationRevision(
        metadata=Metadata(name=make_name(subject.operation.metadata.name, title), title=title),
        spec=ImplementationBody(
            project_revision=ProjectRevision(version=author),
            operation=OperationRef(spec_digest=subject.operation.digest),
            callable=EntryPoint(language="python", path=path, symbol="ModelNew.forward", interface=CANDIDATE_INTERFACE),
            support=Support(hardware_architectures=[], dtypes=[]),
            source=source,
            licensing=Licensing(),
        ),
    )


READER = Reader(
    read=read,
    ask=ask,
    title="KernelBench evaluation",
    settings=("dtype", "gpu", "implementation", "level", "machine", "observed", "problems"),
)
