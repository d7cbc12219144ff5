"""The kernel source that came with an evaluation."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from runs.manifests.intake import IntakeError, decode_text
from sources.kit.privacy import without_homes
from sources.readers.base import ReadError
from sources.readers.kernelbench.own_files.documents import shown
from sources.readers.kernelbench.own_files.samples import Sample

MAX_KERNEL_BYTES = 1_000_000
_KERNELBENCH_NAME = re.compile(r"level_\d+_problem_\d+_sample_\d+_kernel\.py")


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
    try:
        text = decode_text(content).replace("\r\n", "\n").replace("\r", "\n")
    except IntakeError as error:
        raise ReadError(f"{name}: {error}") from None
    if not text.strip() or "\0" in text:
        raise ReadError(f"{name}: it is empty, or is not source text")
    return without_homes(text).encode()
