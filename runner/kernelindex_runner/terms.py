"""From what a site says is to be measured to a request."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import Request, SourceFile
from kernelindex_runner.source_files import read_source
from kernelindex_runner.wire import CANDIDATE_NAMES, Json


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
    digests = setup["tensors"] if setup else []
    return replace(request, tensors={digest: _checked_tensor(digest, fetch_tensor(digest)) for digest in digests})


def with_candidate(request: Request, path: Path) -> Request:
    """The same problem, with the code in this file in place of the run's."""
    names = (request.setup["entryPoint"]["symbol"],) if request.setup else CANDIDATE_NAMES
    return replace(request, candidate=read_source(path, names), compile_mode=None)


def _checked_text(named: Json, texts: Mapping[str, str]) -> SourceFile:
    file = SourceFile(named["fileName"], texts.get(named["digest"], ""))
    if file.digest != named["digest"]:
        raise RunnerError(f"{file.file_name!r} arrived with the digest {file.digest}, not {named['digest']}")
    return file


def _checked_tensor(digest: str, content: bytes) -> bytes:
    if (found := f"sha256:{hashlib.sha256(content).hexdigest()}") != digest:
        raise RunnerError(f"a recorded tensor arrived with the digest {found}, not {digest}")
    return content
