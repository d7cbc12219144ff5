from pathlib import Path

from runs.manifests.entry import Entry, Skipped
from sources.kit.reader import ReadRequest
from sources.readers.flashinfer import READER
from tests.support.hub import DEFINITION

TRACES = f"traces/made-up/gemm/{DEFINITION}.jsonl"


def read(location, cache_dir=Path("unused"), **options):
    return READER.read(ReadRequest(location=str(location), cache_dir=cache_dir, **options))


def entries(reading):
    return [result for result in reading.results if isinstance(result, Entry)]


def skipped(reading):
    return [result for result in reading.results if isinstance(result, Skipped)]


def digests(reading):
    return [entry.run.digest for entry in entries(reading)]
