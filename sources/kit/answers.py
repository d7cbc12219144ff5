"""What people say about their own files, through `--set` or a form. Every such reader asks in these words."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from runs.manifests.protocol import BenchmarkProtocol
from runs.manifests.provenance import Provenance
from runs.manifests.scope import make_scope, with_scope
from runs.search.facets import DTYPES
from sources.readers.base import Question, ReadError, ReadRequest

MAX_ANSWER = 100
GPU = Question("gpu", "GPU", "As nvidia-smi or PyTorch prints it, such as NVIDIA H100 PCIe.")
MACHINE = Question(
    "machine", "Machine", "A public name for it, and not its host name. Results under one name are ranked together."
)
DTYPE = Question("dtype", "Precision", choices=tuple((name, name) for name in ("fp32", "bf16", "fp16", "fp64")))
OBSERVED = Question("observed", "Date of the measurement", "Such as 2026-03-05, if you know it.", is_required=False)


def require(request: ReadRequest, questions: Iterable[Question]) -> None:
    """Raises a ReadError that names every answer which is missing, or the first that cannot be used."""
    missing = []
    for question in questions:
        answer, values = stated(request, question.key), [value for value, _ in question.choices]
        if question.is_required and not answer:
            missing.append(f"--set {question.key}={'|'.join(values) or question.key.upper()}")
        elif len(answer) > MAX_ANSWER or not answer.isprintable():
            raise ReadError(f"--set {question.key}: it should be plain text of at most {MAX_ANSWER} characters")
        elif answer and values and answer not in values:
            raise ReadError(f"--set {question.key}: {answer!r} is none of {', '.join(values)}")
    if missing:
        raise ReadError(f"{request.location}: the file does not say all that a run needs; add {' '.join(missing)}")


def stated(request: ReadRequest, key: str) -> str:
    answer = " ".join(request.settings.get(key, "").split())
    return DTYPES.get(answer.lower().removeprefix("torch."), answer) if key == DTYPE.key else answer


def observed_at(request: ReadRequest) -> datetime:
    return read_instant(text) if (text := stated(request, OBSERVED.key)) else request.now


def provenance_of(request: ReadRequest, reader: str, *, is_dated: bool = False) -> Provenance:
    """`is_dated` where the file itself says when it was measured."""
    undated = not (is_dated or stated(request, OBSERVED.key))
    remarks = ("The file names no date, so “observed” is when it was received.",) if undated else ()
    return Provenance(reader=reader, machine=stated(request, MACHINE.key) or None, undated=undated, remarks=remarks)


def machine_scope(request: ReadRequest) -> str:
    """It begins every external id of the file, so that a result supersedes only one from the same machine."""
    return make_scope("machine", stated(request, MACHINE.key).casefold())


def on_machine(request: ReadRequest, protocol: BenchmarkProtocol) -> BenchmarkProtocol:
    return with_scope(protocol, machine_scope(request))


def read_instant(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ReadError(
            f"--set observed: {text!r} is no date such as 2026-03-05, or instant such as 2026-03-05T08:38:15Z"
        ) from None
    if moment.year < 1970:
        raise ReadError(f"--set observed: {text!r} is before 1970")
    # A mistyped year would outrank every later timing. A day allows for time zones.
    if moment > datetime.now(UTC) + timedelta(days=1):
        raise ReadError(f"--set observed: {text!r} is in the future")
    return moment
