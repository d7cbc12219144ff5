from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import starmap

from pydantic import ValidationError

from runs.manifests.entry import Entry, Skipped
from runs.manifests.parse import describe_errors
from sources.kit import answers
from sources.readers.base import Question, Reader, Reading, ReadRequest
from sources.readers.flashinfer.layout import Unusable
from sources.readers.own_files import USUAL_SETTINGS, check_stated_gpu, path_of, skipped
from sources.readers.traces.collection import Collection, collect
from sources.readers.traces.entries import EntryBuilder

_DTYPE = replace(answers.DTYPE, help="For the traces that came without their definition.", is_required=False)


def ask(request: ReadRequest) -> list[Question]:
    return _questions(collect(path_of(request), request.progress))


def read(request: ReadRequest) -> Reading:
    collection = collect(path_of(request), request.progress)
    answers.require(request, _questions(collection))
    check_stated_gpu(request, {trace.evaluation.environment.hardware for _, _, trace in collection.traces})
    builder = EntryBuilder(request, collection)

    def results() -> Iterator[Entry | Skipped]:
        yield from starmap(skipped, collection.unreadable)
        for place, folder, trace in collection.traces:
            try:
                yield builder.entry_of(folder, trace)
            except Unusable as error:
                yield skipped(place, str(error))
            except ValidationError as error:
                yield skipped(place, f"it does not fit a manifest: {describe_errors(error)}")

    return Reading(results=results(), total=len(collection))


def _questions(collection: Collection) -> list[Question]:
    for folder, name in {(folder, trace.definition) for _, folder, trace in collection.traces}:
        with suppress(Unusable):
            if not collection.definitions.find(folder, name):
                return [answers.MACHINE, _DTYPE]
    return [answers.MACHINE]


READER = Reader(read=read, ask=ask, title="FlashInfer-Bench or SOL-ExecBench traces", settings=USUAL_SETTINGS)
