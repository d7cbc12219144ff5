"""Upstream's dataset: which of its files are read, and the runs that they give."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from kernelindex.lib.text import printable
from runs.manifests.entry import Entry, Skipped
from runs.manifests.identity import make_name
from runs.manifests.provenance import Provenance, SourceInfo
from runs.manifests.workload import WorkloadCase
from sources.kit.folders import MAX_DATASET_FILES, DataFile, check_file_count, walk
from sources.kit.reader import RESULT_ERRORS, BadResult, Progress, ReadError, no_progress, reason_for
from sources.readers.flashinfer.documents import Definition, Solution, Trace, TraceSubject, Workload, WorkloadLine
from sources.readers.flashinfer.entries import environment_of, trace_entry
from sources.readers.flashinfer.json_items import JsonItem, items_in
from sources.readers.flashinfer.lookup import ByName
from sources.readers.flashinfer.names import as_artifact, external_id
from sources.readers.flashinfer.operations import operation_of, workload_of
from sources.readers.flashinfer.protocols import protocol_of
from sources.readers.flashinfer.solutions import Code, code_of

FOLDERS = ("definitions", "workloads", "solutions", "traces")
_WORKLOAD_DIFFERS = "The dataset lists this workload's uuid with other axes or inputs. Those shown are the trace's own."


def is_data_file(name: str) -> bool:
    path = PurePosixPath(name)
    return (
        path.suffix.lower() in (".json", ".jsonl")
        and path.parts[0] in FOLDERS
        and not any(part.startswith(".") for part in path.parts)
    )


def files_in_folder(location: str) -> list[DataFile]:
    root = Path(os.path.expanduser(location))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    try:
        present = {path.name for path in root.iterdir() if not path.name.startswith(".")}
        if present and present.isdisjoint(FOLDERS):
            raise ReadError(f"{location}: has none of {', '.join(FOLDERS)}; name the folder that holds them")
        names = [
            Path(parent, name).relative_to(root).as_posix()
            for folder in present.intersection(FOLDERS)
            for parent, _, files in walk(root / folder)
            for name in files
        ]
    except OSError as error:
        raise ReadError(
            f"{error.filename}: {error.strerror}; name a dataset's address, or a folder with {', '.join(FOLDERS)}"
        ) from None
    names = sorted(filter(is_data_file, names))
    check_file_count(len(names), location, MAX_DATASET_FILES)
    return [DataFile.at(name, root / name) for name in names]


def convert(
    files: Sequence[DataFile], source: SourceInfo, provenance: Provenance, progress: Progress = no_progress
) -> list[Entry | Skipped]:
    """One result for each trace, and one for each other item that cannot be read."""
    dataset = _Dataset(source, provenance)
    results: list[Entry | Skipped] = []
    traces_last = sorted(files, key=lambda file: file.folder == "traces")
    for done, file in enumerate(traces_last, 1):
        for item in items_in(file):
            try:
                if file.folder == "traces":
                    results.append(dataset.entry_of(item))
                else:
                    dataset.add(file, item)
            except RESULT_ERRORS as error:
                results.append(_skipped(item, reason_for(error), is_trace=file.folder == "traces"))
        progress("Reading files", done, len(files))
    return results


def _skipped(item: JsonItem, reason: str, *, is_trace: bool) -> Skipped:
    known_as = ""
    with suppress(BadResult):
        known_as = external_id(item.read_as(TraceSubject)) if is_trace else ""
    return Skipped(printable(item.place[:500]), printable(reason[:500]), known_as, is_unnamed=is_trace and not known_as)


class _Dataset:
    def __init__(self, source: SourceInfo, provenance: Provenance) -> None:
        self._source, self._provenance = source, provenance
        self._definitions, self._solutions = ByName(Definition), ByName(Solution)
        self._listed: dict[tuple[str, str | None], list[Workload]] = defaultdict(list)
        # Many traces share each of these, so each is built and hashed once.
        self._operation = cache(lambda name: operation_of(self._definition(name), source.slug))
        self._reference = cache(lambda name: as_artifact(self._definition(name).reference))
        self._code = cache(self._build_code)
        self._workloads: dict[tuple[str, str], WorkloadCase] = {}

    def add(self, file: DataFile, item: JsonItem) -> None:
        if file.folder == "definitions":
            self._definitions.add(file.name, item)
        elif file.folder == "solutions":
            self._solutions.add(file.name, item)
        else:
            line = item.read_as(WorkloadLine)
            self._listed[line.definition, line.workload.uuid].append(line.workload)

    def entry_of(self, item: JsonItem) -> Entry:
        if isinstance(item.value, dict) and "workload" in item.value and item.value.get("evaluation") is None:
            raise BadResult("it is a workload without an evaluation")
        trace = item.read_as(Trace)
        operation, key = self._operation(trace.definition), (trace.definition, repr(trace.workload))
        if key not in self._workloads:
            self._workloads[key] = workload_of(trace.workload, self._definition(trace.definition), operation)
        workload, code = self._workloads[key], self._code(trace.definition, trace.solution)
        gpu = environment_of(trace.evaluation.environment).spec.hardware.name
        listed = self._listed.get((trace.definition, trace.workload.uuid))
        differs = trace.workload.uuid and listed and trace.workload not in listed
        return trace_entry(
            trace,
            name=make_name(self._source.slug, trace.solution, workload.metadata.name),
            title=f"{trace.definition} · {trace.solution} · {gpu}",
            operation=operation,
            workload=workload,
            code=code,
            reference=self._reference(trace.definition),
            protocol=protocol_of(trace.evaluation),
            source=self._source,
            external_id=external_id(trace),
            provenance=self._provenance,
            last_remark=_WORKLOAD_DIFFERS if differs else None,
        )

    def _definition(self, name: str) -> Definition:
        if definition := self._definitions.find(name):
            return definition
        raise BadResult(f"its definition {name} is not under definitions/")

    def _build_code(self, definition: str, name: str) -> Code:
        solution = self._solutions.find(name, definition)
        return code_of(name, solution, self._operation(definition), self._source.licence)
