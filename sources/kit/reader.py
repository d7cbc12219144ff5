"""What every reader is given, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ValidationError

from runs.manifests.base import Manifest
from runs.manifests.entry import Entry, Skipped
from runs.manifests.operation import OperationSpec
from runs.manifests.parse import describe_errors
from runs.manifests.provenance import Provenance, SourceInfo
from runs.manifests.workload import WorkloadCase

if TYPE_CHECKING:
    from sources.kit.recognition import FileStart

M = TypeVar("M", bound=BaseModel)

# The name of the stage, how much of it is done, and its size if known.
Progress = Callable[[str, int, int | None], None]


def no_progress(stage: str, done: int, total: int | None) -> None:
    pass


class ReadError(Exception):
    """Nothing can be imported. The message names the file, the place and the cause."""


class Unreachable(ReadError):
    """The upstream did not answer. Trying again later may work."""


class NothingThere(ReadError):
    """The location can be read, and holds no results."""

    def __init__(self, message: str, revision: str | None = None) -> None:
        super().__init__(message)
        self.revision = revision or ""


class BadResult(ValueError):
    """One result cannot be published, and the others can. The message is the reason for skipping it."""


# What to catch around each result.
RESULT_ERRORS = (BadResult, ValidationError)


def reason_for(error: BadResult | ValidationError) -> str:
    return f"it does not fit a manifest: {describe_errors(error)}" if isinstance(error, ValidationError) else str(error)


def checked(shape: type[M], document: object) -> M:
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        raise BadResult(describe_errors(error)) from None


@dataclass(frozen=True)
class Question:
    """Something that a file does not say. `--set` answers it, and so does a field of the form."""

    key: str
    label: str
    help: str = ""
    # Value and label. Without any, the answer is free text.
    choices: tuple[tuple[str, str], ...] = ()
    is_required: bool = True


@dataclass(frozen=True)
class KnownProblem:
    """A KernelBench problem, in the newest revision that upstream has timed."""

    operation: OperationSpec
    workload: WorkloadCase
    # Upstream has edited it since.
    has_changed: bool


@dataclass(frozen=True, kw_only=True)
class ReadRequest:
    location: str
    # Where a reader may keep clones between imports.
    cache_dir: Path
    ref: str | None = None
    # What the files do not say: the `--set` pairs.
    settings: Mapping[str, str] = field(default_factory=dict)
    progress: Progress = no_progress
    # A manifest that is already published, by its digest.
    find_manifest: Callable[[str], Manifest | None] = lambda digest: None
    # The operations and workloads that upstream sources have published for a problem module, by its digest.
    find_problems: Callable[[str], Sequence[tuple[OperationSpec, WorkloadCase]]] = lambda digest: ()
    # KernelBench's problems of one level, by their number.
    find_level: Callable[[int], Mapping[int, KnownProblem]] = lambda level: {}
    # Kernel source that came with the results, by file name.
    attachments: Mapping[str, bytes] = field(default_factory=dict)
    # From a user, and not from the operator.
    is_upload: bool = False
    # Stands in for the date of a file that has none.
    now: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Every upstream result, as an entry or as skipped.

    `results` is consumed while the catalog is locked, so downloads and other slow work happen before.
    """

    results: Iterable[Entry | Skipped]
    total: int
    revision: str = ""
    # All that upstream had at one commit, and not just some of its files.
    is_whole: bool = False
    # How many results were not asked for, by the reason. There can be millions, so they are never listed.
    left_out: Mapping[str, int] = field(default_factory=dict)
    # Whether it would have given the result with this external id, had upstream still listed it.
    covers: Callable[[str], bool] = lambda external_id: True
    # Whether a run that it covers and lacks came from an older file, which upstream still has and it did not read.
    passes_over: Callable[[str, Provenance], bool] = lambda external_id, provenance: False
    # Whole sentences that the operator should read, although the import works. They name no path of this machine.
    notices: Sequence[str] = ()
    # Making `results` calls no function of the request, so it can go on while the database is busy.
    may_read_ahead: bool = False


@dataclass(frozen=True, kw_only=True)
class Reader:
    read: Callable[[ReadRequest], Reading]
    # The default location, for a reader that has one.
    upstream: str | None = None
    # What an upstream's runs are credited to. A reader that has it is imported on a schedule.
    source: SourceInfo | None = None
    settings: tuple[str, ...] = ()
    # For a format that people upload: its name in words, and what this file leaves unsaid.
    title: str = ""
    ask: Callable[[ReadRequest], Sequence[Question]] = lambda request: ()
    # Whether an upload is in this format, and whether several files can make up one upload.
    recognises: Callable[["FileStart"], bool] = lambda start: False
    takes_several_files: bool = False
    # It recognises so much that it is asked only about files that no other reader knows.
    is_last_resort: bool = False
    # Files of the same tool that cannot be uploaded: what to tell the sender, and how to know one.
    near_misses: Mapping[str, Callable[["FileStart"], bool]] = field(default_factory=dict)
    # From a location to its newest revision, in one cheap request; None where that cannot be told.
    current_revision: Callable[[str], str | None] | None = None
