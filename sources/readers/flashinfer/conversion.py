"""From files to entries, wherever the files came from and whichever source publishes them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pydantic import ValidationError

from runs.manifests.entry import Entry, Skipped
from runs.manifests.parse import describe_errors
from runs.manifests.provenance import Provenance, SourceInfo
from sources.readers.base import Progress, no_progress
from sources.readers.flashinfer.documents import Trace, TraceSubject
from sources.readers.flashinfer.entries import EntryBuilder
from sources.readers.flashinfer.json_items import Record, records_in
from sources.readers.flashinfer.layout import DataFile, Unusable
from sources.readers.flashinfer.library import Library
from sources.readers.flashinfer.names import external_id
from sources.readers.flashinfer.texts import printable


def convert(
    files: Sequence[DataFile], source: SourceInfo, provenance: Provenance, progress: Progress = no_progress
) -> list[Entry | Skipped]:
    """One result for each trace, and one for each other record that cannot be read."""
    library = Library()
    builder = EntryBuilder(library, source, provenance)
    results: list[Entry | Skipped] = []
    traces_last = sorted(files, key=lambda file: file.folder == "traces")
    for done, file in enumerate(traces_last, 1):
        results += _convert_traces(file, builder) if file.folder == "traces" else _shelve(file, library)
        progress("Reading files", done, len(files))
    return results


def _shelve(file: DataFile, library: Library) -> Iterator[Skipped]:
    for record in records_in(file):
        try:
            library.add(file, record)
        except Unusable as error:
            yield Skipped(printable(record.place), printable(str(error)))


def _convert_traces(file: DataFile, builder: EntryBuilder) -> Iterator[Entry | Skipped]:
    for record in records_in(file):
        try:
            yield builder.entry_of(_trace(record))
        except Unusable as error:
            yield _skipped_trace(record, str(error))
        except ValidationError as error:
            yield _skipped_trace(record, f"it does not fit a manifest: {describe_errors(error)}")


def _trace(record: Record) -> Trace:
    if isinstance(record.value, dict) and "workload" in record.value and record.value.get("evaluation") is None:
        raise Unusable("it is a workload without an evaluation")
    return record.read_as(Trace)


def _skipped_trace(record: Record, reason: str) -> Skipped:
    known_as = ""
    with suppress(Unusable):
        known_as = external_id(record.read_as(TraceSubject))
    return Skipped(printable(record.place), printable(reason), known_as, is_unnamed=not known_as)
