"""FlashInfer-Bench's traces: kernels by people and by language models, timed on workloads of real models."""

from runs.manifests.provenance import Provenance, SourceInfo
from sources.kit.hub import HubDataset, is_address
from sources.kit.reader import Reader, ReadError, Reading, ReadRequest
from sources.readers.flashinfer.dataset import convert, files_in_folder, is_data_file
from sources.readers.flashinfer.own_files import READER as TRACES_READER

UPSTREAM = "https://huggingface.co/datasets/flashinfer-ai/flashinfer-trace"
SOURCE = SourceInfo(
    slug="flashinfer",
    name="FlashInfer-Bench traces",
    kind="upstream",
    url=UPSTREAM,
    licence="Apache-2.0",
    credit="FlashInfer-Bench. Copyright (c) 2025 by FlashInfer-Bench Contributors",
)


def read(request: ReadRequest) -> Reading:
    if is_address(request.location):
        commit, files = HubDataset.at(request.location).download(request, UPSTREAM, is_data_file)
    elif request.ref:
        raise ReadError(f"--ref {request.ref}: a folder is read as it is; only a dataset's address has revisions")
    else:
        commit, files = None, files_in_folder(request.location)
    provenance = Provenance(reader="flashinfer/1", imported=commit, is_local=commit is None)
    results = convert(files, SOURCE, provenance, request.progress)
    return Reading(results=results, total=len(results), revision=commit.sha if commit else "", is_whole=bool(commit))


def current_revision(location: str) -> str | None:
    return HubDataset.at(location).newest_revision() if is_address(location) else None


READER = Reader(read=read, upstream=UPSTREAM, source=SOURCE, current_revision=current_revision)

__all__ = ["READER", "SOURCE", "TRACES_READER"]
