"""Reads a result file that `kernelindex-runner` writes, or a folder of them."""

import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from runs.manifests.entry import Entry, InconsistentEntry
from runs.manifests.identity import digest_of_json
from runs.manifests.parse import ManifestError, describe_errors, parse_part
from runs.manifests.provenance import Provenance, SourceInfo
from runs.manifests.runner_result import RESULT_FORMAT, Result
from runs.manifests.scope import make_scope
from sources.kit.dates import is_in_future
from sources.kit.files import read_json
from sources.kit.folders import file_at, files_at
from sources.kit.privacy import names_a_home, scrub, without_homes
from sources.kit.reader import Question, Reader, ReadError, Reading, ReadRequest
from sources.readers.runner_result.entries import SAYS_NOTHING_OF_THE_CODE, build_entry
from sources.readers.runner_result.subjects import subject_in_catalog, subject_of

_MESSAGES = {"cause": 2000, "detail": 500}
SOURCE = SourceInfo(slug="runner-result", name="Measured with kernelindex-runner", kind="file")
_FORMAT_FIELD = re.compile(r'"format"\s{0,20}:\s{0,20}"kernelindex\.dev\\?/runner-result')
_IMPLEMENTATION = Question("implementation", "Name of the kernel", "By default, that of its file.", is_required=False)


def cleaned(value: Any, key: str = "", *, is_upload: bool) -> Any:
    """A result is kept whole as an artifact, so what is private has to go before it is read."""
    if isinstance(value, dict):
        return {name: cleaned(item, name, is_upload=is_upload) for name, item in value.items()}
    if isinstance(value, list):
        return [cleaned(item, key, is_upload=is_upload) for item in value]
    if not isinstance(value, str):
        return value
    if key == "text":
        # Source text is known by its digest, so it cannot be changed.
        if is_upload and names_a_home(value):
            raise ManifestError("its source code names a home directory, which is never published; take that out")
        return value
    return scrub(value)[: _MESSAGES[key]] if key in _MESSAGES else without_homes(value)


def read(request: ReadRequest) -> Reading:
    location = file_at(request.location)
    if request.attachments:
        raise ReadError(f"{location}: this file holds the source that was measured, so none can be attached")
    paths = files_at(location)
    if not paths:
        raise ReadError(f"{location}: the folder holds no file")
    if request.settings.get("implementation") and _count_candidates(paths) > 1:
        raise ReadError(f"--set implementation: {location} has several kernels, which are named after their files")
    return Reading(results=[_entry_in(path, request) for path in paths], total=len(paths))


def _entry_in(path: Path, request: ReadRequest) -> Entry:
    document = read_json(path)
    if not isinstance(document, dict) or document.get("format") != RESULT_FORMAT:
        raise ReadError(f"{path}: format: should be {RESULT_FORMAT}, as `kernelindex-runner measure` writes it")
    try:
        result = parse_part(Result, cleaned(document, is_upload=request.is_upload))
        if is_in_future(datetime.fromisoformat(result.measured_at)):
            raise ManifestError("measuredAt: it is in the future")
        title = request.settings.get("implementation")
        if result.setup:
            subject = subject_in_catalog(result, request.find_manifest, title)
        else:
            subject = subject_of(result, request.find_problems(result.problem.digest), title)
        scope = make_scope("device", result.device.uuid)
        entry = build_entry(
            result,
            subject,
            source=SOURCE,
            scope=scope,
            external_id=f"{scope}/{_what_was_tried(result)}",
            log=result.without_source_text(),
            provenance=Provenance(reader="runner-result/1", machine=request.settings.get("machine")),
        )
        return replace(entry, known_as=_known_as(result, subject.implementation.title))
    except ValidationError as error:
        raise ReadError(f"{path}: {describe_errors(error)}") from None
    except (ManifestError, InconsistentEntry) as error:
        raise ReadError(f"{path}: {error}") from None


def _what_was_tried(result: Result) -> str:
    """Measuring the same again, with the same software, supersedes the earlier result."""
    files, code = [file.digest for file in result.files], result.implementation
    if result.setup:
        # One reference serves many workloads.
        files.append(result.setup.workload)
    tried = digest_of_json([files, code.compile_mode, result.protocol.to_json(), result.software.to_json()])[-24:]
    # A result that says nothing of the code must not take the place of a measurement.
    return f"{tried}/unmeasured" if result.status in SAYS_NOTHING_OF_THE_CODE else tried


def _known_as(result: Result, title: str) -> tuple[object, ...]:
    """Not by its workload, which changes once the catalog has the problem."""
    inputs = result.setup.workload if result.setup else [[each.shape, each.dtype] for each in result.inputs]
    procedure = result.protocol
    precision = [procedure.cast_to, procedure.tf32_matmul, procedure.tf32_cudnn]
    threads = procedure.cpu_threads if result.device.kind == "cpu" else None
    return result.problem.digest, inputs, title, procedure.timer, procedure.cache_policy, precision, threads


def ask(request: ReadRequest) -> list[Question]:
    return [_IMPLEMENTATION] if _count_candidates(files_at(file_at(request.location))) == 1 else []


def _count_candidates(paths: list[Path]) -> int:
    codes = [document.get("implementation") for document in map(read_json, paths) if isinstance(document, dict)]
    return sum(isinstance(code, dict) and bool(code.get("candidate")) for code in codes)


READER = Reader(
    read=read,
    title="A result of kernelindex-runner measure",
    settings=("implementation", "machine"),
    ask=ask,
    takes_several_files=True,
    recognises=lambda start: start.is_json and bool(_FORMAT_FIELD.search(start.text)),
)
