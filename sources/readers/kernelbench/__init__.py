"""KernelBench's baseline timings. `own_files` reads the evaluations and timings that people bring."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from kernelindex.lib.text import printable
from runs.manifests.entry import Entry, Skipped
from runs.manifests.identity import digest_of_bytes
from sources.kit.git import Revision, remote_head
from sources.kit.reader import RESULT_ERRORS, BadResult, Reader, Reading, ReadRequest, reason_for
from sources.readers.kernelbench.checkout import Checkout, open_checkout
from sources.readers.kernelbench.entries import TimedProblem, build_entry
from sources.readers.kernelbench.figures import read_figures
from sources.readers.kernelbench.module import Signature, read_signature
from sources.readers.kernelbench.module.values import Unreadable
from sources.readers.kernelbench.origins import SETTING_NAMES, Origins, Settings, read_settings
from sources.readers.kernelbench.own_files.eval_reader import READER as EVAL_READER
from sources.readers.kernelbench.own_files.timing_reader import READER as TIMING_READER
from sources.readers.kernelbench.own_files.timing_reader import is_own_timing_file
from sources.readers.kernelbench.revisions import find_recordings, module_as_timed
from sources.readers.kernelbench.timings import Place, TimingFile, entry_text, problem_named
from sources.readers.kernelbench.upstream import PUBLISHED_COMMIT, SOURCE, TIMINGS_FOLDER, UPSTREAM, is_published


def read(request: ReadRequest) -> Reading:
    settings = read_settings(request.settings)
    with open_checkout(request) as checkout:
        timings = checkout.timings()
        total = sum(map(len, timings.values()))
        converter = _Converter(checkout, settings)
        results: list[Entry | Skipped] = []
        for file, entries in timings.items():
            for result in converter.convert_file(file, entries):
                results.append(result)
                request.progress("Reading timings", len(results), total)
        is_whole = checkout.folder is None and checkout.scope == TIMINGS_FOLDER
        return Reading(results=results, total=total, revision=checkout.commit or "", is_whole=is_whole)


class _Converter:
    def __init__(self, checkout: Checkout, settings: Settings) -> None:
        self._checkout, self._settings = checkout, settings
        self._origins = Origins(checkout, settings)
        self._module = cache(partial(module_as_timed, checkout))
        self._signature = cache(_signature)
        self._file_by_external_id: dict[str, str] = {}

    def convert_file(self, file: TimingFile, entries: dict[Place, Any]) -> Iterator[Entry | Skipped]:
        recordings = find_recordings(self._checkout, file.path)
        for place, entry in entries.items():
            try:
                yield self._convert(file, place, entry, recordings.get((place, entry_text(entry))))
            except RESULT_ERRORS as error:
                external_id = file.external_id(place)
                yield Skipped(printable(external_id[:500]), printable(reason_for(error)[:500]), external_id)

    def _convert(self, file: TimingFile, place: Place, entry: Any, recorded: Revision | None) -> Entry:
        if not file.host.isprintable():
            raise BadResult("the name of its host's folder is not plain text")
        if not file.mode:
            raise BadResult(
                "the file's name tells no mode; it should be baseline_time_torch.json or "
                "baseline_time_torch_compile_<backend>_<mode>.json"
            )
        if not place.file_name:
            raise BadResult("it is no level: a level is an object of entries by file name")
        problem = problem_named(*place)
        figures = read_figures(entry, self._settings.gpu)
        external_id = file.external_id(place)
        if (first := self._file_by_external_id.setdefault(external_id, file.name)) != file.name:
            raise BadResult(f"{file.name} repeats a problem and mode of {first}")
        module = self._module(problem.path, recorded)
        signature = self._signature(problem.path, module.content)
        origin = self._origins.of(
            path=file.path,
            recorded=recorded,
            module=module,
            published=is_published(external_id, entry_text(entry)),
            names_gpu=bool((entry.get("hardware") or "").strip()),
        )
        timed = TimedProblem(
            problem=problem,
            signature=signature.cast_to(origin.dtype) if origin.dtype else signature,
            commit=module.commit or PUBLISHED_COMMIT,
            source_digest=digest_of_bytes(module.content),
            source_size=len(module.content),
        )
        return build_entry(
            file=file,
            place=place,
            figures=figures,
            timed=timed,
            observed_at=origin.observed_at,
            provenance=origin.provenance,
            artifacts=(module.content,),
        )


def _signature(path: str, content: bytes) -> Signature:
    try:
        return read_signature(content)
    except Unreadable as error:
        raise BadResult(f"its module {path} cannot be read: {error}") from None


READER = Reader(read=read, upstream=UPSTREAM, settings=SETTING_NAMES, current_revision=remote_head, source=SOURCE)

__all__ = ["EVAL_READER", "READER", "TIMING_READER", "is_own_timing_file"]
