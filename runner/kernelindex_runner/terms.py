"""From what a site says is to be measured to a request."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import Request, SourceFile
from kernelindex_runner.source_files import read_source
from kernelindex_runner.wire import CANDIDATE_NAMES, MAX_TENSOR_BYTES, MAX_TENSORS, Json, digest_of


def request_from(
    terms: Json, texts: Mapping[str, str], fetch_tensor: Callable[[str], bytes], **options: Any
) -> Request:
    """Checks each text and tensor against its digest. `options` are fields of the request, and override the terms."""
    setup = terms.get("setup")
    fields = {
        "problem": _checked_text(terms["problem"], texts),
        "candidate": _checked_text(terms["candidate"], texts) if terms["candidate"] else None,
        "device": terms["device"],
        "compile_mode": terms["compileMode"],
        "cast_to": terms["castTo"],
        "tolerances": terms["tolerances"],
        "tf32_matmul": terms["tf32Matmul"],
        "tf32_cudnn": terms["tf32Cudnn"],
        "warmups": terms["warmups"],
        "samples": terms["samples"],
        "time_limit_seconds": terms["timeLimitSeconds"],
        "peak_bytes_per_second": terms["peakBytesPerSecond"],
        "reads_all_inputs": terms["readsAllInputs"],
        "time_reference": True,
        "setup": setup,
    }
    # The request is made first, so that nothing is downloaded for a kind that this runner does not know.
    request = Request(**fields | options)
    return replace(request, tensors=_fetched_tensors(setup["tensors"], fetch_tensor)) if setup else request


def with_candidate(request: Request, path: Path) -> Request:
    """The same problem, with the code in this file in place of the run's."""
    names = (request.setup["entryPoint"]["symbol"],) if request.setup else CANDIDATE_NAMES
    return replace(request, candidate=read_source(path, names), compile_mode=None)


def _checked_text(named: Json, texts: Mapping[str, str]) -> SourceFile:
    file = SourceFile(named["fileName"], texts.get(named["digest"], ""))
    if file.digest != named["digest"]:
        raise RunnerError(f"{file.file_name!r} arrived with the digest {file.digest}, not {named['digest']}")
    return file


def _fetched_tensors(digests: list[str], fetch: Callable[[str], bytes]) -> dict[str, bytes]:
    if len(digests) > MAX_TENSORS:
        raise RunnerError(f"there are more than {MAX_TENSORS} recorded tensors, which is the limit")
    tensors = {}
    for digest in digests:
        tensors[digest] = fetch(digest)
        if (found := digest_of(tensors[digest])) != digest:
            raise RunnerError(f"a recorded tensor arrived with the digest {found}, not {digest}")
        if sum(map(len, tensors.values())) > MAX_TENSOR_BYTES:
            raise RunnerError(f"the recorded tensors take more than {MAX_TENSOR_BYTES >> 20} MiB, which is the limit")
    return tensors
