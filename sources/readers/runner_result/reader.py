from datetime import UTC, datetime, timedelta

from pydantic import ValidationError

from runs.manifests.entry import InconsistentEntry
from runs.manifests.identity import digest_of_json
from runs.manifests.parse import ManifestError, describe_errors, parse_part
from runs.manifests.provenance import Provenance, SourceInfo
from runs.manifests.runner_result import RESULT_FORMAT, Result
from runs.manifests.scope import make_scope
from sources.readers.base import Question, Reader, ReadError, Reading, ReadRequest
from sources.readers.files import file_at, read_json
from sources.readers.runner_result.cleaning import cleaned
from sources.readers.runner_result.entries import build_entry
from sources.readers.runner_result.subjects import subject_of

SOURCE = SourceInfo(slug="runner-result", name="Measured with kernelindex-runner", kind="file")
# Such a result must not take the place of a measurement.
_SAYS_NOTHING_OF_THE_CODE = ("resource_exceeded", "invalid_reference", "runner_fault")


def read(request: ReadRequest) -> Reading:
    path = file_at(request.location)
    if request.attachments:
        raise ReadError(f"{path}: this file holds the source that was measured, so none can be attached")
    document = read_json(path)
    if not isinstance(document, dict) or document.get("format") != RESULT_FORMAT:
        raise ReadError(f"{path}: format: should be {RESULT_FORMAT}, as `kernelindex-runner measure` writes it")
    try:
        result = parse_part(Result, cleaned(document, is_upload=request.is_upload))
        if datetime.fromisoformat(result.measured_at) > datetime.now(UTC) + timedelta(days=1):
            raise ManifestError("measuredAt: it is in the future")
        subject = subject_of(
            result, request.find_problems(result.problem.digest), request.settings.get("implementation")
        )
        scope = make_scope("device", result.device.uuid)
        entry = build_entry(
            result,
            subject,
            source=SOURCE,
            scope=scope,
            external_id=f"{scope}/{_what_was_tried(result)}",
            record=result.without_source_text(),
            provenance=Provenance(reader="runner-result/1", machine=request.settings.get("machine")),
        )
    except ValidationError as error:
        raise ReadError(f"{path}: {describe_errors(error)}") from None
    except (ManifestError, InconsistentEntry) as error:
        raise ReadError(f"{path}: {error}") from None
    return Reading(results=[entry], total=1)


def _what_was_tried(result: Result) -> str:
    """Measuring the same again, with the same software, supersedes the earlier result."""
    files, code = [file.digest for file in result.files], result.implementation
    tried = digest_of_json([files, code.compile_mode, result.protocol.to_json(), result.software.to_json()])[-24:]
    return f"{tried}/unmeasured" if result.status in _SAYS_NOTHING_OF_THE_CODE else tried


_IMPLEMENTATION = Question("implementation", "Name of the kernel", "By default, that of its file.", is_required=False)


def ask(request: ReadRequest) -> list[Question]:
    document = read_json(file_at(request.location))
    code = document.get("implementation") if isinstance(document, dict) else None
    return [_IMPLEMENTATION] if isinstance(code, dict) and code.get("candidate") else []


READER = Reader(
    read=read, ask=ask, settings=("implementation", "machine"), title="A result of kernelindex-runner measure"
)
